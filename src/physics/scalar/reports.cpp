#include "physics/scalar/reports.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "base/error.hpp"
#include "base/log.hpp"
#include "base/text.hpp"
#include "base/warnings.hpp"
#include "physics/scalar/results.hpp"

namespace weft::physics {
namespace {

/// A mesh with more has only those that its case names in the history.
constexpr std::size_t most_history_groups = 100;

}  // namespace

Reports::Reports(const Discretisation& system) : system_(system), problem_(system.problem), flows_(system) {
  for (const casefile::Report& report : problem_.input.reports) requests_.emplace_back(report, system.dofs());
  for (const casefile::Line& line : problem_.input.lines) lines_.emplace_back(line, problem_.geometry());
}

fem::Snapshot Reports::snapshot(const Solution& solution) const {
  return {system_.dofs().mesh, solution.u.values, solution.time, problem_.resources.simd};
}

nlohmann::ordered_json Reports::measured(const Solution& solution) const {
  nlohmann::ordered_json all = flows_.of(solution);
  for (const NamedReport& request : requests_)
    all["reports"][request.report().name] = request.value(snapshot(solution));
  return all;
}

nlohmann::ordered_json Reports::summary(const Solution& solution) const {
  nlohmann::ordered_json all = measured(solution);
  if (all.contains("bulk")) {
    const nlohmann::ordered_json bulk = all["bulk"];
    for (const auto& [title, value] : bulk.items()) {
      if (std::isnan(value.get<double>())) all["bulk"].erase(title);
    }
  }
  for (const SampledLine& line : lines_) all["lines"][line.name()] = line.file();
  for (const NamedReport& request : requests_) request.warn_if_invalid(all["reports"][request.report().name]);
  return all;
}

Reports::Row Reports::history_row(const Solution& solution) const {
  const casefile::Case& input = problem_.input;
  const mesh::Mesh& mesh = problem_.domain.mesh;
  Row row;
  const auto add = [&](std::string title, double value) {
    row.titles.push_back(std::move(title));
    row.values.push_back(value);
  };
  const auto title_of = [&](const char* key, const std::string& group) {
    return fmt::format("{}({}{})", key, input.name.empty() ? "" : input.name + " at ", group);
  };
  const auto is_kept = [&](const std::string& title) {
    return mesh.groups.size() <= most_history_groups ||
           std::ranges::count(input.regions, title, &casefile::Patch::name) > 0 ||
           std::ranges::count(input.boundaries, title, &casefile::Patch::name) > 0;
  };
  const nlohmann::ordered_json all = measured(solution);
  for (const casefile::Report& report : input.reports) add(report.name, all["reports"][report.name]);
  for (const char* key : {"inflow", "advected", "bulk", "absorbed", "through"}) {
    if (!all.contains(key)) continue;
    for (const auto& [title, value] : all[key].items()) {
      if (is_kept(title)) add(title_of(key, title), value);
    }
  }
  for (const casefile::Contact& contact : input.contacts) {
    for (const char* key : {"flow", "jump"}) {
      if (!contact.only_measures) add(title_of(key, contact.name), all["contacts"][contact.name][key]);
    }
  }

  if (volumes_.empty())
    volumes_ = system_.integrals({"", solution.u.dofs, system_.plus(system_.zero().values, 1)});
  const std::vector<double> integrals = system_.integrals(solution.u);
  std::map<std::string, std::array<double, 2>> regions;
  std::array<double, 2> whole{};
  for (Index label = 0; label < count_of(mesh.labels); ++label) {
    if (!mesh.is_cell_label(label)) continue;
    const auto include = [&](std::array<double, 2>& sums) {
      sums = {sums[0] + integrals[label], sums[1] + volumes_[label]};
    };
    include(whole);
    for (const Index group : mesh.labels[label].groups) {
      if (is_kept(mesh.groups[group].title())) include(regions[mesh.groups[group].title()]);
    }
  }
  const std::string name = input.name.empty() ? "u" : input.name;
  add(fmt::format("mean({})", name), whole[0] / whole[1]);
  for (const auto& [title, sums] : regions)
    add(fmt::format("mean({} in {})", name, title), sums[0] / sums[1]);
  return row;
}

std::map<std::string, std::string> Reports::lines(const Solution& solution) const {
  std::map<std::string, std::string> files;
  const bool has_flux = !problem_.input.discretisation.discontinuous;
  for (const SampledLine& line : lines_) {
    Columns columns{{"u", system_.values_at(line.probes, solution.u)}};
    const std::vector<double> flux =
        has_flux ? fem::at_probes(system_.dofs().comm, snapshot(solution),
                                  flux_formulas(system_.dofs().mesh, problem_.labels), line.probes)
                 : std::vector<double>();
    for (int d = 0; d < 3 && has_flux; ++d)
      columns.push_back(column_of(fmt::format("flux_{}", "xyz"[d]), flux, 3, d));
    files[line.file()] = line.table(columns);
  }
  return files;
}

}  // namespace weft::physics
