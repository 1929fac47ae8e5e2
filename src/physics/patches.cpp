#include "physics/patches.hpp"

#include <algorithm>
#include <cmath>
#include <set>

#include "base/error.hpp"
#include "base/log.hpp"
#include "base/text.hpp"
#include "expression/evaluator.hpp"
#include "mesh/ordering.hpp"
#include "mesh/tally.hpp"

namespace weft {
namespace {

/// A name wins over a number that is written the same.
std::vector<Index> groups_called(const Mesh& mesh, int dimension, const std::string& word) {
  std::vector<Index> named;
  std::vector<Index> numbered;
  for (Index i = 0; i < count_of(mesh.groups); ++i) {
    const Group& group = mesh.groups[i];
    if (group.dimension != dimension) continue;
    if (group.title() == word) named.push_back(i);
    if (group.number && std::to_string(*group.number) == word) numbered.push_back(i);
  }
  return named.empty() ? numbered : named;
}

[[noreturn]] void refuse_name(const Mesh& mesh, int dimension, const Patch& patch) {
  const bool region = dimension == mesh.dimension;
  std::vector<std::string> titles;
  std::set<std::string> seen;
  for (const Group& group : mesh.groups) {
    if (group.dimension == dimension && seen.insert(group.title()).second) titles.push_back(group.title());
  }
  const bool is_other_kind = !groups_called(mesh, region ? dimension - 1 : dimension + 1, patch.name).empty();
  const std::string hint = is_other_kind ? fmt::format(" That is a {}.", region ? "boundary" : "region")
                                         : suggestion(patch.name, titles);
  const std::string known = !titles.empty() ? "It has: " + listed(titles)
                            : region        ? "It has no regions"
                                            : "It has no tagged faces; pick some with \"where\"";
  throw InputError("{}: no {} \"{}\" in {}.{} {}.", patch.place, region ? "region" : "boundary", patch.name,
                   mesh.name, hint, known);
}

/// The labels of a patch's elements.
std::vector<Index> labels_of(const Mesh& mesh, int dimension, const Patch& patch) {
  const std::vector<Index> groups = groups_called(mesh, dimension, patch.name);
  if (groups.empty()) refuse_name(mesh, dimension, patch);
  std::vector<Index> labels;
  for (Index label = 0; label < count_of(mesh.labels); ++label) {
    if (std::ranges::any_of(groups, [&](Index group) { return mesh.labels[label].has(group); }))
      labels.push_back(label);
  }
  if (labels.empty())
    throw InputError("{}: \"{}\" has no face that is a side of a cell of {}.", patch.place, patch.name,
                     mesh.name);
  return labels;
}

void add_group(const Comm& comm, Mesh& mesh, const Patch& patch, const Setting& where, Simd simd) {
  const auto has_title = [&](const Group& group) {
    return group.dimension < mesh.dimension && group.title() == patch.name;
  };
  if (std::ranges::any_of(mesh.groups, has_title)) {
    throw InputError("{}: {} already has a boundary \"{}\". Give yours another name.", where.place, mesh.name,
                     patch.name);
  }
  const Index group = count_of(mesh.groups);
  mesh.groups.push_back({mesh.dimension - 1, {}, patch.name});
  const Index old_labels = count_of(mesh.labels);
  for (Index label = 0; label < old_labels; ++label) {
    mesh.labels.push_back(mesh.labels[label]);
    mesh.labels.back().add(group);
  }

  const Array<double> satisfied = evaluate(where.scalar(), mesh.points, 0, simd);
  bool found = false;
  for (Block<Index>& block : mesh.facets()) {
    for (Index facet = 0; facet < block.size(); ++facet) {
      if (!mesh.labels[block.labels[facet]].outer) continue;
      if (!std::ranges::all_of(block[facet], [&](Index vertex) { return std::abs(satisfied[vertex]) > 0; }))
        continue;
      block.labels[facet] += old_labels;
      found = true;
    }
  }
  if (!comm.any(found)) {
    throw InputError(
        "{}: no outer face has {} at all its vertices. The mesh reaches from {} to {}; allow for rounding, "
        "as in \"z < 1e-9\".",
        where.place, where.text, position_text(mesh.bounds.low, mesh.dimension),
        position_text(mesh.bounds.high, mesh.dimension));
  }
  unify_labels(comm, mesh);
  for (Block<Index>& block : mesh.facets()) order_elements(mesh, block);
}

/// A patch's settings, with its power as a density under the key `density`.
Settings spread_power(const Domain& domain, const Patch& patch, const std::vector<Index>& labels,
                      const char* density) {
  Settings settings = patch.settings;
  auto power = settings.extract("power");
  if (!power) return settings;
  const double measure = reproducible_measure(domain.comm, domain.mesh, labels);
  settings[density] = {
      power.mapped().place, "the power of " + patch.name, {power.mapped().scalar() / measure}, 0};
  return settings;
}

/// A material property that some regions have and others leave at its default has usually been forgotten.
void notice_defaults(const Case& given, const Mesh& mesh, const std::vector<LabelSettings>& labels) {
  for (const std::string& key : given.equation.defaulted) {
    if (key != "diffusivity" && (key != "capacity" || !(given.time || given.equation.convection))) continue;
    if (std::ranges::none_of(given.regions,
                             [&](const Patch& region) { return region.settings.contains(key); }))
      continue;
    std::vector<std::string> without;
    for (Index label = 0; label < count_of(mesh.labels); ++label) {
      if (!mesh.is_cell_label(label) || labels[label].settings.contains(key)) continue;
      const std::vector<Index>& groups = mesh.labels[label].groups;
      without.push_back(groups.empty() ? "the cells in no region" : mesh.groups[groups[0]].title());
    }
    if (!without.empty())
      notice("{} is set for some regions, but takes its default of {} in: {}.", key,
             given.equation.settings.at(key).text, listed(without));
  }
}

void assign_regions(const Case& given, const Domain& domain, std::vector<LabelSettings>& result) {
  const Mesh& mesh = domain.mesh;
  for (const Patch& region : given.regions) {
    const std::vector<Index> labels = labels_of(mesh, mesh.dimension, region);
    for (const auto& [key, setting] : spread_power(domain, region, labels, "source")) {
      for (const Index label : labels) {
        const Setting& holder = result[label].settings.try_emplace(key, setting).first->second;
        if (holder.text == setting.text) continue;
        throw InputError(
            "{} of region \"{}\" differs from that of another ({}), and some cells are in both. Set it in "
            "one of them.",
            setting.place, region.name, holder.place);
      }
    }
  }
  notice_defaults(given, mesh, result);
  for (Index label = 0; label < count_of(mesh.labels); ++label) {
    if (mesh.is_cell_label(label))
      result[label].settings.insert(given.equation.settings.begin(), given.equation.settings.end());
  }
}

void assign_boundary(const Case& given, const Domain& domain, int index, const std::vector<Index>& labels,
                     std::vector<LabelSettings>& result) {
  const Patch& patch = given.boundaries[index];
  if (patch.settings.empty() || labels.empty()) return;
  const Settings settings = spread_power(domain, patch, labels, "flux");
  const auto same = [](const auto& a, const auto& b) {
    return a.first == b.first && a.second.text == b.second.text;
  };
  for (const Index label : labels) {
    if (!result[label].boundaries.empty() && !std::ranges::equal(result[label].settings, settings, same)) {
      const Patch& other = given.boundaries[result[label].boundaries.back()];
      throw InputError(
          "{}: the boundaries \"{}\" and \"{}\" ({}) share faces but give them different conditions.",
          patch.place, patch.name, other.name, other.place);
    }
    result[label].settings = settings;
    result[label].boundaries.push_back(index);
  }
}

}  // namespace

std::vector<LabelSettings> assign_patches(const Case& given, Domain& domain, Simd simd) {
  Mesh& mesh = domain.mesh;
  for (const Patch& patch : given.boundaries) {
    if (patch.where) add_group(domain.comm, mesh, patch, *patch.where, simd);
  }
  std::vector<LabelSettings> result(mesh.labels.size());
  assign_regions(given, domain, result);

  const int rest =
      static_cast<int>(std::ranges::find(given.boundaries, "*", &Patch::name) - given.boundaries.begin());
  for (int i = 0; i < count_of(given.boundaries); ++i) {
    if (i != rest)
      assign_boundary(given, domain, i, labels_of(mesh, mesh.dimension - 1, given.boundaries[i]), result);
  }
  if (rest < count_of(given.boundaries)) {
    std::vector<Index> labels;
    for (Index label = 0; label < count_of(mesh.labels); ++label) {
      if (mesh.labels[label].outer && result[label].boundaries.empty()) labels.push_back(label);
    }
    assign_boundary(given, domain, rest, labels, result);
  }
  return result;
}

}  // namespace weft
