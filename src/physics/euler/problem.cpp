#include "physics/euler/problem.hpp"

#include <cmath>
#include <numbers>

#include "base/error.hpp"
#include "base/text.hpp"
#include "physics/meshing.hpp"

namespace weft {
namespace {

Domain& of_simplices(const Case& given, Domain& domain) {
  for (const Block<Index>& block : domain.mesh.cells()) {
    if (!is_simplex(block.shape) && domain.comm.any(block.size() > 0)) {
      throw InputError("{}: {} has {}, and Euler flow takes only triangles or tetrahedra.", given.mesh.place,
                       domain.mesh.name, info(block.shape).plural);
    }
  }
  return domain;
}

/// The unit vector at an angle to x, towards the lift axis.
Point turned_from_x(const FlowSettings& settings, int dimension, double degrees) {
  const int axis = settings.lift_axis.value_or(dimension - 1);
  if (axis >= dimension) throw InputError("{} cannot be \"z\" in a 2D mesh.", settings.lift_axis_place);
  Point direction{std::cos(degrees * std::numbers::pi / 180), 0, 0};
  direction[axis] = std::sin(degrees * std::numbers::pi / 180);
  return direction;
}

std::vector<FlowBoundary> boundary_kinds(const Case& given, const Mesh& mesh,
                                         const std::vector<LabelSettings>& labels) {
  std::vector<FlowBoundary> kinds(labels.size(), FlowBoundary::wall);
  std::vector<std::string> untyped;
  bool open = false;
  for (Index label = 0; label < count_of(labels); ++label) {
    const auto& [groups, outer] = mesh.labels[label];
    if (labels[label].boundaries.empty()) {
      const std::string title = groups.empty() ? "the faces in no group" : mesh.groups[groups[0]].title();
      if (outer && std::ranges::count(untyped, title) == 0) untyped.push_back(title);
      continue;
    }
    const Patch& patch = given.boundaries[labels[label].boundaries[0]];
    if (!outer) {
      throw InputError("{}: \"{}\" has faces with fluid on both sides. Cut the body out of the mesh.",
                       patch.place, patch.name);
    }
    const std::string& type = patch.settings.at("type").text;
    kinds[label] = type == "wall"       ? FlowBoundary::wall
                   : type == "symmetry" ? FlowBoundary::symmetry
                                        : FlowBoundary::farfield;
    open |= kinds[label] == FlowBoundary::farfield;
  }
  if (!untyped.empty()) {
    throw InputError(
        "{}: every outer face needs a type, and there is none for: {}. Give each a [boundary.NAME], or add "
        "[boundary.\"*\"].",
        given.file.string(), listed(untyped));
  }
  if (!open)
    throw InputError("{}: no boundary has type = \"farfield\", so nothing drives the flow.",
                     given.file.string());
  return kinds;
}

}  // namespace

FlowProblem::FlowProblem(const Case& the_case, Domain& the_domain, const Resources& resources)
    : given(the_case),
      settings(given.flow),
      domain(of_simplices(given, the_domain)),
      labels(assign_patches(given, the_domain, resources.simd)),
      drag_direction(turned_from_x(settings, domain.mesh.dimension, settings.angle_of_attack)),
      lift_direction(turned_from_x(settings, domain.mesh.dimension, settings.angle_of_attack + 90)),
      model{
          settings.beta, {1, drag_direction[0], drag_direction[1], drag_direction[2]}, settings.second_order},
      dual(domain, boundary_kinds(given, domain.mesh, labels),
           settings.unit_weights ? GradientWeights::unit : GradientWeights::inverse_distance),
      probes(locate_probes(given.output, domain.comm, domain.mesh)),
      residual(dual, model, resources) {}

}  // namespace weft
