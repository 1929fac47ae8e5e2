#include "physics/trial_mesh.hpp"

#include <fmt/format.h>

#include <cmath>

#include "io/read_mesh.hpp"

namespace weft::physics {

std::optional<std::vector<std::string>> coarser_mesh(const casefile::Case& input, double cells) {
  std::optional<mesh::Box> box = input.mesh.box;
  int refine = input.mesh.refine;
  io::MeshOutline outline = box ? io::MeshOutline{mesh::cell_count(*box), dimension_of(box->shape)}
                                : io::outline_of(input.mesh.file);
  const casefile::DiscretisationSettings& method = input.discretisation;
  const double cost_of_cell = (method.discontinuous ? 4 : 1) * std::pow(method.order, outline.dimension);
  const auto fits = [&] {
    return cost_of_cell * outline.cells * std::pow(2, outline.dimension * refine) <= cells;
  };
  if (fits()) return std::vector<std::string>();
  if (input.equation.flow) return {};  // A device takes a velocity from a file only on its own mesh.

  while (refine > 0 && !fits()) --refine;
  std::vector<std::string> overrides;
  if (refine != input.mesh.refine) overrides.push_back(fmt::format("mesh.refine={}", refine));
  if (fits()) return overrides;
  if (!box) return {};
  const std::span counts = std::span(box->cells).first(outline.dimension);
  for (; !fits() && std::ranges::max(counts) > 2; outline.cells = mesh::cell_count(*box)) {
    for (GlobalIndex& count : counts) count = count > 2 ? (count + 1) / 2 : count;
  }
  overrides.push_back(fmt::format("mesh.box.cells=[{}]", fmt::join(counts, ", ")));
  return overrides;
}

}  // namespace weft::physics
