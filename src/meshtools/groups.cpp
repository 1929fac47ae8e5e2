#include "meshtools/groups.hpp"

#include <fmt/format.h>

#include <cmath>
#include <set>

#include "base/parallel.hpp"
#include "base/text.hpp"
#include "mesh/sides.hpp"
#include "mesh/tally.hpp"

namespace weft::meshtools {
namespace {

using Touching = std::set<std::array<Index, 2>>;  ///< the labels of a facet and of a cell behind it

Touching touching_labels(const Comm& comm, const mesh::Mesh& mesh) {
  Touching pairs;
  for (const mesh::CellSide& side :
       mesh::cell_sides(mesh, [](const mesh::Block<Index>& /*block*/, Index /*facet*/) { return true; }))
    pairs.insert({side.label, side.cell_label});
  const std::vector<std::array<Index, 2>> all = comm.all_gather(std::vector(pairs.begin(), pairs.end()));
  return {all.begin(), all.end()};
}

void add_neighbours(const Comm& comm, const mesh::Mesh& mesh, bool with_regions,
                    std::map<std::string, GroupFacts>& groups) {
  for (auto& [title, group] : groups) group.is_inner = true;
  for (const auto& [facet_label, cell_label] : touching_labels(comm, mesh)) {
    for (const Index boundary : mesh.labels[facet_label].groups) {
      GroupFacts& group = groups.at(mesh.groups[boundary].title());
      group.is_inner &= !mesh.labels[facet_label].outer;
      for (const Index region : mesh.labels[cell_label].groups) {
        if (with_regions && std::ranges::count(group.regions, mesh.groups[region].title()) == 0)
          group.regions.push_back(mesh.groups[region].title());
      }
    }
  }
}

}  // namespace

std::string GroupFacts::description(int dimension, const mesh::Mesh& mesh) const {
  std::string text = fmt::format("{} {:.6g} at {}", std::array{"length", "area", "volume"}[dimension - 1],
                                 measure, position_text(centre, mesh.dimension));
  if (is_inner) text += ", inner";
  return regions.empty() ? text : text + ", on " + listed(regions);
}

std::vector<GroupFacts> facts_of_groups(const Comm& comm, const mesh::Mesh& mesh, int dimension) {
  // A centre is rounded to a hundred thousandth of the mesh, so that 0 is not shown as 1e-17.
  const double grain = std::pow(10, std::floor(std::log10(mesh.bounds.extent())) - 5);
  std::map<std::string, GroupFacts> groups;
  bool has_several_regions = false;
  for (int axis = 0; axis < mesh.dimension; ++axis) {
    const mesh::Tallies tallies = mesh::tally(
        comm, mesh, tabulated(mesh.points.size(), [&](std::size_t node) { return mesh.points[node][axis]; }));
    has_several_regions = tallies.regions.size() > 1;
    for (const auto& [title, tally] : dimension == mesh.dimension ? tallies.regions : tallies.boundaries) {
      GroupFacts& group =
          groups
              .try_emplace(title,
                           GroupFacts{title, {}, static_cast<GlobalIndex>(tally.elements), tally.measure})
              .first->second;
      group.centre[axis] = std::round(tally.mean() / grain) / (1 / grain) + 0.0;
    }
  }
  if (dimension < mesh.dimension) add_neighbours(comm, mesh, has_several_regions, groups);

  std::map<std::string, std::int64_t> nameless;
  for (const mesh::Group& group : mesh.groups) {
    if (group.dimension != dimension || !group.number || !groups.contains(group.title())) continue;
    if (group.name.empty()) nameless[group.title()] = *group.number;
    if (!group.name.empty()) groups.at(group.name).numbers.push_back(std::to_string(*group.number));
  }
  std::vector<GroupFacts> list;
  list.reserve(groups.size());
  for (auto& [title, group] : groups) list.push_back(std::move(group));
  std::ranges::stable_sort(list, {}, [&](const GroupFacts& group) {
    return nameless.contains(group.title) ? std::optional(nameless.at(group.title)) : std::nullopt;
  });
  return list;
}

}  // namespace weft::meshtools
