#include "physics/scalar/enclosure.hpp"

#include <algorithm>
#include <numeric>

#include "base/error.hpp"
#include "base/log.hpp"
#include "base/memory.hpp"
#include "base/text.hpp"
#include "base/warnings.hpp"
#include "expression/evaluator.hpp"
#include "mesh/cell.hpp"
#include "radiation/radiosity.hpp"

namespace weft::physics {
namespace {

constexpr GlobalIndex most_radiating_faces = 1'000'000;
/// Of the area of a closed enclosure: what may get out through the seams of its mesh.
constexpr double largest_leak = 1e-3;

/// With its normal out of the body.
mesh::Polygon facing_out(const mesh::Mesh& mesh, const mesh::CellSide& side) {
  mesh::Polygon polygon = mesh::polygon_of(mesh, side);
  if (dot(polygon.area(), side.area) < 0)
    std::reverse(polygon.corners.begin(), polygon.corners.begin() + corners_of(side.shape));
  return polygon;
}

std::vector<bool> members_of(const casefile::Enclosure& settings, const partition::DofMap& dofs,
                             const std::vector<LabelSettings>& labels) {
  const mesh::Mesh& mesh = dofs.mesh;
  std::vector<bool> members(labels.size());
  for (std::size_t label = 0; label < labels.size(); ++label) {
    const bool is_listed = std::ranges::find_first_of(labels[label].boundaries, settings.boundaries) !=
                           labels[label].boundaries.end();
    members[label] = is_listed && mesh.labels[label].role != mesh::Role::axis;
    if (is_listed && !mesh.labels[label].outer) {
      throw InputError(
          "{} has faces inside the mesh, but radiation crosses only what is not meshed. Leave the cavity's "
          "cells out.",
          settings.place);
    }
  }
  GlobalIndex faces = 0;
  for (const mesh::Block<Index>& block : mesh.facets()) {
    for (Index facet = 0; facet < block.size(); ++facet)
      faces += members[block.labels[facet]] && mesh.owns(block[facet]) ? 1 : 0;
  }
  faces = dofs.comm.sum(faces);
  if (faces == 0) throw InputError("{} has no faces. Name boundaries that are exposed.", settings.place);
  const double needed_mb = radiation::ViewFactors::memory_mb(static_cast<double>(faces));
  if (faces > most_radiating_faces || needed_mb > usable_memory_mb(dofs.comm)) {
    throw InputError(
        "{} has {}, whose view factors need {:.1f} GB. The limit is {}, or this job's memory. Use a coarser "
        "mesh there.",
        settings.place, counted(faces, "face"), needed_mb / 1024, counted(most_radiating_faces, "face"));
  }
  return members;
}

}  // namespace

Enclosure::Enclosure(const casefile::Enclosure& settings, const partition::DofMap& dofs,
                     const std::vector<LabelSettings>& labels, Simd simd)
    : dofs_(dofs),
      labels_(labels),
      simd_(simd),
      members_(members_of(settings, dofs, labels)),
      views_(view_factors(gather_faces())) {
  const double area = std::reduce(areas_.begin(), areas_.end());
  const double open = std::reduce(views_.to_outside.begin(), views_.to_outside.end()) / area;
  const double blocked = views_.to_obstacles / area;
  if (!settings.open && open > largest_leak) {
    throw InputError(
        "{} is not closed: {:.2g}% of its radiation {}. Add the missing boundaries, or give it the ambient "
        "that its openings see.",
        settings.place, 100 * open, blocked > open / 2 ? "meets faces that are not in it" : "gets out");
  }
  if (!settings.open) std::ranges::fill(views_.to_outside, 0.0);
  if (settings.open && blocked > 0.01) {
    warn("partial_enclosure",
         "{}: {:.2g}% of its radiation meets faces that are not in it, which count as black and at its "
         "ambient. Give them an "
         "emissivity, and add them.",
         settings.place, 100 * blocked);
  }
}

std::vector<radiation::Face> Enclosure::gather_faces() {
  const mesh::Mesh& mesh = dofs_.mesh;
  struct Numbered {
    GlobalIndex number;
    radiation::Face face;
  };
  std::vector<Numbered> all;
  for (const mesh::CellSide& side : mesh::outer_faces(mesh, [&](Index label) { return members_[label]; })) {
    if (runs_.empty() || runs_.back().shape != side.shape || runs_.back().label != side.label)
      runs_.push_back({side.shape, side.label});
    Run& run = runs_.back();
    run.facets.push_back(side.facet);
    double area = 0;
    with_element(side.shape, mesh.order(), [&]<class E>(E /*element*/) {
      if constexpr (E::axes < 3) {
        const mesh::Cell<E> facet(mesh, side.facet);
        for (int q = 0; q < E::points; ++q) {
          run.points.push_back(facet.position(E::rule().basis[q]));
          area += run.weights.emplace_back(E::rule().weight[q] * facet.stretch(E::rule().basis[q]));
        }
      }
    });
    if (mesh.owns(side.nodes(mesh)))
      all.push_back({side.number(mesh), {facing_out(mesh, side), area, side.label}});
  }
  all = dofs_.comm.all_gather(all);
  std::ranges::sort(all, {}, &Numbered::number);
  for (Run& run : runs_) {
    for (const Index facet : run.facets)
      run.faces.push_back(static_cast<Index>(
          std::ranges::lower_bound(all, mesh.blocks[run.shape].numbers[facet], {}, &Numbered::number) -
          all.begin()));
  }
  std::vector<radiation::Face> faces(all.size());
  std::ranges::transform(all, faces.begin(), &Numbered::face);
  for (const radiation::Face& face : faces) areas_.push_back(face.area);
  return faces;
}

// Only the walls within the box round the faces can come between two of them.
radiation::ViewFactors Enclosure::view_factors(std::span<const radiation::Face> faces) const {
  const mesh::Mesh& mesh = dofs_.mesh;
  mesh::Bounds box = mesh::bounds_of({});
  for (const radiation::Face& face : faces) {
    for (const Point& corner : face.polygon.rim()) box.include(corner);
  }
  if (mesh.axisymmetric) box.low[0] = 0;
  std::vector<GlobalIndex> numbers;
  std::vector<mesh::Polygon> obstacles;
  for (const mesh::CellSide& side : mesh::outer_faces(
           mesh, [&](Index label) { return !members_[label] && mesh.labels[label].is_wall(); })) {
    const mesh::Polygon polygon = facing_out(mesh, side);
    if (!mesh.owns(side.nodes(mesh)) || !box.meets(mesh::bounds_of(polygon.rim()))) continue;
    numbers.push_back(side.number(mesh));
    obstacles.push_back(polygon);
  }
  numbers = dofs_.comm.all_gather(numbers);
  obstacles = dofs_.comm.all_gather(obstacles);
  Array<std::uint64_t> keys(numbers.begin(), numbers.end());
  return {dofs_.comm, faces,
          permuted(Array<mesh::Polygon>(obstacles.begin(), obstacles.end()), sort_keys(keys)),
          mesh.axisymmetric};
}

// The setting "radiation" is what a face would gain from the surroundings alone. The network says what it
// really loses, and the difference is spread over the face as it absorbs.
std::vector<double> Enclosure::irradiate(const assembly::State& state, std::vector<double>& memory,
                                         std::span<double> load) const {
  const mesh::Mesh& mesh = dofs_.mesh;
  const std::size_t count = areas_.size();
  std::vector<Array<double>> absorbing;      // at each point of each run, with its weight
  std::vector<double> sums(2 * count, 0.0);  // of that for each face, and then of its emission
  for (const Run& run : runs_) {
    const Rule& rule = rule_of(run.shape, mesh.order());
    const mesh::Block<Index>& block = mesh.blocks[run.shape];
    const Array<double> u = tabulated(count_of(run.points), [&](Index i) {
      double sum = 0;
      for (int r = 0; const Index node : block[run.facets[i / rule.size]])
        sum += rule.basis[i % rule.size].value[r++] * state.u[node];
      return sum;
    });
    const auto values_of = [&](const char* key) {
      return expression::evaluate(labels_[run.label].settings.at(key).scalar(), run.points, state.time, simd_,
                                  u);
    };
    const Array<double> gains = values_of("radiation");
    Array<double>& own = absorbing.emplace_back(values_of("emissivity"));
    for (Index i = 0; i < count_of(own); ++i) {
      own[i] = run.weights[i] * (own[i] + 1e-100);
      if (!mesh.owns(block[run.facets[i / rule.size]])) continue;
      sums[run.faces[i / rule.size]] += own[i];
      sums[count + run.faces[i / rule.size]] -= run.weights[i] * gains[i];
    }
  }
  dofs_.comm.reduce(sums, MPI_SUM);
  const std::vector<double> losses = radiation::net_losses(
      views_, areas_, tabulated(count, [&](std::size_t i) { return sums[i] / areas_[i]; }),
      tabulated(count, [&](std::size_t i) { return sums[count + i] / sums[i]; }), memory);

  std::vector<double> totals(labels_.size(), 0.0);
  for (auto own = absorbing.begin(); const Run& run : runs_) {
    const Rule& rule = rule_of(run.shape, mesh.order());
    for (Index i = 0; i < count_of(*own); ++i) {
      const Index face = run.faces[i / rule.size];
      const std::span<const Index> nodes = mesh.blocks[run.shape][run.facets[i / rule.size]];
      const double gain = (*own)[i] / sums[face] * (sums[count + face] - losses[face]);
      if (mesh.owns(nodes)) totals[run.label] += gain;
      for (std::size_t r = 0; r < nodes.size(); ++r) {
        if (nodes[r] < count_of(load)) load[nodes[r]] += gain * rule.basis[i % rule.size].value[r];
      }
    }
    ++own;
  }
  return totals;
}

}  // namespace weft::physics
