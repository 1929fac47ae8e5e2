#include "physics/vector/held_components.hpp"

#include "base/parallel.hpp"

namespace weft::physics {

HeldComponents::HeldComponents(const partition::DofMap& dofs, std::vector<std::vector<LabelSettings>> labels,
                               Simd simd)
    : labels_(std::move(labels)) {
  for (Index label = 0; label < count_of(dofs.mesh.labels); ++label) {
    if (dofs.mesh.labels[label].role == mesh::Role::axis)
      labels_[0][label] = {{{"value", {"the axis", "0", {0.0}, 0}}}, {std::numeric_limits<int>::max()}};
  }
  for (const std::vector<LabelSettings>& own : labels_) conditions_.emplace_back(dofs, own, simd);
}

Array<std::uint8_t> HeldComponents::mask() const {
  std::vector<Array<std::uint8_t>> each;
  each.reserve(conditions_.size());
  for (const DirichletConditions& conditions : conditions_) each.push_back(conditions.mask());
  return tabulated(each[0].size() * each.size(),
                   [&](std::size_t i) { return each[i % each.size()][i / each.size()]; });
}

void HeldComponents::apply(double time, std::span<double> u) const {
  const std::size_t size = conditions_.size();
  for (std::size_t k = 0; k < size; ++k) {
    Array<double> own = tabulated(u.size() / size, [&](std::size_t node) { return u[node * size + k]; });
    conditions_[k].apply(time, own);
    parallel_for(own.size(), [&](std::size_t node) { u[node * size + k] = own[node]; });
  }
}

}  // namespace weft::physics
