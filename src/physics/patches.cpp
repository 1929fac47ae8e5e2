#include "physics/patches.hpp"

#include <algorithm>
#include <cmath>
#include <set>

#include "base/error.hpp"
#include "base/log.hpp"
#include "base/text.hpp"
#include "base/warnings.hpp"
#include "expression/evaluator.hpp"
#include "mesh/sides.hpp"
#include "mesh/tally.hpp"

namespace weft::physics {
namespace {

/// A name wins over a number that is written the same.
std::vector<Index> groups_called(const mesh::Mesh& mesh, int dimension, const std::string& word) {
  std::vector<Index> named;
  std::vector<Index> numbered;
  for (Index i = 0; i < count_of(mesh.groups); ++i) {
    const mesh::Group& group = mesh.groups[i];
    if (group.dimension != dimension) continue;
    if (group.title() == word) named.push_back(i);
    if (group.number && std::to_string(*group.number) == word) numbered.push_back(i);
  }
  return named.empty() ? numbered : named;
}

[[noreturn]] void refuse_name(const mesh::Mesh& mesh, int dimension, const std::string& name,
                              const std::string& place) {
  const bool region = dimension == mesh.dimension;
  std::vector<std::string> titles;
  std::set<std::string> seen;
  for (const mesh::Group& group : mesh.groups) {
    if (group.dimension == dimension && seen.insert(group.title()).second) titles.push_back(group.title());
  }
  const bool is_other_kind = !groups_called(mesh, region ? dimension - 1 : dimension + 1, name).empty();
  const std::string hint = is_other_kind ? fmt::format(" That is a {}.", region ? "boundary" : "region")
                                         : suggestion(name, titles);
  const std::string known = !titles.empty() ? "It has: " + listed(titles)
                            : region        ? "It has no regions"
                                            : "It has no tagged faces; pick some with \"where\"";
  throw InputError("{}: no {} \"{}\" in {}.{} {}.", place, region ? "region" : "boundary", name, mesh.name,
                   hint, known);
}

/// One with no elements yet.
Index new_boundary(mesh::Mesh& mesh, const std::string& name, const std::string& place) {
  const auto has_title = [&](const mesh::Group& group) {
    return group.dimension < mesh.dimension && group.title() == name;
  };
  if (std::ranges::any_of(mesh.groups, has_title))
    throw InputError("{}: {} already has a boundary \"{}\". Give yours another name.", place, mesh.name,
                     name);
  mesh.groups.push_back({mesh.dimension - 1, {}, name});
  return count_of(mesh.groups) - 1;
}

void unite_faces(mesh::Mesh& mesh, const casefile::Patch& patch) {
  const std::vector<Index> labels = labels_of_faces(mesh, patch);
  const Index group = new_boundary(mesh, patch.name, patch.place);
  for (const Index label : labels) mesh.labels[label].add(group);
}

void add_group(const Comm& comm, mesh::Mesh& mesh, const casefile::Patch& patch,
               const casefile::Setting& where, Simd simd) {
  const Index group = new_boundary(mesh, patch.name, where.place);
  const Array<double> satisfied = expression::evaluate(where.scalar(), mesh.points, 0, simd);
  const auto is_picked = [&](const mesh::Block<Index>& block, Index facet) {
    return std::ranges::all_of(block[facet], [&](Index vertex) { return std::abs(satisfied[vertex]) > 0; });
  };
  if (!mesh::relabel_facets(comm, mesh, is_picked, [&](mesh::Label& label) { label.add(group); })) {
    throw InputError(
        "{}: no outer face has {} at all its vertices. The mesh reaches from {} to {}; allow for rounding, "
        "as in \"z < 1e-9\".",
        where.place, where.text, position_text(mesh.bounds.low, mesh.dimension),
        position_text(mesh.bounds.high, mesh.dimension));
  }
}

/// A patch's settings, with its power as a density under the key `density`.
casefile::Settings spread_power(const partition::DofMap& dofs, const casefile::Patch& patch,
                                const std::vector<Index>& labels, const char* density) {
  casefile::Settings settings = patch.settings;
  auto power = settings.extract("power");
  if (!power) return settings;
  const double measure = mesh::reproducible_measure(dofs.comm, dofs.mesh, labels);
  settings[density] = {
      power.mapped().place, "the power of " + patch.name, {power.mapped().scalar() / measure}, 0};
  return settings;
}

/// A material property that some regions have and others leave at its default has usually been forgotten.
void notice_defaults(const casefile::Case& input, const mesh::Mesh& mesh,
                     const std::vector<LabelSettings>& labels) {
  std::vector<std::string> defaulted = input.equation.defaulted;
  if (input.time && input.time->initial_is_default) defaulted.emplace_back("initial");
  for (const std::string& key : defaulted) {
    const bool is_initial = key == "initial";
    if (!is_initial && key != "diffusivity" &&
        (key != "capacity" || !(input.time || input.equation.convection)))
      continue;
    if (std::ranges::none_of(input.regions,
                             [&](const casefile::Patch& region) { return region.settings.contains(key); }))
      continue;
    std::vector<std::string> without;
    for (Index label = 0; label < count_of(mesh.labels); ++label) {
      if (!mesh.is_cell_label(label) || labels[label].settings.contains(key)) continue;
      const std::vector<Index>& groups = mesh.labels[label].groups;
      without.push_back(groups.empty() ? "the cells in no region" : mesh.groups[groups[0]].title());
    }
    if (!without.empty())
      warn("default_property",
           "{} is set for some regions, but takes its default of {} in: {}. Set it there, or under "
           "[{}].",
           key, is_initial ? "0" : input.equation.settings.at(key).text, listed(without),
           is_initial ? "time" : "equation");
  }
}

void assign_regions(const casefile::Case& input, const partition::DofMap& dofs,
                    std::vector<LabelSettings>& result) {
  const mesh::Mesh& mesh = dofs.mesh;
  for (const casefile::Patch& region : input.regions) {
    const std::vector<Index> labels = labels_of(mesh, mesh.dimension, region.name, region.place);
    for (const auto& [key, setting] : spread_power(dofs, region, labels, "source")) {
      for (const Index label : labels) {
        const casefile::Setting& holder = result[label].settings.try_emplace(key, setting).first->second;
        if (holder.text == setting.text) continue;
        throw InputError(
            "{} of region \"{}\" differs from that of another ({}), and some cells are in both. Set it in "
            "one of them.",
            setting.place, region.name, holder.place);
      }
    }
  }
}

void add_defaults(const casefile::Case& input, const mesh::Mesh& mesh, std::vector<LabelSettings>& result) {
  for (Index label = 0; label < count_of(mesh.labels); ++label) {
    if (mesh.is_cell_label(label))
      result[label].settings.insert(input.equation.settings.begin(), input.equation.settings.end());
  }
}

void assign_boundary(const casefile::Case& input, const partition::DofMap& dofs, int index,
                     const std::vector<Index>& labels, std::vector<LabelSettings>& result) {
  const casefile::Patch& patch = input.boundaries[index];
  if (patch.settings.empty() || labels.empty()) return;
  const casefile::Settings settings = spread_power(dofs, patch, labels, "flux");
  const auto same = [](const auto& a, const auto& b) {
    return a.first == b.first && a.second.text == b.second.text;
  };
  for (const Index label : labels) {
    if (!result[label].boundaries.empty() && !std::ranges::equal(result[label].settings, settings, same)) {
      const casefile::Patch& other = input.boundaries[result[label].boundaries.back()];
      throw InputError(
          "{}: the boundaries \"{}\" and \"{}\" ({}) share faces but give them different conditions.",
          patch.place, patch.name, other.name, other.place);
    }
    result[label].settings = settings;
    result[label].boundaries.push_back(index);
  }
}

/// A condition holds only where no joint covers its boundary.
std::vector<Index> exposed_labels(const mesh::Mesh& mesh, const casefile::Patch& patch) {
  std::vector<Index> labels = labels_of(mesh, mesh.dimension - 1, patch.name, patch.place);
  const auto has_role = [&](mesh::Role role) {
    return [&mesh, role](Index label) { return mesh.labels[label].role == role; };
  };
  std::erase_if(labels, has_role(mesh::Role::joined));
  if (labels.empty() && !patch.settings.empty()) {
    throw InputError(
        "{}: all of \"{}\" is periodic or in a contact, so it can have no condition. Keep one of them.",
        patch.place, patch.name);
  }
  if (patch.settings.contains("value") && std::ranges::any_of(labels, has_role(mesh::Role::axis))) {
    warn("value_on_axis",
         "{} is set on the axis, which has no area, so its effect depends on the mesh. The axis needs no "
         "condition; for a "
         "wire, mesh its radius or give a power.",
         patch.settings.at("value").place);
  }
  return labels;
}

}  // namespace

std::vector<Index> labels_called(const mesh::Mesh& mesh, int dimension, const std::string& name) {
  const std::vector<Index> groups = groups_called(mesh, dimension, name);
  std::vector<Index> labels;
  for (Index label = 0; label < count_of(mesh.labels); ++label) {
    if (std::ranges::any_of(groups, [&](Index group) { return mesh.labels[label].has(group); }))
      labels.push_back(label);
  }
  return labels;
}

std::vector<Index> labels_of(const mesh::Mesh& mesh, int dimension, const std::string& name,
                             const std::string& place) {
  if (groups_called(mesh, dimension, name).empty()) refuse_name(mesh, dimension, name, place);
  std::vector<Index> labels = labels_called(mesh, dimension, name);
  if (labels.empty())
    throw InputError("{}: \"{}\" has no face that is a side of a cell of {}.", place, name, mesh.name);
  return labels;
}

std::vector<Index> labels_of_faces(const mesh::Mesh& mesh, const casefile::Patch& patch) {
  std::set<Index> labels;
  for (const std::string& face : patch.faces)
    std::ranges::copy(labels_of(mesh, mesh.dimension - 1, face, patch.place),
                      std::inserter(labels, labels.end()));
  return {labels.begin(), labels.end()};
}

std::vector<Index> labels_of_group(const mesh::Mesh& mesh, const std::string& name,
                                   const std::string& place) {
  for (const int dimension : {mesh.dimension, mesh.dimension - 1}) {
    if (!groups_called(mesh, dimension, name).empty()) return labels_of(mesh, dimension, name, place);
  }
  std::vector<std::string> titles(mesh.groups.size());
  std::ranges::transform(mesh.groups, titles.begin(), &mesh::Group::title);
  throw InputError("{}: no region or boundary \"{}\" in {}.{} It has: {}.", place, name, mesh.name,
                   suggestion(name, titles), titles.empty() ? "none" : listed(titles));
}

std::vector<Index> labels_to_report(const mesh::Mesh& mesh, const std::string& name,
                                    const std::string& place) {
  const auto has_title = [&](int dimension) {
    return std::ranges::any_of(mesh.groups, [&](const mesh::Group& group) {
      return group.dimension == dimension && group.title() == name;
    });
  };
  if (!has_title(mesh.dimension - 1)) return labels_of_group(mesh, name, place);
  if (!has_title(mesh.dimension)) return labels_of(mesh, mesh.dimension - 1, name, place);
  notice(
      "{}: \"{}\" is a region and a boundary, and this is over the region. For the boundary, give it a name "
      "with \"faces\".",
      place, name);
  return labels_of(mesh, mesh.dimension, name, place);
}

void add_boundaries(const casefile::Case& input, partition::Domain& domain, Simd simd) {
  for (const casefile::Patch& patch : input.boundaries) {
    if (patch.where) add_group(domain.comm, domain.mesh, patch, *patch.where, simd);
    if (!patch.faces.empty()) unite_faces(domain.mesh, patch);
  }
}

std::vector<LabelSettings> assign_materials(const casefile::Case& input, const partition::DofMap& dofs) {
  std::vector<LabelSettings> result(dofs.mesh.labels.size());
  assign_regions(input, dofs, result);
  add_defaults(input, dofs.mesh, result);
  return result;
}

std::vector<LabelSettings> assign_patches(const casefile::Case& input, const partition::DofMap& dofs) {
  const mesh::Mesh& mesh = dofs.mesh;
  std::vector<LabelSettings> result(mesh.labels.size());
  assign_regions(input, dofs, result);
  notice_defaults(input, mesh, result);
  add_defaults(input, mesh, result);

  const int rest = static_cast<int>(std::ranges::find(input.boundaries, "*", &casefile::Patch::name) -
                                    input.boundaries.begin());
  for (int i = 0; i < count_of(input.boundaries); ++i) {
    if (i != rest) assign_boundary(input, dofs, i, exposed_labels(mesh, input.boundaries[i]), result);
  }
  if (rest < count_of(input.boundaries)) {
    std::vector<Index> labels;
    for (Index label = 0; label < count_of(mesh.labels); ++label) {
      if (mesh.labels[label].is_wall() && result[label].boundaries.empty()) labels.push_back(label);
    }
    assign_boundary(input, dofs, rest, labels, result);
  }
  return result;
}

}  // namespace weft::physics
