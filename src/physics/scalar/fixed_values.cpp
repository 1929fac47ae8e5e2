#include "physics/scalar/fixed_values.hpp"

#include "physics/scalar/diagnosis.hpp"

namespace weft {

FixedValues::FixedValues(const Case& given, const Domain& domain, const std::vector<LabelSettings>& labels,
                         Simd simd)
    : case_(given), domain_(domain), simd_(simd) {
  std::vector<int> fixer;
  fixer.reserve(labels.size());
  for (const LabelSettings& label : labels)
    fixer.push_back(label.settings.contains("value") ? label.boundary : -1);
  Array<int> holder(domain.mesh.points.size(), -1);
  for (const Block<Index>& block : domain.mesh.facets()) {
    for (Index facet = 0; facet < block.size(); ++facet) {
      for (const Index vertex : block[facet])
        holder[vertex] = std::max(holder[vertex], fixer[block.labels[facet]]);
    }
  }
  domain.halo.update(holder);
  vertices_ = dealt<Index>(count_of(holder), count_of(given.boundaries), [&](Index vertex, auto&& put) {
    if (holder[vertex] >= 0) put(holder[vertex], vertex);
  });
}

Array<std::uint8_t> FixedValues::mask() const {
  Array<std::uint8_t> fixed(domain_.mesh.points.size(), 0);
  for (const Index vertex : vertices_.items) fixed[vertex] = 1;
  return fixed;
}

void FixedValues::apply(double time, std::span<double> u) const {
  for (Index boundary = 0; boundary < vertices_.size(); ++boundary) {
    const std::span<const Index> vertices = vertices_[boundary];
    if (vertices.empty()) continue;
    const Array<double> values =
        checked_values(case_.boundaries[boundary].settings.at("value"),
                       permuted(domain_.mesh.points, {vertices.begin(), vertices.end()}),
                       domain_.mesh.dimension, time, simd_);
    for (std::size_t i = 0; i < vertices.size(); ++i) u[vertices[i]] = values[i];
  }
}

std::vector<double> FixedValues::sums(std::span<const double> values) const {
  std::vector<double> totals(vertices_.size(), 0.0);
  for (Index boundary = 0; boundary < vertices_.size(); ++boundary) {
    for (const Index vertex : vertices_[boundary])
      totals[boundary] += vertex < domain_.mesh.owned ? values[vertex] : 0;
  }
  domain_.comm.reduce(totals, MPI_SUM);
  return totals;
}

}  // namespace weft
