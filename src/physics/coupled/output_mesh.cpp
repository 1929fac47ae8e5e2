#include "physics/coupled/output_mesh.hpp"

#include <bit>

#include "base/log.hpp"
#include "base/parallel.hpp"
#include "physics/mesh_summary.hpp"
#include "physics/scalar/contacts.hpp"

namespace weft::physics {
namespace {

/// A stress as a full tensor.
constexpr int widest_result = 9;

/// One cut for each bit of the numbers of a member's materials.
void add_seams(const Member& member, const mesh::Mesh& whole, std::vector<partition::Cut>& cuts) {
  const std::vector<int> own = member.seams();
  std::map<std::vector<Index>, int> of_groups;
  for (Index label = 0; label < count_of(own); ++label) {
    if (member.dofs().mesh.is_cell_label(label))
      of_groups[member.dofs().mesh.labels[label].groups] = own[label];
  }
  std::vector<int> numbers;
  for (Index label = 0; label < count_of(whole.labels); ++label) {
    const auto found = of_groups.find(whole.labels[label].groups);
    numbers.push_back(whole.is_cell_label(label) && found != of_groups.end() ? found->second : -1);
  }
  for (int bit = 0; std::ranges::max(numbers) >> bit > 0; ++bit) {
    const auto has = [=](int value) {
      return [=](Index label) { return numbers[label] >= 0 && (numbers[label] >> bit & 1) == value; };
    };
    cuts.push_back({[first = has(0), second = has(1)](const partition::InnerFace& face) {
                      return first(face.cell_labels[0]) && second(face.cell_labels[1]);
                    },
                    {has(0), has(1)},
                    {},
                    true});
  }
}

/// No face may be in two of them.
std::vector<partition::Cut> all_cuts(std::span<Member* const> members, const partition::Domain& whole) {
  const WithoutReport quiet(Verbosity::silent);
  std::vector<partition::Cut> cuts;
  for (const Member* member : members) {
    std::ranges::move(cuts_of(member->input, whole), std::back_inserter(cuts));
    add_seams(*member, whole.mesh, cuts);
  }
  const std::vector<partition::Cut> overlapping = cuts;
  for (std::size_t i = 0; i < cuts.size(); ++i) {
    cuts[i].side_names = {fmt::format("seam {}.first", i), fmt::format("seam {}.second", i)};
    cuts[i].has = [overlapping, i](const partition::InnerFace& face) {
      const partition::InnerFace other{
          face.label, {face.cell_labels[1], face.cell_labels[0]}, face.centre, -1.0 * face.area};
      return overlapping[i].has(face) &&
             std::ranges::none_of(std::span(overlapping).first(i),
                                  [&](const partition::Cut& cut) { return cut.has(face) || cut.has(other); });
    };
  }
  return cuts;
}

}  // namespace

OutputMesh::OutputMesh(LoadedMesh whole, std::span<Member* const> members)
    : whole_(std::move(whole)),
      vertices_(whole_.domain.total_rows),
      bodies_(whole_.bodies.count),
      groups_(count_of(whole_.domain.mesh.groups)) {
  const Comm comm = whole_.domain.comm;
  const bool is_axisymmetric = whole_.domain.mesh.axisymmetric;
  int order = 1;
  bool is_curved = false;
  for (const Member* member : members) {
    order = std::max(order, member->dofs().mesh.order());
    is_curved |= comm.any(!member->joined().domain.mesh.curvature.empty());
  }
  std::vector<partition::Cut> cuts = all_cuts(members, whole_.domain);
  for (const Member* member : members) {
    if (cuts.empty() && member->input.lives_in.empty() && member->dofs().mesh.order() == order &&
        is_curved == comm.any(!member->joined().domain.mesh.curvature.empty()) && borrowed_ == nullptr)
      borrowed_ = &member->dofs();
  }
  if (borrowed_ != nullptr) return;
  if (!is_curved) whole_.domain.mesh.curvature = {};
  if (!cuts.empty()) part_cells(whole_, {.cuts = [&](const partition::Domain& /*domain*/) { return cuts; }});
  whole_.domain.mesh.axisymmetric = is_axisymmetric;
  quadratic_ = quadratic_nodes_of(whole_.domain, order == 2);
}

nlohmann::ordered_json OutputMesh::summary(const casefile::Case& coupled) const {
  const mesh::Mesh& mesh = dofs().mesh;
  nlohmann::ordered_json summary = layout_summary(whole_, mesh::tally(dofs().comm, mesh), coupled);
  summary["mesh"].update({{"vertices", vertices_}, {"parts", bodies_}});
  for (const mesh::Group& added : std::span(mesh.groups).subspan(groups_))
    summary["mesh"]["boundaries"].erase(added.title());
  return summary;
}

fem::SharedField& OutputMesh::ferry_of(const Member& member) {
  return ferries_
      .try_emplace(&member, dofs().comm, member.dofs().mesh, widest_result,
                   std::array{fem::region_of(dofs().mesh)})
      .first->second;
}

Array<double> OutputMesh::at_nodes(const Member& member, const fem::CellValues& values) {
  const mesh::Mesh& mesh = dofs().mesh;
  if (&member.dofs() != borrowed_) {
    ferry_of(member).set(0, values);
    return ferry_of(member).at_nodes_of(mesh, 0, values.width);
  }
  Array<double> field(mesh.points.size() * values.width);
  for (const mesh::Block<Index>& block : mesh.cells()) {
    for (Index cell = 0; cell < block.size(); ++cell) {
      for (int r = 0; const std::size_t node : block[cell])
        std::ranges::copy(values.at(block.shape, cell, r++), &field[node * values.width]);
    }
  }
  return field;
}

Array<double> OutputMesh::at_nodes(const Member& member, std::span<const double> field, int stride, int first,
                                   int width) {
  if (&member.dofs() != borrowed_)
    return at_nodes(member,
                    fem::CellValues::of_nodes(dofs().comm, member.dofs().mesh, field, stride, first, width));
  return tabulated(dofs().mesh.points.size() * width,
                   [&](std::size_t i) { return field[i / width * stride + first + i % width]; });
}

Array<double> OutputMesh::at_cells(const Member& member, Array<double> field, int width) {
  if (&member.dofs() == borrowed_) return field;
  fem::CellValues values(dofs().comm, member.dofs().mesh, width);
  const std::size_t each = static_cast<std::size_t>(values.nodes) * width;
  parallel_for(values.values.size(),
               [&](std::size_t i) { values.values[i] = field[i / each * width + i % width]; });
  ferry_of(member).set(0, values);
  return ferry_of(member).at_cells_of(dofs().mesh, 0, width);
}

Array<double> OutputMesh::at_nodes_of(const Member& member, std::span<const double> field) const {
  if (&member.dofs() == borrowed_) return copied(field);
  fem::SharedField ferry(dofs().comm, dofs().mesh, 1, std::array{fem::region_of(member.dofs().mesh)});
  ferry.set(0, fem::CellValues::of_nodes(dofs().comm, dofs().mesh, field));
  Array<double> own = ferry.at_nodes_of(member.dofs().mesh, 0, 1);
  member.dofs().update_ghosts(own);
  return own;
}

}  // namespace weft::physics
