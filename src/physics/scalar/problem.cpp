#include "physics/scalar/problem.hpp"

#include <cmath>

#include "dg/basis.hpp"
#include "fem/quadratic.hpp"
#include "physics/probes.hpp"
#include "physics/scalar/contacts.hpp"
#include "physics/scalar/file_data.hpp"
#include "physics/scalar/level.hpp"
#include "physics/sharing.hpp"
#include "physics/vertex_field.hpp"

namespace weft::physics {
namespace {

bool depends_on_u(const casefile::Case& input) {
  const auto in_settings = [](const casefile::Settings& settings) {
    return std::ranges::any_of(
        settings, [](const auto& entry) { return entry.second.scalar().uses(expression::Variable::u); });
  };
  return in_settings(input.equation.settings) ||
         std::ranges::any_of(input.regions, in_settings, &casefile::Patch::settings) ||
         std::ranges::any_of(input.boundaries, in_settings, &casefile::Patch::settings);
}

/// Nearly all of it is the matrices.
double dg_cell_bytes(const casefile::Case& input, Shape shape) {
  const int order = input.discretisation.order;
  const double size = dg::mode_count(shape, order);
  // With the inverse and the mass. Newton's method has a second matrix.
  const double blocks = (depends_on_u(input) ? 2 : 1) * (info(shape).side_count + 1) + (input.time ? 2 : 1);
  const double vectors = input.equation.convection ? 60 : 24;
  const double pieces = std::pow(order, dimension_of(shape));
  return sizeof(double) * size * (blocks * size + vectors) + 150 * pieces + 1650;
}

/// Scheidegger's tensor becomes part of the diffusivity.
void add_dispersion(casefile::Settings& settings, int dimension) {
  const auto lengths = settings.extract("dispersivity");
  if (!lengths || !settings.contains("velocity") || settings.at("velocity").rows < dimension) return;
  casefile::Setting& diffusivity = settings.at("diffusivity");
  if (diffusivity.rows > 0 && diffusivity.rows < dimension) return;
  const std::vector<expression::Expression>& velocity = settings.at("velocity").values;
  const expression::Expression& along = lengths.mapped().values[0];
  const expression::Expression& across = lengths.mapped().values[1];
  expression::Expression square;
  for (int d = 0; d < dimension; ++d) square = square + velocity[d] * velocity[d];
  const expression::Expression speed(expression::Operation::sqrt, {square});
  std::vector<expression::Expression> entries;
  for (int d = 0; d < dimension; ++d) {
    for (int e = 0; e < dimension; ++e) {
      const expression::Expression streamwise =
          select(square, velocity[std::min(d, e)] * velocity[std::max(d, e)] / speed, 0.0);
      entries.push_back(diffusivity_entry(diffusivity, d, e) +
                        settings.at("capacity").scalar() *
                            ((d == e ? across * speed : 0.0) + (along - across) * streamwise));
    }
  }
  diffusivity = {diffusivity.place,
                 fmt::format("{} + {} {} {}", diffusivity.text, lengths.mapped().text,
                             settings.at("velocity").text, settings.at("capacity").text),
                 std::move(entries), dimension};
}

std::vector<LabelSettings> settings_by_label(const casefile::Case& input, const partition::DofMap& dofs,
                                             const Links& links) {
  std::vector<LabelSettings> labels = assign_patches(input, dofs);
  if (links.resolve) links.resolve(dofs, labels);
  for (LabelSettings& label : labels) add_dispersion(label.settings, dofs.mesh.dimension);
  return labels;
}

}  // namespace

Distribution scalar_distribution(const casefile::Case& input, const assembly::Resources& resources,
                                 bool solved) {
  const casefile::DiscretisationSettings& method = input.discretisation;
  Distribution distribution =
      method.discontinuous ? Distribution() : distribution_for(input, resources, solved);
  distribution.curves = method.follows_curves() ? Curves::followed : Curves::at_higher_order;
  if (!input.contacts.empty())
    distribution.cuts = [&input](const partition::Domain& domain) { return cuts_of(input, domain); };
  distribution.joins_bodies = input.has_joints() || !input.enclosures.empty();
  if (!method.follows_curves()) return distribution;
  distribution.remedy = "a lower order, a coarser mesh";
  distribution.cell_bytes = [&input](Shape shape) {
    return input.discretisation.discontinuous ? dg_cell_bytes(input, shape) : scalar_cell_bytes(shape, 2);
  };
  return distribution;
}

Problem::Problem(const casefile::Case& the_input, LoadedMesh& loaded,
                 const assembly::Resources& the_resources, Timings& the_timings, const Links& links)
    : JoinedMesh(the_input, loaded, the_resources.simd),
      input(the_input),
      resources(the_resources),
      timings(the_timings),
      labels(settings_by_label(input, geometry(), links)),
      flow(load_file_data(input, *this, labels, links.regions)),
      level(level_of(input, domain, labels, resources.simd)),
      terms(make_terms(input, domain.mesh, labels, level)),
      probes(locate_probes(input.output, domain.comm, geometry().mesh)) {
  for (const casefile::Enclosure& settings : input.enclosures)
    enclosures.emplace_back(settings, geometry(), labels, resources.simd);
  const auto is_live = [](const casefile::Setting& setting) {
    return std::ranges::any_of(setting.values, &expression::Expression::uses_live_field);
  };
  for (const casefile::Settings* settings : input.all_settings()) {
    for (const auto& [key, setting] : *settings) {
      is_coupled |= is_live(setting);
      is_carried |= key == "velocity" && is_live(setting);
    }
  }
}

Problem::Problem(const Problem& base, const casefile::Case& varied)
    : JoinedMesh(base, varied),
      input(varied),
      resources(base.resources),
      timings(base.timings),
      labels(settings_by_label(input, geometry(), {})),
      flow(load_file_data(input, *this, labels)),
      level(base.level),
      terms(make_terms(input, domain.mesh, labels, level)),
      probes(base.probes) {
  for (const Enclosure& enclosure : base.enclosures) enclosures.emplace_back(enclosure, labels);
}

bool Problem::loose_settings_change() const {
  return std::ranges::any_of(input.loose_settings(), [](const casefile::Settings* settings) {
    return std::ranges::any_of(*settings, [](const auto& entry) { return entry.second.scalar().changes(); });
  });
}

bool Problem::loose_settings_use(expression::Variable variable) const {
  return std::ranges::any_of(input.loose_settings(), [&](const casefile::Settings* settings) {
    return settings->begin()->second.scalar().uses(variable);
  });
}

Array<Point> Problem::flow_on(const partition::DofMap& dofs) const {
  if (!flow) return {};
  return dofs.mesh.order() == 1 ? flow->values
                                : fem::raise_field(domain.mesh, dofs.mesh, flow->values, flow->deviations);
}

}  // namespace weft::physics
