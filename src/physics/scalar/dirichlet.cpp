#include "physics/scalar/dirichlet.hpp"

#include <algorithm>

#include "physics/scalar/diagnosis.hpp"

namespace weft::physics {

DirichletConditions::DirichletConditions(const partition::DofMap& dofs,
                                         const std::vector<LabelSettings>& labels, Simd simd)
    : dofs_(dofs), labels_(labels), simd_(simd) {
  for (Index label = 0; label < count_of(labels); ++label) {
    if (labels[label].settings.contains("value")) fixers_.push_back(label);
  }
  std::ranges::stable_sort(fixers_, {}, [&](Index label) { return labels[label].boundaries.back(); });
  std::vector<Index> precedence(labels.size(), -1);
  for (Index i = 0; i < count_of(fixers_); ++i) precedence[fixers_[i]] = i;

  Array<Index> holder = filled(dofs.mesh.points.size(), -1);
  for (const mesh::Block<Index>& block : dofs.mesh.facets()) {
    for (Index facet = 0; facet < block.size(); ++facet) {
      for (const Index node : block[facet])
        holder[node] = std::max(holder[node], precedence[block.labels[facet]]);
    }
  }
  dofs.halo.update(holder);
  nodes_ = bucket_sort<Index>(count_of(holder), count_of(fixers_), [&](Index node, auto&& put) {
    if (holder[node] >= 0) put(holder[node], node);
  });
}

Array<std::uint8_t> DirichletConditions::mask() const {
  Array<std::uint8_t> fixed(dofs_.mesh.points.size(), 0);
  for (const Index node : nodes_.items) fixed[node] = 1;
  return fixed;
}

void DirichletConditions::apply(double time, std::span<double> u) const {
  for (Index i = 0; i < nodes_.size(); ++i) {
    const std::span<const Index> nodes = nodes_[i];
    if (nodes.empty()) continue;
    const Array<double> values = checked_values(labels_[fixers_[i]].settings.at("value"),
                                                permuted(dofs_.mesh.points, {nodes.begin(), nodes.end()}),
                                                dofs_.mesh.dimension, time, simd_);
    for (std::size_t k = 0; k < nodes.size(); ++k) u[nodes[k]] = values[k];
  }
}

}  // namespace weft::physics
