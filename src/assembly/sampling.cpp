#include "assembly/sampling.hpp"

#include <algorithm>

#include "expression/evaluator.hpp"
#include "mesh/element.hpp"

namespace weft {
namespace {

constexpr int batch_points = 256;

/// Evaluates one label's formulas on elements `first` to `last`, and calls
/// `take(element, weight, evaluator, point)` for each of their points.
template <Shape S, class Take>
void sample_range(const Snapshot& snapshot, const std::vector<Expression>& formulas,
                  const std::vector<QuadraturePoint>& rule, Index first, Index last, Take&& take) {
  const Program program = compile(formulas, snapshot.time);
  const bool wants_values = program.uses_record(0);
  const bool wants_gradient = program.uses_record(1);
  Evaluator evaluator(program, batch_points, snapshot.simd);
  std::array<double, batch_points> weights;
  const Index each = batch_points / count_of(rule);
  for (; first < last; first += each) {
    int point = 0;
    for (Index index = first; index < std::min(last, first + each); ++index) {
      const Element<S> element(snapshot.mesh, index);
      const auto put = [&](int variable, const Point& vector) {
        for (int d = 0; d < 3; ++d) evaluator.input(variable + d)[point] = vector[d];
      };
      for (const auto& [weight, basis] : rule) {
        if (wants_values) {
          put(static_cast<int>(Variable::x), element.position(basis));
          evaluator.input(static_cast<int>(Variable::u))[point] = element.value(basis, snapshot.u);
        }
        if (wants_gradient) put(static_cast<int>(Variable::flow_x), element.gradient(basis, snapshot.u));
        weights[point++] = weight * element.stretch(basis);
      }
    }
    evaluator.run(point);
    for (int i = 0, index = first; i < point; ++index) {
      for (const int end = i + count_of(rule); i < end; ++i) take(index, weights[i], evaluator, i);
    }
  }
}

/// Calls `take(thread, element, weight, evaluator, point)` for all points of a block.
template <class Take>
void sample_block(const Snapshot& snapshot, const Block<Index>& block, const Formulas& formulas,
                  Accuracy accuracy, Take&& take) {
  if (block.size() == 0) return;
  const std::vector<QuadraturePoint> rule = quadrature(block.shape, accuracy);
  for_each_run(block, [&](int thread, auto shape, Index first, Index last) {
    const std::vector<Expression>& wanted = formulas.of_label[block.labels[first]];
    if (!wanted.empty())
      sample_range<shape()>(snapshot, wanted, rule, first, last, [&](auto&&... at) { take(thread, at...); });
  });
}

}  // namespace

std::vector<double> integrate(const Comm& comm, const Snapshot& snapshot, const Formulas& formulas,
                              Accuracy accuracy) {
  const std::size_t size = formulas.of_label.size() * formulas.width;
  std::vector<Array<double>> of_thread(thread_count(), Array<double>(size, 0.0));
  for (const Block<Index>& block : snapshot.mesh.blocks) {
    sample_block(snapshot, block, formulas, accuracy,
                 [&](int thread, Index element, double weight, const Evaluator& values, int point) {
                   if (!snapshot.mesh.owns(block[element])) return;
                   double* sums =
                       &of_thread[thread][static_cast<std::size_t>(block.labels[element]) * formulas.width];
                   for (int k = 0; k < formulas.width; ++k) sums[k] += weight * values.output(k)[point];
                 });
  }
  std::vector<double> totals(size, 0.0);
  for (const Array<double>& sums : of_thread)
    std::ranges::transform(totals, sums, totals.begin(), std::plus{});
  comm.reduce(totals, MPI_SUM);
  return totals;
}

Array<double> at_centroids(const Snapshot& snapshot, const Formulas& formulas) {
  const auto width = static_cast<std::size_t>(formulas.width);
  std::size_t cells = 0;
  for (const Block<Index>& block : snapshot.mesh.cells()) cells += block.size();
  Array<double> result(cells * width);
  double* first = result.data();
  for (const Block<Index>& block : snapshot.mesh.cells()) {
    sample_block(snapshot, block, formulas, Accuracy::centroid,
                 [&](int, Index cell, double, const Evaluator& values, int point) {
                   for (int k = 0; k < formulas.width; ++k) first[cell * width + k] = values.output(k)[point];
                 });
    first += block.size() * width;
  }
  return result;
}

}  // namespace weft
