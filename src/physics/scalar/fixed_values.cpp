#include "physics/scalar/fixed_values.hpp"

#include <algorithm>

#include "physics/scalar/diagnosis.hpp"

namespace weft {

FixedValues::FixedValues(const Domain& domain, const std::vector<LabelSettings>& labels, Simd simd)
    : domain_(domain), labels_(labels), simd_(simd) {
  for (Index label = 0; label < count_of(labels); ++label) {
    if (labels[label].settings.contains("value")) fixers_.push_back(label);
  }
  std::ranges::stable_sort(fixers_, {}, [&](Index label) { return labels[label].boundaries.back(); });
  std::vector<Index> precedence(labels.size(), -1);
  for (Index i = 0; i < count_of(fixers_); ++i) precedence[fixers_[i]] = i;

  Array<Index> holder(domain.mesh.points.size(), -1);
  for (const Block<Index>& block : domain.mesh.facets()) {
    for (Index facet = 0; facet < block.size(); ++facet) {
      for (const Index vertex : block[facet])
        holder[vertex] = std::max(holder[vertex], precedence[block.labels[facet]]);
    }
  }
  domain.halo.update(holder);
  vertices_ = dealt<Index>(count_of(holder), count_of(fixers_), [&](Index vertex, auto&& put) {
    if (holder[vertex] >= 0) put(holder[vertex], vertex);
  });
}

Array<std::uint8_t> FixedValues::mask() const {
  Array<std::uint8_t> fixed(domain_.mesh.points.size(), 0);
  for (const Index vertex : vertices_.items) fixed[vertex] = 1;
  return fixed;
}

void FixedValues::apply(double time, std::span<double> u) const {
  for (Index i = 0; i < vertices_.size(); ++i) {
    const std::span<const Index> vertices = vertices_[i];
    if (vertices.empty()) continue;
    const Array<double> values =
        checked_values(labels_[fixers_[i]].settings.at("value"),
                       permuted(domain_.mesh.points, {vertices.begin(), vertices.end()}),
                       domain_.mesh.dimension, time, simd_);
    for (std::size_t k = 0; k < vertices.size(); ++k) u[vertices[k]] = values[k];
  }
}

std::vector<double> FixedValues::sums(std::span<const double> values) const {
  std::vector<double> totals(labels_.size(), 0.0);
  for (Index i = 0; i < vertices_.size(); ++i) {
    for (const Index vertex : vertices_[i])
      totals[fixers_[i]] += vertex < domain_.mesh.owned ? values[vertex] : 0;
  }
  domain_.comm.reduce(totals, MPI_SUM);
  return totals;
}

}  // namespace weft
