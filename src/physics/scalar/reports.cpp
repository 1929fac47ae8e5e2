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

using ReportKind = casefile::Report::Kind;

/// A mesh with more has only those that its case names in the history.
constexpr std::size_t most_history_groups = 100;

std::string file_of(const casefile::Line& line) { return "line-" + line.name + ".csv"; }

bool is_extreme(ReportKind kind) { return kind == ReportKind::min || kind == ReportKind::max; }

}  // namespace

Reports::Reports(const Discretisation& system) : system_(system), problem_(system.problem), flows_(system) {
  for (const casefile::Report& report : problem_.input.reports) requests_.push_back(request_for(report));
  for (const casefile::Line& line : problem_.input.lines) lines_.push_back(sampled(line));
}

Reports::Request Reports::request_for(const casefile::Report& report) const {
  const mesh::Mesh& mesh = system_.dofs().mesh;
  const std::vector<Index> labels =
      report.over ? labels_to_report(mesh, *report.over, report.place) : std::vector<Index>();
  const auto is_named = [&](Index label) { return std::ranges::binary_search(labels, label); };
  Request request{&report,
                  {2, std::vector<std::vector<expression::Expression>>(mesh.labels.size())},
                  !labels.empty() && !mesh.is_cell_label(labels[0]),
                  {}};
  for (Index label = 0; label < count_of(mesh.labels); ++label) {
    if (mesh.is_cell_label(label) && (labels.empty() || request.on_facets || is_named(label)))
      request.formulas.of_label[label] = {report.formula.scalar(), 1.0};
  }
  request.sides = mesh::cell_sides(mesh, [&](const mesh::Block<Index>& block, Index facet) {
    return mesh.owns(block[facet]) && is_named(block.labels[facet]);
  });
  return request;
}

Reports::SampledLine Reports::sampled(const casefile::Line& line) const {
  const mesh::Mesh& mesh = problem_.geometry().mesh;
  const Point from = point_of(line.from, mesh, line.place, "the point");
  const Point to = point_of(line.to, mesh, line.place, "the point");
  std::vector<Point> points(line.points);
  for (Index i = 0; i < line.points; ++i) {
    for (int d = 0; d < 3; ++d) points[i][d] = std::lerp(from[d], to[d], i / (line.points - 1.0));
  }
  mesh::Probes probes(problem_.domain.comm, mesh, points);
  const auto lost =
      std::ranges::count_if(std::views::iota(0, line.points), [&](Index i) { return probes.is_lost(i); });
  if (lost == line.points) {
    throw InputError("{} has no point in {}, which reaches from {} to {}.", line.place, mesh.name,
                     position_text(mesh.bounds.low, mesh.dimension),
                     position_text(mesh.bounds.high, mesh.dimension));
  }
  if (lost > 0)
    notice("{} has {} outside the mesh, with nan for their values.", line.place, counted(lost, "point"));
  return {&line, std::move(points), std::move(probes)};
}

fem::Snapshot Reports::snapshot(const Solution& solution) const {
  return {system_.dofs().mesh, solution.u.values, solution.time, problem_.resources.simd};
}

double Reports::over_cells(const Request& request, const Solution& solution) const {
  const Comm& comm = system_.dofs().comm;
  const ReportKind kind = request.report->kind;
  const bool is_plain = request.report->formula.scalar().node().arguments.empty();
  if (is_extreme(kind)) {
    const expression::Interval range = fem::extremes(comm, snapshot(solution), request.formulas, !is_plain);
    return kind == ReportKind::min ? range.low : range.high;
  }
  std::array<double, 2> sums{};
  for (std::size_t i = 0;
       const double part : fem::integrate(comm, snapshot(solution), request.formulas,
                                          is_plain ? mesh::Accuracy::assembly : mesh::Accuracy::fine))
    sums[i++ % 2] += part;
  return kind == ReportKind::mean ? sums[0] / sums[1] : sums[0];
}

// An inner facet has the mean of its two cells.
double Reports::over_facets(const Request& request, const Solution& solution) const {
  const Comm& comm = system_.dofs().comm;
  const ReportKind kind = request.report->kind;
  expression::Interval range;
  std::array<double, 2> sums{};
  const auto take = [&](const fem::SideSample& sample) {
    const auto shares_facet = [&](const mesh::CellSide* other) {
      return other->shape == sample.side.shape && other->facet == sample.side.facet;
    };
    const bool has_twin = (&sample.side != &request.sides.front() && shares_facet(&sample.side - 1)) ||
                          (&sample.side != &request.sides.back() && shares_facet(&sample.side + 1));
    const double area = length(sample.area) / (has_twin ? 2 : 1);
    sums = {sums[0] + area * sample.values[0], sums[1] + area};
    range = range.with(fem::range_of_sample(sample.values[0]));
  };
  if (is_extreme(kind))
    fem::sample_sides(snapshot(solution), request.sides, request.formulas, take, fem::SidePoints::nodes);
  if (!is_extreme(kind) || !request.report->formula.scalar().node().arguments.empty())
    fem::sample_sides(snapshot(solution), request.sides, request.formulas, take);
  if (is_extreme(kind)) return kind == ReportKind::min ? comm.min(range.low) : comm.max(range.high);
  comm.reduce(sums, MPI_SUM);
  return kind == ReportKind::mean ? sums[0] / sums[1] : sums[0];
}

nlohmann::ordered_json Reports::measured(const Solution& solution) const {
  nlohmann::ordered_json all = flows_.of(solution);
  for (const Request& request : requests_)
    all["reports"][request.report->name] =
        request.on_facets ? over_facets(request, solution) : over_cells(request, solution);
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
  for (const casefile::Line& line : problem_.input.lines) all["lines"][line.name] = file_of(line);
  for (const Request& request : requests_) {
    if (!std::isfinite(all["reports"][request.report->name].get<double>()))
      warn("invalid_report", "{} is not a finite number everywhere. Bound the formula with min or max.",
           request.report->formula.place);
  }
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
      if (is_kept(title)) add(fmt::format("{}({})", key, title), value);
    }
  }
  for (const casefile::Contact& contact : input.contacts) {
    for (const char* key : {"flow", "jump"}) {
      if (!contact.only_measures)
        add(fmt::format("{}({})", key, contact.name), all["contacts"][contact.name][key]);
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
  add("mean(u)", whole[0] / whole[1]);
  for (const auto& [title, sums] : regions) add(fmt::format("mean(u in {})", title), sums[0] / sums[1]);
  return row;
}

std::map<std::string, std::string> Reports::lines(const Solution& solution) const {
  std::map<std::string, std::string> files;
  const bool has_flux = !problem_.input.discretisation.discontinuous;
  for (const auto& [line, points, probes] : lines_) {
    const std::vector<double> u = system_.values_at(probes, solution.u);
    const std::vector<double> flux =
        has_flux ? fem::at_probes(system_.dofs().comm, snapshot(solution),
                                  flux_formulas(system_.dofs().mesh, problem_.labels), probes)
                 : std::vector<double>();
    std::string& text = files[file_of(*line)] =
        has_flux ? "distance,x,y,z,u,flux_x,flux_y,flux_z\n" : "distance,x,y,z,u\n";
    for (Index i = 0; i < line->points; ++i) {
      std::vector<double> values{u[i]};
      for (int d = 0; d < 3 && has_flux; ++d) values.push_back(flux[3 * i + d]);
      if (probes.is_lost(i)) std::ranges::fill(values, NAN);
      text += fmt::format("{},{},{}\n", length(points[i] - points[0]), fmt::join(points[i], ","),
                          fmt::join(values, ","));
    }
  }
  return files;
}

}  // namespace weft::physics
