#include "physics/euler/problem.hpp"

#include <cmath>
#include <numbers>

#include "base/error.hpp"
#include "base/text.hpp"
#include "physics/euler/thin_walls.hpp"
#include "physics/probes.hpp"

namespace weft::physics {
namespace {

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
    const std::string& type = patch.settings.at("type").text;
    if (!outer) {
      throw InputError("{}: \"{}\" has faces with fluid on both sides, which only a wall may have.",
                       patch.place, patch.name);
    }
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

flow::GradientWeights gradient_weights(const casefile::FlowSettings& settings) {
  return settings.unit_weights ? flow::GradientWeights::unit : flow::GradientWeights::inverse_distance;
}

}  // namespace

FlowProblem::FlowProblem(const casefile::Case& the_input, LoadedMesh& loaded,
                         const assembly::Resources& resources)
    : input(the_input),
      settings(input.flow),
      domain(loaded.domain),
      has_thin_walls(finish_thin_walls(input, loaded)),
      labels(assign_patches(input, loaded.domain, resources.simd)),
      kinds(boundary_kinds(input, domain.mesh, labels)),
      drag_direction(turned_from_x(settings, domain.mesh.dimension, settings.angle_of_attack)),
      lift_direction(turned_from_x(settings, domain.mesh.dimension, settings.angle_of_attack + 90)),
      moment_centre(
          settings.moment_centre_place.empty()
              ? Point{}
              : point_of(settings.moment_centre, domain.mesh, settings.moment_centre_place, "the point")),
      model{
          settings.beta, {1, drag_direction[0], drag_direction[1], drag_direction[2]}, settings.second_order},
      dual(domain, kinds, gradient_weights(settings),
           has_thin_walls ? flow::FlowScheme::stabilised : flow::scheme_for(domain, kinds)),
      probes(locate_probes(input.output, domain.comm, domain.mesh)),
      residual(dual, model, resources) {}

FlowProblem::FlowProblem(const FlowProblem& plain, const assembly::Resources& resources)
    : input(plain.input),
      settings(plain.settings),
      domain(plain.domain),
      has_thin_walls(plain.has_thin_walls),
      labels(plain.labels),
      kinds(plain.kinds),
      drag_direction(plain.drag_direction),
      lift_direction(plain.lift_direction),
      moment_centre(plain.moment_centre),
      model(plain.model),
      dual(domain, kinds, gradient_weights(settings), flow::FlowScheme::stabilised),
      probes(plain.probes),
      residual(dual, model, resources) {}

}  // namespace weft::physics
