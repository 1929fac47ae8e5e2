#include "solve/level.hpp"

#include <cmath>
#include <numbers>

#include "solve/distributed_matrix.hpp"
#include "solve/gauss_seidel.hpp"
#include "solve/incomplete_factors.hpp"

namespace weft::solve {
namespace {

class FactorisedLevel final : public Level {
 public:
  FactorisedLevel(const Comm& comm, Workspace& workspace, const RankView& matrix,
                  std::span<const double> to_factorise)
      : workspace_(workspace),
        factors_(workspace, to_factorise.empty() ? matrix.rows : RowsView{matrix.rows.columns, to_factorise}),
        matrix_(comm, workspace, matrix) {}

  void multiply(const Vector& x, const Vector& y) override { matrix_.multiply(1, x, nullptr, y); }

  void presmooth(int sweeps, const Vector& b, const Vector& x, const Vector& residual) override {
    factors_.solve(b, x);
    postsmooth(sweeps - 1, b, x, residual);
    matrix_.multiply(-1, x, &b, residual);
  }

  void postsmooth(int sweeps, const Vector& b, const Vector& x, const Vector& scratch) override {
    for (int i = 0; i < sweeps; ++i) {
      matrix_.multiply(-1, x, &b, scratch);
      factors_.solve(scratch, scratch);
      workspace_.combine(x, 1, std::array{Workspace::Term{1, &scratch}}, 0);
    }
  }

 private:
  Workspace& workspace_;
  IncompleteFactors factors_;
  DistributedMatrix matrix_;
};

/// Jacobi steps whose lengths give Chebyshev's polynomial of the fourth kind (Lottes, 2023). They divide by
/// the sum of the sizes of a row, so no eigenvalue is over 1 and none need be estimated.
class ChebyshevLevel final : public Level {
 public:
  ChebyshevLevel(const Comm& comm, Workspace& workspace, const RankView& matrix)
      : matrix_(comm, workspace, matrix), scales_(workspace.matrix(inverse_sizes(matrix.rows))) {}

  void multiply(const Vector& x, const Vector& y) override { matrix_.multiply(1, x, nullptr, y); }

  void presmooth(int sweeps, const Vector& b, const Vector& x, const Vector& residual) override {
    for (int step = 0; step < steps_in_sweep * sweeps; ++step) {
      scales_->multiply(length_of(step), step == 0 ? b : residual, step == 0 ? nullptr : &x, x);
      matrix_.multiply(-1, x, &b, residual);
    }
  }

  void postsmooth(int sweeps, const Vector& b, const Vector& x, const Vector& scratch) override {
    for (int step = 0; step < steps_in_sweep * sweeps; ++step) {
      matrix_.multiply(-1, x, &b, scratch);
      scales_->multiply(length_of(step), scratch, &x, x);
    }
  }

 private:
  static constexpr int steps_in_sweep = 3;

  static double length_of(int step) {
    return 1 /
           std::pow(std::sin((1 + step % steps_in_sweep) * std::numbers::pi / (2 * steps_in_sweep + 1)), 2);
  }

  static SparseRows inverse_sizes(const RowsView& matrix) {
    const auto same = [](Index row) { return row; };
    return {{tabulated(matrix.size() + 1, same), tabulated(matrix.size(), same)},
            tabulated(matrix.size(), [&](Index row) {
              double sum = 0;
              matrix.for_each_entry(row, [&](Index /*column*/, double value) { sum += std::abs(value); });
              return sum > 0 ? 1 / sum : 0;
            })};
  }

  DistributedMatrix matrix_;
  std::unique_ptr<Workspace::Matrix> scales_;
};

}  // namespace

std::unique_ptr<Level> make_level(const Comm& comm, Workspace& workspace, const RankView& matrix,
                                  const LevelOptions& options) {
  if (!options.symmetric)
    return std::make_unique<FactorisedLevel>(comm, workspace, matrix, options.to_factorise);
  // The two exchange their ghosts at different times, so all ranks must take the same.
  if (comm.any(workspace.is_device())) return std::make_unique<ChebyshevLevel>(comm, workspace, matrix);
  return make_gauss_seidel_level(comm, workspace, matrix, options);
}

}  // namespace weft::solve
