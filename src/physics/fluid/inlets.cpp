#include "physics/fluid/inlets.hpp"

#include "base/parallel.hpp"
#include "base/text.hpp"
#include "base/warnings.hpp"
#include "physics/fluid/developed_profile.hpp"
#include "physics/vector/surfaces.hpp"
#include "solve/algebra.hpp"

namespace weft::physics {

bool wall_moves(const LabelSettings& wall) {
  return wall.settings.contains("velocity") &&
         !std::ranges::all_of(wall.settings.at("velocity").values,
                              [](const expression::Expression& component) { return component.is(0); });
}

std::vector<Opening> openings_of(const casefile::Case& input, const mesh::Mesh& mesh,
                                 const std::vector<LabelSettings>& labels) {
  const std::map<std::string, Opening> types{{"wall", Opening::wall},
                                             {"inlet", Opening::inlet},
                                             {"outlet", Opening::outlet},
                                             {"symmetry", Opening::symmetry}};
  std::vector<Opening> openings;
  for (const auto& [settings, boundaries] : labels) {
    const mesh::Label& label = mesh.labels[openings.size()];
    if (!boundaries.empty() && !label.outer) {
      throw InputError(
          "{} has fluid on both sides of some faces. Leave it out or, for a baffle, give it a thickness.",
          input.boundaries[boundaries.back()].place);
    }
    openings.push_back(!label.is_wall()     ? Opening::none
                       : boundaries.empty() ? Opening::wall
                                            : types.at(settings.at("type").text));
    if (openings.back() == Opening::inlet && settings.contains("pressure"))
      openings.back() = Opening::pressure_inlet;
  }
  return openings;
}

Inlets::Inlets(const casefile::Case& input, const partition::DofMap& dofs,
               const std::vector<LabelSettings>& labels, const HeldComponents& held, Simd simd)
    : dofs_(dofs), simd_(simd) {
  for (int i = 0; i < count_of(input.boundaries); ++i) {
    const casefile::Patch& patch = input.boundaries[i];
    if (patch.settings.at("type").text != "inlet" || patch.settings.contains("pressure")) continue;
    Inlet& inlet = inlets_.emplace_back(Inlet{&patch, std::vector<bool>(labels.size())});
    for (std::size_t label = 0; label < labels.size(); ++label)
      inlet.has_label[label] = std::ranges::count(labels[label].boundaries, i) > 0;
    inlet.sides = own_surface(dofs.mesh, [&](Index label) { return inlet.has_label[label]; });
    held.of(1).for_each_owned([&](Index label, Index node) {
      if (inlet.has_label[label]) inlet.nodes.push_back(node);
    });
    if (!dofs.comm.any(!inlet.nodes.empty()))
      throw InputError(
          "{} has all its nodes on walls, so nothing can enter. Refine the mesh there, or set "
          "discretization.order = 2.",
          patch.place);
    if (patch.settings.contains("flow_rate"))
      inlet.profile = developed_profile(dofs, labels, inlet.has_label, inlet.nodes, patch.place);
  }
}

std::optional<double> Inlets::wanted_rate(const Inlet& inlet, double time) const {
  const casefile::Settings& settings = inlet.patch->settings;
  if (settings.contains("flow_rate"))
    return settings.at("flow_rate").scalar().substituted(expression::Variable::t, time).node().constant;
  std::vector<expression::Expression> velocity = settings.at("velocity").values;
  velocity.resize(3);
  std::array<double, 2> sums{};  // the inflow, and the speed
  fem::sample_sides({dofs_.mesh, filled(dofs_.mesh.points.size(), 0.0), time, simd_}, inlet.sides,
                    {3, std::vector(dofs_.mesh.labels.size(), velocity)}, [&](const fem::SideSample& sample) {
                      const Point own{sample.values[0], sample.values[1], sample.values[2]};
                      sums = {sums[0] - dot(own, sample.area), sums[1] + length(own) * length(sample.area)};
                    });
  dofs_.comm.reduce(sums, MPI_SUM);
  return std::abs(sums[0]) > 0.3 * sums[1] ? std::optional(sums[0]) : std::nullopt;
}

double Inlets::rate_of(const Inlet& inlet, std::span<const double> u) const {
  Array<double> terms;
  for_each_surface_point(dofs_.mesh, inlet.sides, [&](const fem::SideSample& sample) {
    terms.push_back(-dot(vector_at(dofs_.mesh, sample, u, dofs_.mesh.dimension + 1), sample.area));
  });
  return reproducible_sum(dofs_.comm, terms);
}

// Where two inlets meet, the later has the nodes, and so it comes first.
void Inlets::apply(double time, std::span<double> u) const {
  const std::size_t size = dofs_.mesh.dimension + 1;
  for (const Inlet& inlet : std::views::reverse(inlets_)) {
    const std::optional<double> wanted = wanted_rate(inlet, time);
    if (!wanted) continue;
    Array<double> shape = filled(u.size(), 0.0);
    for (std::size_t i = 0; i < inlet.nodes.size(); ++i) {
      for (std::size_t d = 0, first = inlet.nodes[i] * size; d + 1 < size; ++d)
        shape[first + d] = inlet.profile.empty() ? u[first + d] : inlet.profile[i][d];
    }
    dofs_.halo.start(shape, size).wait();
    const double of_rim = rate_of(inlet, u);
    if (inlet.patch->settings.contains("flow_rate") && inlets_.size() == 1 &&
        std::abs(of_rim) > 1e-6 * std::abs(*wanted))
      warn("inlet_profile",
           "{} has the developed profile of walls at rest, but a wall moves through it. Give its velocity.",
           inlet.patch->place);
    const double factor = (*wanted - of_rim) / rate_of(inlet, shape);
    if (!std::isfinite(factor))
      throw InputError("{} has no node at which its flow could enter. Refine the mesh there.",
                       inlet.patch->place);
    solve::add_scaled(u, factor, shape);
  }
}

}  // namespace weft::physics
