#include "physics/adapt/richer_space.hpp"

#include "kernels/jacobian.hpp"
#include "physics/probes.hpp"
#include "physics/scalar/range.hpp"
#include "solve/algebra.hpp"

namespace weft::physics {
namespace {

Lists<Index> parents_of_nodes(const mesh::Mesh& linear, const mesh::Mesh& quadratic) {
  std::vector<std::pair<const Index*, CornerSet>> places(quadratic.points.size());
  for (const mesh::Block<Index>& block : linear.cells()) {
    const NodeOrder& order = quadratic_nodes(block.shape);
    for (Index cell = 0; cell < block.size(); ++cell) {
      for (int k = 0; const Index node : quadratic.blocks[block.shape][cell])
        places[node] = {block[cell].data(), order.parents[k++]};
    }
  }
  Lists<Index> parents;
  for (Index node = 0; node < quadratic.owned; ++node, parents.close()) {
    for (unsigned left = places[node].second; left != 0; left &= left - 1)
      parents.items.push_back(places[node].first[std::countr_zero(left)]);
  }
  return parents;
}

}  // namespace

RicherSpace::RicherSpace(const Linearisation& equations)
    : system_(equations.system),
      solution_(equations.solution),
      floating_(equations.floating()),
      own_dofs_(system_.dofs().mesh.order() == 1 ? quadratic_nodes_of(system_.problem.domain, true)
                                                 : std::nullopt),
      own_junctions_(own_dofs_ ? couple_junctions(system_.problem.input, *own_dofs_)
                               : std::vector<Junction>()),
      parents_(own_dofs_ ? parents_of_nodes(system_.dofs().mesh, own_dofs_->mesh) : Lists<Index>()),
      u_(own_dofs_ ? raised(solution_.u.values) : solution_.u.values),
      dirichlet_(dofs(), system_.problem.labels, system_.problem.resources.simd) {}

Array<double> RicherSpace::raised(std::span<const double> function) const {
  const std::size_t each = width();
  if (!own_dofs_)
    return tabulated(function.size() * each,
                     [&](std::size_t i) { return i % each == 0 ? function[i / each] : 0.0; });
  Array<double> result(dofs().ghosted_size());
  parallel_for(dofs().rows(), [&](Index node) {
    const double first = function[parents_[node][0]];
    double rise = 0;
    for (const Index parent : parents_[node]) rise += function[parent] - first;
    result[node] = first + rise / parents_.length(node);
  });
  dofs().update_ghosts(result);
  return result;
}

Array<double> RicherSpace::restricted(std::span<const double> load) const {
  const partition::DofMap& coarse = system_.dofs();
  if (!own_dofs_)
    return tabulated(coarse.owned_size(),
                     [&, each = width()](std::size_t node) { return load[node * each]; });
  Array<double> result = filled(coarse.ghosted_size(), 0.0);
  for (Index node = 0; node < dofs().rows(); ++node) {
    for (const Index parent : parents_[node]) result[parent] += load[node] / parents_.length(node);
  }
  coarse.halo.add_to_owners(result);
  result.resize(coarse.owned_size());
  return result;
}

void RicherSpace::add_point_sources(std::span<double> load) const {
  const mesh::Mesh& mesh = dofs().mesh;
  const std::vector<casefile::PointSource>& sources = system_.problem.input.points;
  std::vector<Point> points(sources.size());
  std::ranges::transform(sources, points.begin(), [&](const casefile::PointSource& source) {
    return point_of(source.at, mesh, source.place, "the point");
  });
  const std::size_t each = width();
  Array<double> sums = filled(mesh.points.size() * each, 0.0);
  const mesh::Probes probes(dofs().comm, mesh, points);
  for (const auto& [source, shape, cell, at] : probes.places()) {
    const double power =
        sources[source].settings.at("power").scalar().substituted(expression::Variable::t, 0).node().constant;
    const NodeWeights weights = basis_at(shape, 2, at).value;
    for (int r = 0; const Index node : mesh.blocks[shape][cell]) {
      for (std::size_t k = 0; k < each; ++k)
        sums[node * each + k] +=
            power * weights[r] * (k == 0 ? 1 : (points[source] - mesh.points[node])[k - 1]);
      ++r;
    }
  }
  dofs().halo.add_to_owners(sums, each);
  solve::add_scaled(load, 1, sums);
}

void RicherSpace::add_nonlocal_loads(std::span<double> load) const {
  const Problem& problem = system_.problem;
  if (!problem.input.points.empty()) add_point_sources(load);
  if (problem.enclosures.empty() || !problem.nonlinear()) return;
  Array<double> gains = filled(system_.dofs().owned_size(), 0.0);
  for (const Enclosure& enclosure : problem.enclosures) {
    std::vector<double> radiosities;
    enclosure.irradiate({0, solution_.u.values}, radiosities, gains);
  }
  for (Index node = 0; node < dofs().rows(); ++node) {
    if (!own_dofs_ || parents_.length(node) == 1)
      load[std::size_t{1} * node * width()] += gains[own_dofs_ ? parents_[node][0] : node];
  }
}

void RicherSpace::spread_mismatch(std::span<double> load) const {
  if (!floating_.any()) return;
  Array<double> mismatch = floating_.mismatch_of(restricted(load));
  mismatch.resize(system_.dofs().ghosted_size());
  system_.dofs().update_ghosts(mismatch);
  if (own_dofs_) mismatch = raised(mismatch);
  const auto source = [](Index label, Index cell_label) -> std::optional<assembly::LinearTerms> {
    if (label != cell_label) return {};
    assembly::LinearTerms terms;
    terms[assembly::term_f] = expression::Variable::u;
    return terms;
  };
  const assembly::EnrichedOperator cells(dofs(), source, mismatch, {.width = width()},
                                         system_.problem.resources.simd);
  solve::add_scaled(load, -1, cells.load());
}

Array<std::uint8_t> RicherSpace::free_nodes() const {
  Array<std::uint8_t> is_free = dirichlet_.mask();
  for (std::uint8_t& flag : is_free) flag ^= 1;
  for (const Enclosure& enclosure : system_.problem.enclosures) {
    for (const mesh::Block<Index>& block : dofs().mesh.facets()) {
      for (Index facet = 0; facet < block.size(); ++facet) {
        for (const Index node : block[facet])
          is_free[node] &= enclosure.members()[block.labels[facet]] ? 0 : 1;
      }
    }
  }
  return is_free;
}

RicherSpace::Smoother::Smoother(const RicherSpace& space, Array<double> diagonal,
                                std::span<const std::uint8_t> wanted, double ridge)
    : space_(space), inverses_(std::move(diagonal)) {
  const int size = std::max(1, space.width() - 1);
  const GlobalIndex corners = space.system_.problem.domain.total_rows;
  parallel_for(space.dofs().rows(), [&](Index node) {
    double* entries = &inverses_[std::size_t{6} * node];
    const double trace = entries[0] + entries[1] + entries[2];
    Jacobian::Frame block{};
    for (int i = 0; i < 3; ++i) {
      for (int j = 0; j < 3; ++j)
        block[i][j] = std::max(i, j) >= size ? (i == j ? 1 : 0)
                                             : entries[symmetric_place(i, j)] / trace + (i == j ? ridge : 0);
    }
    const Jacobian factors(block);
    const bool counts = wanted[node] != 0 && space.dofs().mesh.vertex_ids[node] >= corners && trace > 0 &&
                        factors.determinant() > 0;
    const Jacobian::Frame inverse = factors.inverse();
    for (int i = 0; i < 3; ++i) {
      for (int j = i; j < 3; ++j) entries[symmetric_place(i, j)] = counts ? inverse[i][j] / trace : 0;
    }
  });
}

Array<double> RicherSpace::Smoother::operator()(std::span<const double> load) const {
  const partition::DofMap& dofs = space_.dofs();
  const int width = space_.width();
  const int first = width == 1 ? 0 : 1;
  Array<double> result = filled(dofs.mesh.points.size() * width, 0.0);
  parallel_for(dofs.owned_size(), [&](std::size_t node) {
    for (int i = first; i < width; ++i) {
      for (int j = first; j < width; ++j)
        result[node * width + i] +=
            inverses_[6 * node + symmetric_place(i - first, j - first)] * load[node * width + j];
    }
  });
  dofs.halo.start(result, width).wait();
  return result;
}

// The moments have no nodes, so they are found by least squares on the faces.
std::optional<Array<double>> RicherSpace::boundary_error() const {
  const Problem& problem = system_.problem;
  if (std::ranges::none_of(distinct_settings(problem, {"value"}),
                           [](const casefile::Setting* value) { return value->scalar().varies_in_space(); }))
    return {};
  if (own_dofs_) {
    Array<double> given = u_;
    dirichlet_.apply(0, given);
    return solve::combination(1, given, -1, u_);
  }
  const auto mismatch = [&](Index label, Index /*cell_label*/) -> std::optional<assembly::LinearTerms> {
    if (!problem.labels[label].settings.contains("value")) return {};
    assembly::LinearTerms terms;
    terms[assembly::term_c] = 1.0;
    terms[assembly::term_f] = problem.labels[label].settings.at("value").scalar() - expression::Variable::u;
    return terms;
  };
  const assembly::EnrichedOperator faces(dofs(), mismatch, u_, {.width = width()}, problem.resources.simd);
  const Smoother smoother(*this, faces.diagonal(), dirichlet_.mask(), 0.1);
  return solve::solve_by_directions(dofs().comm,
                                    [&](std::span<const double> moments) { return faces.product(moments); },
                                    std::cref(smoother), faces.load(), {0.2, 5, true})
      .solution;
}

}  // namespace weft::physics
