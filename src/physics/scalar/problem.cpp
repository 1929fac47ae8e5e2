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

/// From the peak resident memory of `weft run` on boxes of some 300,000 nodes. A pyramid counts as two
/// tetrahedra.
double quadratic_cell_bytes(Shape shape) {
  return std::array{0, 1600, 3600, 1800, 7300, 16000, 3600}[static_cast<int>(shape)];
}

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
    return input.discretisation.discontinuous ? dg_cell_bytes(input, shape) : quadratic_cell_bytes(shape);
  };
  return distribution;
}

Problem::Problem(const casefile::Case& the_input, LoadedMesh& loaded,
                 const assembly::Resources& the_resources, Timings& the_timings)
    : JoinedMesh(the_input, loaded, the_resources.simd),
      input(the_input),
      resources(the_resources),
      timings(the_timings),
      labels(assign_patches(input, geometry())),
      flow(load_file_data(input, *this, labels)),
      level(level_of(input, domain, labels, resources.simd)),
      terms(make_terms(input, domain.mesh, labels, level)),
      probes(locate_probes(input.output, domain.comm, geometry().mesh)) {
  for (const casefile::Enclosure& settings : input.enclosures)
    enclosures.emplace_back(settings, geometry(), labels, resources.simd);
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
