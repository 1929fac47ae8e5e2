#include "physics/scalar/floating.hpp"

#include <cmath>
#include <limits>

#include "base/error.hpp"
#include "base/log.hpp"
#include "base/text.hpp"
#include "mesh/tally.hpp"

namespace weft {
namespace {

/// Of all that enters and leaves. Flat facets on a curved wall leave about this much on a coarse mesh.
constexpr double largest_mismatch = 0.01;
constexpr std::string_view way_out = "Give one of its boundaries a value or a transfer, or add [time].";

}  // namespace

FloatingBodies::FloatingBodies(const Problem& problem)
    : problem_(problem), has_condition_(problem.bodies.count, 0), fixed_(problem.fixed.mask()) {
  const Mesh& mesh = problem.domain.mesh;
  const Array<Index>& body_of = problem.bodies.of_vertex;
  const WeakForm& form = problem.terms.steady;
  std::vector<Index> anchored(problem.bodies.count, 0);
  for (std::size_t vertex = 0; vertex < fixed_.size(); ++vertex) anchored[body_of[vertex]] |= fixed_[vertex];
  for (const Block<Index>& block : mesh.blocks) {
    std::vector<Index> reacts;
    reacts.reserve(form.integrands.size());
    for (const Integrand& integrand : form.integrands)
      reacts.push_back(integrand.coefficients[REACTION].is(0) ? 0 : 1);
    for (Index element = 0; element < block.size(); ++element) {
      const int which = form.of_label[block.labels[element]];
      if (which < 0) continue;
      if (reacts[which] != 0) anchored[body_of[block[element][0]]] = 1;
      if (form.integrands[which].form == SURFACE) has_condition_[body_of[block[element][0]]] = 1;
    }
  }
  problem.domain.comm.reduce(anchored, MPI_MAX);
  problem.domain.comm.reduce(has_condition_, MPI_MAX);
  for (Index body = 0; body < problem.bodies.count; ++body) {
    if (anchored[body] == 0) floating_.push_back(body);
  }
  if (floating_.empty()) return;

  volumes_ = vertex_volumes(mesh);
  std::vector<GlobalIndex> lowest(anchored.size(), std::numeric_limits<GlobalIndex>::max());
  for (Index vertex = 0; vertex < mesh.owned; ++vertex)
    lowest[body_of[vertex]] = std::min(lowest[body_of[vertex]], mesh.vertex_ids[vertex]);
  problem.domain.comm.reduce(lowest, MPI_MIN);
  for (std::size_t vertex = 0; vertex < fixed_.size(); ++vertex) {
    if (anchored[body_of[vertex]] == 0 && mesh.vertex_ids[vertex] == lowest[body_of[vertex]])
      fixed_[vertex] = 1;
  }
}

template <class Entry>
std::vector<double> FloatingBodies::sums(Entry&& entry) const {
  std::vector<double> totals(problem_.bodies.count, 0.0);
  for (Index row = 0; row < problem_.domain.mesh.owned; ++row)
    totals[problem_.bodies.of_vertex[row]] += entry(row);
  problem_.domain.comm.reduce(totals, MPI_SUM);
  return totals;
}

std::string FloatingBodies::name_of(Index body) const {
  const Mesh& mesh = problem_.domain.mesh;
  if (problem_.bodies.count == 1) return mesh.name;
  Point held{};
  for (int d = 0; d < 3; ++d)
    held[d] = sums([&](Index row) { return fixed_[row] * mesh.points[row][d]; })[body];
  return fmt::format("the body at {} (one of {} in {} that share no vertex)",
                     position_text(held, mesh.dimension), problem_.bodies.count, mesh.name);
}

std::vector<double> FloatingBodies::excess(std::span<const double> load) {
  const std::string file = problem_.given.file.string();
  const std::vector<double> net = sums([&](Index row) { return load[row]; });
  const std::vector<double> gross = sums([&](Index row) { return std::abs(load[row]); });
  const std::vector<double> volume = sums([&](Index row) { return volumes_[row]; });
  std::vector<double> densities(net.size(), 0.0);
  for (const Index body : floating_) {
    if (gross[body] == 0 && (has_condition_[body] == 0 || problem_.bodies.count > 1)) {
      throw InputError("{}: {} has no condition on it, so nothing determines u there. {}", file,
                       name_of(body), way_out);
    }
    if (std::abs(net[body]) > largest_mismatch * gross[body]) {
      throw InputError("{}: there is no steady state: a net {:g} enters {} and cannot leave. {}", file,
                       net[body], name_of(body), way_out);
    }
    densities[body] = net[body] / volume[body];
  }
  if (!std::exchange(noticed_, true)) {
    const Index worst = std::ranges::max(
        floating_, {}, [&](Index body) { return std::abs(net[body]) / (gross[body] + 1e-300); });
    notice("nothing fixes the level of u in {}, so its mean is set to 0{}.{}", name_of(worst),
           std::abs(net[worst]) > 1e-9 * gross[worst]
               ? fmt::format(", and a net inflow of {:g} is taken out evenly", net[worst])
               : "",
           floating_.size() > 1 ? fmt::format(" So it is in {}, with no larger mismatch.",
                                              counted(count_of(floating_) - 1, "other body", "other bodies"))
                                : "");
  }
  return densities;
}

void FloatingBodies::balance(std::span<double> load) {
  if (floating_.empty()) return;
  const std::vector<double> densities = excess(load);
  for (std::size_t row = 0; row < load.size(); ++row)
    load[row] -= densities[problem_.bodies.of_vertex[row]] * volumes_[row];
}

std::vector<double> FloatingBodies::levels(std::span<const double> needed, std::span<const double> load,
                                           std::span<const double> integral) const {
  const std::vector<double> gross = sums([&](Index row) { return std::abs(load[row]); });
  const std::vector<double> volume = sums([&](Index row) { return volumes_[row]; });
  std::vector<double> mean(volume.size(), 0.0);
  for (const Index body : floating_) {
    if (!problem_.symmetric() && std::abs(needed[body]) > largest_mismatch * gross[body] && gross[body] > 0) {
      throw InputError(
          "{}: there is no steady state: the flow crosses the boundary of {}, and nothing says what it "
          "brings in. {}",
          problem_.given.file.string(), name_of(body), way_out);
    }
    mean[body] = integral[body] / volume[body];
  }
  return mean;
}

void FloatingBodies::settle(const LinearSolver& solver, std::span<const double> load,
                            std::span<double> u) const {
  if (floating_.empty()) return;
  const Array<double> reactions = solver.reactions(load, u);
  const std::vector<double> needed = sums([&](Index row) { return reactions[row]; });
  const std::vector<double> mean =
      levels(needed, load, sums([&](Index row) { return volumes_[row] * u[row]; }));
  for (std::size_t vertex = 0; vertex < u.size(); ++vertex)
    u[vertex] -= mean[problem_.bodies.of_vertex[vertex]];
}

}  // namespace weft
