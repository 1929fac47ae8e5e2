#include "physics/fluid/developed_profile.hpp"

#include "base/parallel.hpp"
#include "mesh/curvature.hpp"
#include "mesh/mapping.hpp"
#include "solve/conjugate_directions.hpp"

namespace weft::physics {

fem::Formulas viscosities_of(const std::vector<LabelSettings>& labels) {
  fem::Formulas formulas;
  for (const LabelSettings& label : labels)
    formulas.of_label.push_back(
        {label.settings.contains("viscosity") ? label.settings.at("viscosity").scalar() : 1.0});
  return formulas;
}

bool any_changes(const fem::Formulas& formulas) {
  return std::ranges::any_of(formulas.of_label, [](const std::vector<expression::Expression>& own) {
    return std::ranges::any_of(own, &expression::Expression::changes);
  });
}

// It solves -div(viscosity grad w) = 1 within the faces. A viscosity that is not valid is refused later.
Array<Point> developed_profile(const partition::DofMap& dofs, const std::vector<LabelSettings>& labels,
                               const std::vector<bool>& has_label, std::span<const Index> free_nodes,
                               const std::string& place) {
  const mesh::Mesh& mesh = dofs.mesh;
  Array<std::uint8_t> is_free = filled<std::uint8_t>(mesh.points.size(), 0);
  for (const Index node : free_nodes) is_free[node] = 1;
  dofs.halo.update(is_free);

  std::map<std::pair<Index, Index>, double> stiffness;
  Array<double> load = filled(mesh.owned, 0.0);
  Array<Point> inward = filled(mesh.owned, Point{});
  bool has_rim = false;
  const auto is_own = [&](Index label) { return has_label[label] && mesh.labels[label].is_wall(); };
  fem::Formulas viscosities = viscosities_of(labels);
  if (any_changes(viscosities)) viscosities.of_label.assign(labels.size(), {1.0});
  fem::sample_sides(
      {mesh, filled(mesh.points.size(), 0.0), 0, Simd::baseline}, mesh::outer_faces(mesh, is_own),
      viscosities, [&](const fem::SideSample& sample) {
        const double viscosity = std::isnormal(sample.values[0]) ? std::abs(sample.values[0]) : 1;
        const std::span<const Index> nodes = sample.side.cell_nodes(mesh);
        mesh::NodePoints points;
        std::ranges::transform(nodes, points.begin(), [&](Index node) { return mesh.points[node]; });
        const mesh::CellMap map(sample.side.cell_shape, std::span(points).first(nodes.size()), sample.basis);
        const double area = length(sample.area);
        const auto along_face = [&](int r) {
          const Point gradient = map.gradient(sample.basis, r);
          return gradient - dot(gradient, sample.area) / (area * area) * sample.area;
        };
        for (int r = 0; r < count_of(nodes); ++r) {
          if (std::ranges::count(sample.side.nodes(mesh), nodes[r]) == 0) continue;
          has_rim |= is_free[nodes[r]] == 0;
          if (is_free[nodes[r]] == 0 || nodes[r] >= mesh.owned) continue;
          load[nodes[r]] += sample.basis.value[r] * area;
          inward[nodes[r]] = inward[nodes[r]] - std::abs(sample.basis.value[r]) * sample.area;
          for (int s = 0; s < count_of(nodes); ++s) {
            if (is_free[nodes[s]] != 0)
              stiffness[{nodes[r], nodes[s]}] += area * viscosity * dot(along_face(r), along_face(s));
          }
        }
      });
  const std::vector<std::pair<std::pair<Index, Index>, double>> entries(stiffness.begin(), stiffness.end());
  const auto product = [&](std::span<const double> w) {
    Array<double> result = filled(mesh.owned, 0.0);
    for (const auto& [at, value] : entries) result[at.first] += value * w[at.second];
    return result;
  };
  const auto jacobi = [&](std::span<const double> residual) {
    Array<double> result = filled(mesh.points.size(), 0.0);
    for (const Index node : free_nodes) result[node] = residual[node] / stiffness.at({node, node});
    dofs.halo.update(result);
    return result;
  };
  const solve::DirectionOutcome speeds =
      dofs.comm.any(has_rim)
          ? solve::solve_by_directions(dofs.comm, product, jacobi, std::move(load), {1e-11, 100'000, true})
          : solve::DirectionOutcome{filled(mesh.owned, 1.0), 0, true};
  if (!speeds.converged)
    throw RunError("{}: the developed profile did not converge. Give a velocity.", place);
  return tabulated(free_nodes.size(), [&](std::size_t i) {
    return speeds.solution[free_nodes[i]] / length(inward[free_nodes[i]]) * inward[free_nodes[i]];
  });
}

}  // namespace weft::physics
