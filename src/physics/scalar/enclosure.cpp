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
#include "physics/scalar/diagnosis.hpp"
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
  const bool may_cross = dofs.mesh.order() > 1 && views_.to_backs > 0.005 * area;
  const std::string crossing = fmt::format(
      "{:.2g}% of its rays meet the backs of faces. Those are taken as flat, so curved walls that are close "
      "may cross. Refine them.",
      100 * views_.to_backs / area);
  if (may_cross && !settings.open && open > largest_leak)
    throw InputError("{} leaks, and {}", settings.place, crossing);
  if (may_cross) warn("coarse_enclosure", "{}: {}", settings.place, crossing);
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
      runs_.push_back({side.shape, side.label, labels_[side.label].settings.contains("value")});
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
  const auto gather = [&](mesh::Role role) {
    const auto is_wanted = [&](Index label) { return !members_[label] && mesh.labels[label].role == role; };
    std::vector<GlobalIndex> numbers;
    std::vector<mesh::Polygon> polygons;
    for (const mesh::CellSide& side : mesh::outer_faces(mesh, is_wanted)) {
      const mesh::Polygon polygon = facing_out(mesh, side);
      if (!mesh.owns(side.nodes(mesh)) || !box.meets(mesh::bounds_of(polygon.rim()))) continue;
      numbers.push_back(side.number(mesh));
      polygons.push_back(polygon);
    }
    numbers = dofs_.comm.all_gather(numbers);
    polygons = dofs_.comm.all_gather(polygons);
    Array<std::uint64_t> keys(numbers.begin(), numbers.end());
    return permuted(Array<mesh::Polygon>(polygons.begin(), polygons.end()), sort_keys(keys));
  };
  const Array<mesh::Polygon> obstacles = gather(mesh::Role::wall);
  return {dofs_.comm, faces, obstacles, gather(mesh::Role::joined), mesh.axisymmetric};
}

// The setting "radiation" is what a face would gain from the surroundings alone.
Enclosure::Samples Enclosure::sample(const Run& run, const assembly::State& state) const {
  const mesh::Mesh& mesh = dofs_.mesh;
  const Rule& rule = rule_of(run.shape, mesh.order());
  const casefile::Settings& settings = labels_[run.label].settings;
  Array<double> u = tabulated(count_of(run.points), [&](Index i) {
    double sum = 0;
    for (int r = 0; const Index node : mesh.blocks[run.shape][run.facets[i / rule.size]])
      sum += rule.basis[i % rule.size].value[r++] * state.u[node];
    return sum;
  });
  const auto values_of = [&](const char* key) {
    return expression::evaluate(settings.at(key).scalar(), run.points, state.time, simd_, u);
  };
  Array<double> absorbing = values_of("emissivity");
  Array<double> emitted = values_of("radiation");
  for (Index i = 0; i < count_of(u); ++i) {
    if (!(absorbing[i] >= 0 && absorbing[i] <= 1) && run.is_fixed)
      check_settings(settings, run.points[i], u[i], {}, state.time, mesh.dimension);
    absorbing[i] = run.weights[i] * (absorbing[i] + 1e-100);
    emitted[i] *= -run.weights[i];
  }
  return {std::move(u), std::move(absorbing), std::move(emitted)};
}

template <class Take>
void Enclosure::for_each_point(const std::vector<Samples>& samples, Take&& take) const {
  for (auto own = samples.begin(); const Run& run : runs_) {
    const Index points = count_of(run.points) / count_of(run.facets);
    for (Index i = 0; i < count_of(run.points); ++i)
      take(run, *own, i, run.faces[i / points], dofs_.mesh.blocks[run.shape][run.facets[i / points]]);
    ++own;
  }
}

Enclosure::Exchange Enclosure::exchange(const assembly::State& state, std::vector<double>& memory) const {
  const std::size_t count = areas_.size();
  Exchange all{{}, std::vector(count, 0.0), std::vector(count, 0.0), {}};
  for (const Run& run : runs_) all.samples.push_back(sample(run, state));
  for_each_point(all.samples, [&](const Run& /*run*/, const Samples& own, Index i, Index face, auto nodes) {
    if (!dofs_.mesh.owns(nodes)) return;
    all.absorbing[face] += own.absorbing[i];
    all.emitted[face] += own.emitted[i];
  });
  for (std::vector<double>* sums : {&all.absorbing, &all.emitted}) dofs_.comm.reduce(*sums, MPI_SUM);
  all.losses = radiation::net_losses(
      views_, areas_, tabulated(count, [&](std::size_t i) { return all.absorbing[i] / areas_[i]; }),
      tabulated(count, [&](std::size_t i) { return all.emitted[i] / all.absorbing[i]; }), memory);
  return all;
}

// The network says what a face really loses, and the rest of what it emits comes back to it as it absorbs.
Enclosure::Gains Enclosure::irradiate(const assembly::State& state, std::vector<double>& memory,
                                      std::span<double> load) const {
  const Exchange all = exchange(state, memory);
  Gains gains{std::vector(labels_.size(), 0.0), std::vector(labels_.size(), 0.0)};
  for_each_point(all.samples, [&](const Run& run, const Samples& own, Index i, Index face, auto nodes) {
    const double share = own.absorbing[i] / all.absorbing[face];
    const double gain = run.is_fixed ? 0 : share * (all.emitted[face] - all.losses[face]);
    if (dofs_.mesh.owns(nodes)) {
      gains.added[run.label] += gain;
      gains.net[run.label] -= share * all.losses[face];
    }
    const Rule& rule = rule_of(run.shape, dofs_.mesh.order());
    for (std::size_t r = 0; r < nodes.size(); ++r) {
      if (nodes[r] < count_of(load)) load[nodes[r]] += gain * rule.basis[i % rule.size].value[r];
    }
  });
  for (std::size_t face = 0; face < areas_.size(); ++face) {
    gains.gross += std::abs(all.losses[face]);
    gains.emitted += std::abs(all.emitted[face]);
  }
  return gains;
}

Enclosure::Dissipation Enclosure::dissipation(const assembly::State& state) const {
  std::vector<double> radiosities;
  const Exchange all = exchange(state, radiosities);
  std::vector<double> means(areas_.size(), 0.0);
  Dissipation sums;
  for_each_point(all.samples, [&](const Run& run, const Samples& own, Index i, Index face, auto nodes) {
    if (!dofs_.mesh.owns(nodes)) return;
    const double share = own.absorbing[i] / all.absorbing[face];
    means[face] += share * own.u[i];
    if (!run.is_fixed)
      sums.in_narrow_gaps +=
          views_.narrowness[face] * (own.emitted[i] - share * all.emitted[face]) * own.u[i];
  });
  dofs_.comm.reduce(means, MPI_SUM);
  sums.in_narrow_gaps = dofs_.comm.sum(sums.in_narrow_gaps);
  const double level = std::reduce(means.begin(), means.end()) / count_of(means);
  for (std::size_t face = 0; face < means.size(); ++face)
    sums.between_faces += all.losses[face] * (means[face] - level);
  return sums;
}

}  // namespace weft::physics
