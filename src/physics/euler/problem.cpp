#include "physics/euler/problem.hpp"

#include <cmath>
#include <numbers>

#include "base/error.hpp"
#include "base/text.hpp"
#include "physics/meshing.hpp"
#include "physics/probes.hpp"

namespace weft::physics {
namespace {

partition::Domain& of_simplices(const casefile::Case& input, partition::Domain& domain) {
  for (const mesh::Block<Index>& block : domain.mesh.cells()) {
    if (!is_simplex(block.shape) && domain.comm.any(block.size() > 0)) {
      throw InputError("{}: {} has {}, and Euler flow takes only triangles or tetrahedra.", input.mesh.place,
                       domain.mesh.name, info(block.shape).plural);
    }
  }
  return domain;
}

/// The unit vector at an angle to x, towards the lift axis.
Point turned_from_x(const casefile::FlowSettings& settings, int dimension, double degrees) {
  const int axis = settings.lift_axis.value_or(dimension - 1);
  if (axis >= dimension) throw InputError("{} cannot be \"z\" in a 2D mesh.", settings.lift_axis_place);
  Point direction{std::cos(degrees * std::numbers::pi / 180), 0, 0};
  direction[axis] = std::sin(degrees * std::numbers::pi / 180);
  return direction;
}

std::vector<flow::FlowBoundary> boundary_kinds(const casefile::Case& input, const mesh::Mesh& mesh,
                                               const std::vector<LabelSettings>& labels) {
  std::vector<flow::FlowBoundary> kinds(labels.size(), flow::FlowBoundary::wall);
  std::vector<std::string> untyped;
  bool open = false;
  for (Index label = 0; label < count_of(labels); ++label) {
    const auto& [groups, outer, role] = mesh.labels[label];
    if (labels[label].boundaries.empty()) {
      const std::string title = groups.empty() ? "the faces in no group" : mesh.groups[groups[0]].title();
      if (outer && std::ranges::count(untyped, title) == 0) untyped.push_back(title);
      continue;
    }
    const casefile::Patch& patch = input.boundaries[labels[label].boundaries[0]];
    if (!outer) {
      throw InputError("{}: \"{}\" has faces with fluid on both sides. Cut the body out of the mesh.",
                       patch.place, patch.name);
    }
    const std::string& type = patch.settings.at("type").text;
    kinds[label] = type == "wall"       ? flow::FlowBoundary::wall
                   : type == "symmetry" ? flow::FlowBoundary::symmetry
                                        : flow::FlowBoundary::farfield;
    open |= kinds[label] == flow::FlowBoundary::farfield;
  }
  if (!untyped.empty()) {
    throw InputError(
        "{}: every outer face needs a type, and there is none for: {}. Give each a [boundary.NAME], or add "
        "[boundary.\"*\"].",
        input.file.string(), listed(untyped));
  }
  if (!open)
    throw InputError("{}: no boundary has type = \"farfield\", so nothing drives the flow.",
                     input.file.string());
  return kinds;
}

}  // namespace

FlowProblem::FlowProblem(const casefile::Case& the_input, partition::Domain& the_domain,
                         const assembly::Resources& resources)
    : input(the_input),
      settings(input.flow),
      domain(of_simplices(input, the_domain)),
      labels(assign_patches(input, the_domain, resources.simd)),
      drag_direction(turned_from_x(settings, domain.mesh.dimension, settings.angle_of_attack)),
      lift_direction(turned_from_x(settings, domain.mesh.dimension, settings.angle_of_attack + 90)),
      model{
          settings.beta, {1, drag_direction[0], drag_direction[1], drag_direction[2]}, settings.second_order},
      dual(domain, boundary_kinds(input, domain.mesh, labels),
           settings.unit_weights ? flow::GradientWeights::unit : flow::GradientWeights::inverse_distance),
      probes(locate_probes(input.output, domain.comm, domain.mesh)),
      residual(dual, model, resources) {}

}  // namespace weft::physics
