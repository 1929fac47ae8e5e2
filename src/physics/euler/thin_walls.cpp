#include "physics/euler/thin_walls.hpp"

#include <algorithm>
#include <set>

#include "base/error.hpp"
#include "base/warnings.hpp"
#include "mesh/ordering.hpp"
#include "physics/patches.hpp"

namespace weft::physics {
namespace {

/// Of the groups that the cuts add. No mesh file gives a name with a line break.
constexpr std::string_view side_name = "\nside of a wall";

/// The memory of a run for each cell, from the peak on fine meshes. Most is the Jacobian and its factors.
double flow_cell_bytes(Shape shape) {
  constexpr std::array<double, all_shapes.size()> bytes{0, 1900, 3400, 2000, 4000, 6500, 3500};
  return bytes[static_cast<int>(shape)];
}

/// One for each label, so that the second side can be given the groups of the first.
std::vector<partition::Cut> cuts_along_walls(const casefile::Case& input, const mesh::Mesh& mesh) {
  std::set<Index> labels;
  for (const casefile::Patch& patch : input.boundaries) {
    if (patch.name == "*" || patch.where || patch.settings.at("type").text != "wall") continue;
    for (const Index label : patch.faces.empty() ? labels_called(mesh, mesh.dimension - 1, patch.name)
                                                 : labels_of_faces(mesh, patch)) {
      if (!mesh.labels[label].outer) labels.insert(label);
    }
  }
  std::vector<partition::Cut> cuts;
  for (const Index label : labels) {
    const auto is_on_wall = [label](Index other) { return other == label; };
    // Which side is the first does not matter, if all ranks agree.
    cuts.push_back({[label](const partition::InnerFace& face) {
                      return face.label == label && dot(face.area, {1, 0.6180339887, 0.4142135624}) > 0;
                    },
                    {is_on_wall, is_on_wall},
                    {std::string(side_name), std::string(side_name)},
                    false});
  }
  return cuts;
}

/// The groups of the cuts come last, in pairs. Returns whether there were any.
bool merge_sides(const Comm& comm, mesh::Mesh& mesh) {
  const auto first_side =
      static_cast<Index>(std::ranges::find(mesh.groups, side_name, &mesh::Group::name) - mesh.groups.begin());
  if (first_side == count_of(mesh.groups)) return false;
  for (Index side = first_side; side < count_of(mesh.groups); side += 2) {
    const auto is_on_cut = [&](const mesh::Label& label) { return label.has(side) || label.has(side + 1); };
    mesh::Label wall{.groups = {}, .outer = true};
    for (const mesh::Label& label : mesh.labels) {
      for (const Index group : label.groups) {
        if (is_on_cut(label) && group < first_side && !wall.has(group)) wall.add(group);
      }
    }
    // A face whose vertices all stayed whole is in the groups of both sides.
    if (std::ranges::all_of(
            mesh.labels, [&](const mesh::Label& label) { return label.has(side) == label.has(side + 1); })) {
      warn("mesh_groups",
           "faces of \"{}\" have fluid on both sides and all their vertices on the wall's free edges, so the "
           "flow does not feel them. Refine the mesh there.",
           mesh.groups[wall.groups[0]].title());
    }
    std::ranges::replace_if(mesh.labels, is_on_cut, wall);
  }
  mesh.groups.resize(first_side);
  mesh::unify_labels(comm, mesh);
  for (mesh::Block<Index>& block : mesh.facets()) mesh::order_elements(mesh, block);
  return true;
}

}  // namespace

Distribution flow_distribution(const casefile::Case& input) {
  return {.cell_bytes = flow_cell_bytes,
          .cuts = [&input](const partition::Domain& domain) { return cuts_along_walls(input, domain.mesh); },
          .joins_bodies = true};
}

bool finish_thin_walls(const casefile::Case& input, LoadedMesh& loaded) {
  if (!merge_sides(loaded.domain.comm, loaded.domain.mesh)) {
    report_bodies(loaded);
    return false;
  }
  if (loaded.bodies.count > 1) {
    throw InputError(
        "{}: the walls with fluid on both sides divide {} into {} parts. Cut a closed body out of the mesh.",
        input.file.string(), loaded.domain.mesh.name, loaded.bodies.count);
  }
  return true;
}

}  // namespace weft::physics
