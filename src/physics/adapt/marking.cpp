#include "physics/adapt/marking.hpp"

#include <cmath>

#include "base/parallel.hpp"
#include "base/point.hpp"
#include "solve/algebra.hpp"

namespace weft::physics {
namespace {

constexpr int levels_down = 60, bins_to_level = 8;
/// A vertex whose cells want more halvings than its neighbours' by this much is taken for a singular one. The
/// error there falls far more slowly than a smooth one, so it gets so many further halvings for each of the
/// rest.
constexpr double singular_excess = 0.4, singular_boost = 4;

}  // namespace

Marking::Marking(const partition::Domain& domain, std::span<const double> shares, int order)
    : domain_(domain),
      rate_(2.0 * order / domain.mesh.dimension),
      sizes_(partition::sizes_of_cells(domain.mesh)),
      least_size_(domain.mesh.dimension * std::log2(1e-9 * std::max(size_of(domain.mesh.bounds.low),
                                                                    size_of(domain.mesh.bounds.high)))),
      histogram_(levels_down * bins_to_level + 1, 0.0) {
  const double largest = solve::largest_of(domain.comm, shares);
  levels_ = tabulated(shares.size(), [&](std::size_t i) {
    return shares[i] > 0 ? std::max<double>(std::log2(shares[i] / largest), -levels_down) : -levels_down;
  });
  const mesh::Block<Index>& cells = domain.mesh.cells().front();
  double stuck = 0;
  for (Index cell = 0; cell < cells.size(); ++cell) {
    if (!domain.mesh.owns(cells[cell])) continue;
    ++histogram_[std::lround(-levels_[cell] * bins_to_level)];
    stuck += (sizes_[cell] < least_size_ + 2 ? 1 : -1) * shares[cell];
  }
  domain.comm.reduce(histogram_, MPI_SUM);
  is_exhausted_ = domain.comm.sum(stuck) > 0;
}

template <class Of>
double Marking::total(double threshold, Of&& of) const {
  double sum = 0;
  for (int bin = 0; bin < count_of(histogram_); ++bin) {
    const double level = -1.0 * bin / bins_to_level;
    sum += histogram_[bin] * of(level, std::max(0.0, halvings(level, threshold)));
  }
  return sum;
}

template <class Holds>
double Marking::threshold_where(Holds&& holds) const {
  double low = -2 * levels_down;
  double high = 0;
  while (high - low > 1e-3) (holds((low + high) / 2) ? high : low) = (low + high) / 2;
  return high;
}

double Marking::growth_at(double threshold) const {
  const auto children = [](double /*level*/, double count) { return std::exp2(count); };
  return total(threshold, children) / total(0, children);
}

double Marking::growth_for(double part) const {
  const auto error = [&](double level, double count) { return std::exp2(level - rate_ * count); };
  const double wanted = part * total(0, error);
  return growth_at(threshold_where([&](double threshold) { return total(threshold, error) > wanted; }));
}

partition::Grading Marking::grading(double growth) const {
  const mesh::Mesh& mesh = domain_.mesh;
  const mesh::Block<Index>& cells = mesh.cells().front();
  const double threshold = threshold_where([&](double trial) { return growth_at(trial) < growth; });
  partition::Grading grading{filled(mesh.points.size(), 0.0), Array<int>(cells.size())};
  Array<double> wanted = filled(mesh.points.size(), 0.0);  // the mean halvings of each vertex's cells
  Array<double> counts = wanted;
  for (Index cell = 0; cell < cells.size(); ++cell) {
    const double own = std::clamp(halvings(levels_[cell], threshold), -1.0 * mesh.dimension,
                                  std::max(0.0, sizes_[cell] - least_size_));
    grading.least_halvings[cell] = std::clamp(static_cast<int>(own + 0.3), 0, mesh.dimension);
    for (const Index vertex : cells[cell]) {
      grading.sizes[vertex] += sizes_[cell];
      wanted[vertex] += own;
      ++counts[vertex];
    }
  }
  for (Index vertex = 0; vertex < mesh.owned; ++vertex) wanted[vertex] /= counts[vertex];
  domain_.halo.update(wanted);
  domain_.for_each_row([&](Index vertex) {
    double around = 0;
    double neighbours = -1;
    domain_.pattern.for_each_entry(vertex, [&](Index other, std::size_t /*place*/) {
      around += wanted[other] - wanted[vertex];
      ++neighbours;
    });
    const double excess = std::max(0.0, std::min(-around / neighbours - singular_excess, wanted[vertex]));
    const double count = std::min(wanted[vertex] + singular_boost * excess, 4.0 * mesh.dimension);
    grading.sizes[vertex] = std::max(least_size_, grading.sizes[vertex] / counts[vertex] - count);
  });
  domain_.halo.update(grading.sizes);
  return grading;
}

}  // namespace weft::physics
