#include "physics/scalar/level.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "expression/evaluator.hpp"
#include "physics/scalar/enthalpy.hpp"

namespace weft::physics {
namespace {

/// For each label of facets, its vertex with the lowest id.
std::vector<Point> first_vertices(const partition::DofMap& dofs) {
  const mesh::Mesh& mesh = dofs.mesh;
  std::vector<GlobalIndex> own(mesh.labels.size(), std::numeric_limits<GlobalIndex>::max());
  std::vector<Point> points(own.size());
  for (const mesh::Block<Index>& block : mesh.facets()) {
    for (Index facet = 0; facet < block.size(); ++facet) {
      const Index vertex = block[facet][0];
      const Index label = block.labels[facet];
      if (vertex >= mesh.owned || mesh.vertex_ids[vertex] >= own[label]) continue;
      own[label] = mesh.vertex_ids[vertex];
      points[label] = mesh.points[vertex];
    }
  }
  std::vector<GlobalIndex> lowest = own;
  dofs.comm.reduce(lowest, MPI_MIN);
  for (std::size_t label = 0; label < own.size(); ++label)
    points[label] = own[label] == lowest[label] ? points[label] : Point{};
  std::span coordinates(points.front().data(), 3 * points.size());
  dofs.comm.reduce(coordinates, MPI_SUM);
  return points;
}

}  // namespace

double level_of(const casefile::Case& input, const partition::DofMap& dofs,
                const std::vector<LabelSettings>& labels, Simd simd) {
  for (const LabelSettings& label : labels) {
    const auto reaction = label.settings.find("reaction");
    if (reaction == label.settings.end() || reaction->second.scalar().is(0)) continue;
    const double rest =
        (label.settings.at("source").scalar() / reaction->second.scalar()).constant().value_or(0);
    const bool is_only_sink = std::ranges::none_of(labels, [](const LabelSettings& other) {
      return other.settings.contains("value") || other.settings.contains("inlet") ||
             other.settings.contains("ambient");
    });
    if (rest == 0 || (is_only_sink && std::isfinite(rest))) return rest;
  }
  const std::vector<Point> points = first_vertices(dofs);
  const auto least_of = [&](auto&& setting_of) {
    double least = std::numeric_limits<double>::infinity();
    for (Index label = 0; label < count_of(labels); ++label) {
      const casefile::Setting* setting =
          dofs.mesh.is_cell_label(label) ? nullptr : setting_of(labels[label].settings);
      const double value = setting == nullptr ? least
                           : setting->scalar().uses_field()
                               ? expression::Enclosure(setting->scalar())(
                                     {dofs.mesh.bounds.low, dofs.mesh.bounds.high, {}, {0, 0}})
                                     .low
                               : expression::evaluate(setting->scalar(), {&points[label], 1}, 0, simd)[0];
      if (std::isfinite(value)) least = std::min(least, value);
    }
    return least;
  };
  const auto of_key = [&](const char* key) {
    return least_of([&](const casefile::Settings& settings) {
      return settings.contains(key) ? &settings.at(key) : nullptr;
    });
  };
  const auto of_formula = [&](const casefile::Setting* formula) {
    return least_of([&](const casefile::Settings& /*settings*/) { return formula; });
  };
  const auto least_initial = [&] {
    double least = std::numeric_limits<double>::infinity();
    for (Index label = 0; label < count_of(labels) && input.time && !input.time->from_steady; ++label) {
      if (dofs.mesh.is_cell_label(label))
        least = std::min(least, of_formula(&initial_of(input, labels[label].settings)));
    }
    return least;
  };
  for (const double level : {std::min(of_key("value"), of_key("inlet")), of_key("ambient"), least_initial(),
                             of_formula(input.nonlinear.guess ? &*input.nonlinear.guess : nullptr)}) {
    if (std::isfinite(level)) return level;
  }
  return 0;
}

assembly::WeakForm about_level(assembly::WeakForm form, double level) {
  for (assembly::Integrand& integrand : form.integrands) {
    auto& c = integrand.coefficients;
    c[SOURCE] = c[SOURCE] - ((integrand.options & (GIVEN_VALUE | INLET)) != 0 ? 1.0 : c[REACTION]) * level;
  }
  return form;
}

}  // namespace weft::physics
