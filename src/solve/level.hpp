#pragma once

#include <memory>

#include "solve/rank_rows.hpp"
#include "solve/workspace.hpp"

namespace weft::solve {

/// The matrix of one level of a multigrid cycle, with its smoother. Every call is collective.
class Level {
 public:
  using Vector = Workspace::Vector;

  virtual ~Level() = default;

  /// y = A x
  virtual void multiply(const Vector& x, const Vector& y) = 0;

  /// Smooths A x = b from x = 0, and sets the residual.
  virtual void presmooth(int sweeps, const Vector& b, const Vector& x, const Vector& residual) = 0;

  /// Goes on from x. It is the transpose of the way down, which keeps a cycle symmetric.
  virtual void postsmooth(int sweeps, const Vector& b, const Vector& x, const Vector& scratch) = 0;
};

struct LevelOptions {
  bool symmetric = false;
  bool multiplies = false;                 ///< whether `multiply` will be called
  bool may_round = false;                  ///< whether the smoother may have its matrix in single precision
  std::span<const double> to_factorise{};  ///< other values for ILU
};

/// It smooths a symmetric matrix by Gauss-Seidel on the threads, and by Chebyshev's iteration if any rank has
/// a device. Gauss-Seidel diverges under strong convection, so other matrices get ILU(0).
std::unique_ptr<Level> make_level(const Comm& comm, Workspace& workspace, const RankView& matrix,
                                  const LevelOptions& options);

}  // namespace weft::solve
