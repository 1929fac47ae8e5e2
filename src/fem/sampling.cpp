#include "fem/sampling.hpp"

#include <algorithm>

#include "expression/evaluator.hpp"
#include "mesh/cell.hpp"
#include "mesh/mapping.hpp"

namespace weft::fem {
namespace {

constexpr int batch_points = 256;

/// Evaluates one label's formulas on elements `first` to `last`, and calls
/// `take(element, weight, evaluator, point)` for each of their points.
template <class E, class Take>
void sample_range(const Snapshot& snapshot, const std::vector<expression::Expression>& formulas,
                  const std::vector<mesh::QuadraturePoint>& rule, Index first, Index last, Take&& take) {
  const expression::Program program = expression::compile(formulas, snapshot.time);
  const bool wants_values = program.uses_record(0);
  // A field may jump at a node, and then counts as this cell has it.
  const bool is_nudged =
      rule[0].weight == 0 &&
      std::ranges::any_of(formulas, [](const expression::Expression& one) { return one.uses_field(); });
  constexpr int second = static_cast<int>(expression::Variable::rate);
  const bool wants_gradient = std::ranges::any_of(std::array{0, 1, 2}, [&](int axis) {
    return program.uses(static_cast<int>(expression::Variable::flow_x) + axis);
  });
  expression::Evaluator evaluator(program, batch_points, snapshot.simd);
  std::array<double, batch_points> weights;
  const Index each = batch_points / count_of(rule);
  for (; first < last; first += each) {
    int point = 0;
    for (Index index = first; index < std::min(last, first + each); ++index) {
      const mesh::Cell<E> element(snapshot.mesh, index);
      const auto put = [&](int variable, const Point& vector) {
        for (int d = 0; d < 3; ++d) evaluator.input(variable + d)[point] = vector[d];
      };
      for (const auto& [weight, basis] : rule) {
        if (wants_values) {
          const Point position = element.position(basis);
          put(static_cast<int>(expression::Variable::x),
              is_nudged ? position + mesh::hair * (element.position(element.centroid()) - position)
                        : position);
          evaluator.input(static_cast<int>(expression::Variable::u))[point] =
              element.value(basis, snapshot.u);
        }
        if (program.uses(second)) evaluator.input(second)[point] = element.value(basis, snapshot.second);
        if (wants_gradient)
          put(static_cast<int>(expression::Variable::flow_x), element.gradient(basis, snapshot.u));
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
void sample_block(const Snapshot& snapshot, const mesh::Block<Index>& block, const Formulas& formulas,
                  mesh::Accuracy accuracy, Take&& take) {
  if (block.size() == 0) return;
  const std::vector<mesh::QuadraturePoint> rule = mesh::quadrature(block.shape, block.order, accuracy);
  mesh::for_each_run(block, [&]<class E>(int thread, E /*element*/, Index first, Index last) {
    const std::vector<expression::Expression>& wanted = formulas.of_label[block.labels[first]];
    if (!wanted.empty())
      sample_range<E>(snapshot, wanted, rule, first, last, [&](auto&&... at) { take(thread, at...); });
  });
}

}  // namespace

std::vector<double> integrate(const Comm& comm, const Snapshot& snapshot, const Formulas& formulas,
                              mesh::Accuracy accuracy) {
  const std::size_t size = formulas.of_label.size() * formulas.width;
  std::vector<Array<double>> of_thread(thread_count(), Array<double>(size, 0.0));
  for (const mesh::Block<Index>& block : snapshot.mesh.blocks) {
    sample_block(
        snapshot, block, formulas, accuracy,
        [&](int thread, Index element, double weight, const expression::Evaluator& values, int point) {
          if (!snapshot.mesh.owns(block[element])) return;
          double* sums = &of_thread[thread][static_cast<std::size_t>(block.labels[element]) * formulas.width];
          for (int k = 0; k < formulas.width; ++k) sums[k] += weight * values.output(k)[point];
        });
  }
  std::vector<double> totals(size, 0.0);
  for (const Array<double>& sums : of_thread)
    std::ranges::transform(totals, sums, totals.begin(), std::plus{});
  comm.reduce(totals, MPI_SUM);
  return totals;
}

ErrorSums errors_of(const Snapshot& snapshot, const expression::Expression& exact) {
  const mesh::Mesh& mesh = snapshot.mesh;
  const expression::Expression miss = expression::Variable::u - exact;
  expression::Expression gradient_miss;
  for (int d = 0; d < mesh.dimension; ++d) {
    const expression::Expression component =
        gradient_of_u(d) - exact.derivative(static_cast<expression::Variable>(d));
    gradient_miss = gradient_miss + component * component;
  }
  Formulas formulas{2, std::vector<std::vector<expression::Expression>>(mesh.labels.size())};
  for (Index label = 0; label < count_of(mesh.labels); ++label) {
    if (mesh.is_cell_label(label)) formulas.of_label[label] = {miss * miss, gradient_miss};
  }

  const std::vector<double> parts = integrate(Comm(MPI_COMM_SELF), snapshot, formulas, mesh::Accuracy::fine);
  ErrorSums sums;
  for (std::size_t i = 0; i < parts.size(); ++i)
    (i % 2 == 0 ? sums.squares : sums.gradient_squares) += parts[i];
  return sums;
}

Array<double> at_centroids(const Snapshot& snapshot, const Formulas& formulas) {
  const auto width = static_cast<std::size_t>(formulas.width);
  std::size_t cells = 0;
  for (const mesh::Block<Index>& block : snapshot.mesh.cells()) cells += block.size();
  Array<double> result(cells * width);
  double* first = result.data();
  for (const mesh::Block<Index>& block : snapshot.mesh.cells()) {
    sample_block(snapshot, block, formulas, mesh::Accuracy::centroid,
                 [&](int, Index cell, double, const expression::Evaluator& values, int point) {
                   for (int k = 0; k < formulas.width; ++k) first[cell * width + k] = values.output(k)[point];
                 });
    first += block.size() * width;
  }
  return result;
}

expression::Interval extremes(const Comm& comm, const Snapshot& snapshot, const Formulas& formulas,
                              bool between_nodes) {
  std::vector<expression::Interval> of_thread(16 * thread_count());  // spread over the lines of the cache
  for (const mesh::Block<Index>& block : snapshot.mesh.cells()) {
    for (const mesh::Accuracy where : {mesh::Accuracy::nodes, mesh::Accuracy::assembly}) {
      if (where == mesh::Accuracy::assembly && !between_nodes) continue;
      sample_block(snapshot, block, formulas, where,
                   [&](int thread, Index, double, const expression::Evaluator& values, int point) {
                     of_thread[16 * thread] =
                         of_thread[16 * thread].with(range_of_sample(values.output(0)[point]));
                   });
    }
  }
  expression::Interval all;
  for (const expression::Interval& one : of_thread) all = all.with(one);
  return {comm.min(all.low), comm.max(all.high)};
}

}  // namespace weft::fem
