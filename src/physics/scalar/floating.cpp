#include "physics/scalar/floating.hpp"

#include <cmath>
#include <limits>
#include <numeric>

#include "base/error.hpp"
#include "base/log.hpp"
#include "base/text.hpp"
#include "base/warnings.hpp"
#include "mesh/locate.hpp"
#include "mesh/tally.hpp"

namespace weft::physics {
namespace {

/// Of all that enters and leaves. Flat facets on a curved wall leave about this much on a coarse mesh.
constexpr double largest_mismatch = 0.01;
constexpr std::string_view way_out = "Give one of its boundaries a value or a transfer, or add [time].";

/// The closed enclosure that is a label's only way to lose heat, or -1.
int closed_enclosure_of(const Problem& problem, Index label) {
  for (int i = 0; i < count_of(problem.enclosures); ++i) {
    if (problem.input.enclosures[i].open || !problem.enclosures[i].members()[label]) continue;
    casefile::Settings others = problem.labels[label].settings;
    others.erase("radiation");
    if (!supply(others).uses(expression::Variable::u)) return i;
  }
  return -1;
}

/// The bodies round a closed enclosure all have a steady state if one has. Refuses them if none has.
void anchor_by_radiation(const Problem& problem, std::vector<Index>& anchored) {
  std::vector<std::vector<Index>> around(problem.enclosures.size(), std::vector<Index>(anchored.size(), 0));
  for (std::size_t i = 0; i < around.size(); ++i) {
    for (const mesh::Block<Index>& block : problem.domain.mesh.facets()) {
      for (Index facet = 0; facet < block.size(); ++facet) {
        if (problem.enclosures[i].members()[block.labels[facet]])
          around[i][problem.bodies.of_vertex[block[facet][0]]] = 1;
      }
    }
    problem.domain.comm.reduce(around[i], MPI_MAX);
  }
  const auto is_held = [&](const std::vector<Index>& bodies) {
    return std::inner_product(bodies.begin(), bodies.end(), anchored.begin(), 0) > 0;
  };
  for (std::size_t round = 0; round < around.size(); ++round) {
    for (const std::vector<Index>& bodies : around) {
      if (is_held(bodies)) std::ranges::transform(anchored, bodies, anchored.begin(), std::bit_or{});
    }
  }
  for (std::size_t i = 0; i < around.size(); ++i) {
    if (is_held(around[i])) continue;
    throw InputError(
        "{} is closed, and no heat can leave the bodies round it, so they have no steady state of their own. "
        "{}",
        problem.input.enclosures[i].place, way_out);
  }
}

/// The clean water of a carrier's well dilutes u, as an inlet does.
void anchor_by_wells(const Problem& problem, std::vector<Index>& anchored) {
  const mesh::Mesh& mesh = problem.domain.mesh;
  std::vector<Point> wells;
  for (const casefile::PointSource& source : problem.input.points) {
    if (source.settings.contains("reaction") && !source.settings.at("reaction").scalar().is(0))
      wells.push_back(point_of(source.at, mesh, source.place, "the point"));
  }
  if (wells.empty()) return;
  const mesh::Probes probes(problem.domain.comm, mesh, wells);
  for (const mesh::Probes::Place& well : probes.places())
    anchored[problem.bodies.of_vertex[mesh.blocks[well.shape][well.cell][0]]] = 1;
}

}  // namespace

template <class Entry>
std::vector<double> FloatingBodies::sums(Entry&& entry) const {
  std::vector<double> totals(problem_.bodies.count, 0.0);
  for (std::size_t i = 0; i < dofs_.owned_size(); ++i) totals[constants_.bodies[i]] += entry(i);
  dofs_.comm.reduce(totals, MPI_SUM);
  return totals;
}

FloatingBodies::FloatingBodies(const Discretisation& discretisation, bool steady)
    : problem_(discretisation.problem),
      dofs_(discretisation.dofs()),
      has_condition_(problem_.bodies.count, 0) {
  if (steady) find_floating();
  if (floating_.empty()) return;
  constants_ = discretisation.constants();
  volumes_ = sums([&](std::size_t i) { return constants_.one[i] * constants_.integrals[i]; });
  Solution at_level{discretisation.first_iterate()};
  at_level.departure.assign(at_level.u.values.size(), 0.0);
  at_level.rate = at_level.departure;
  least_gross_ = 1e-6 * discretisation.supplies(at_level).gross;

  const Array<GlobalIndex>& ids = dofs_.mesh.vertex_ids;
  std::vector<GlobalIndex> lowest(volumes_.size(), std::numeric_limits<GlobalIndex>::max());
  for (std::size_t i = 0; i < dofs_.owned_size(); ++i)
    lowest[constants_.bodies[i]] = std::min(lowest[constants_.bodies[i]], ids[i]);
  dofs_.comm.reduce(lowest, MPI_MIN);
  for (std::size_t i = 0; i < dofs_.owned_size(); ++i) {
    const Index body = constants_.bodies[i];
    if (ids[i] == lowest[body] && std::ranges::binary_search(floating_, body)) anchors_.push_back(i);
  }
}

void FloatingBodies::find_floating() {
  const assembly::WeakForm& form = problem_.terms.steady;
  std::vector<Index> anchored(problem_.bodies.count, 0);
  for (const mesh::Block<Index>& block : problem_.domain.mesh.blocks) {
    for (Index first = 0, end = 0; first < block.size(); first = end) {
      end = block.end_of_run(first);
      const Index label = block.labels[first];
      const assembly::Integrand* integrand =
          form.of_label[label] < 0 ? nullptr : &form.integrands[form.of_label[label]];
      const bool anchors = problem_.labels[label].settings.contains("value") ||
                           problem_.labels[label].settings.contains("inlet") ||
                           (integrand != nullptr && !integrand->coefficients[REACTION].is(0) &&
                            closed_enclosure_of(problem_, label) < 0);
      const bool is_condition = integrand != nullptr && integrand->form == SURFACE;
      for (Index element = first; element < end && (anchors || is_condition); ++element)
        (anchors ? anchored : has_condition_)[problem_.bodies.of_vertex[block[element][0]]] = 1;
    }
  }
  anchor_by_wells(problem_, anchored);
  dofs_.comm.reduce(anchored, MPI_MAX);
  dofs_.comm.reduce(has_condition_, MPI_MAX);
  anchor_by_radiation(problem_, anchored);
  for (Index body = 0; body < problem_.bodies.count; ++body) {
    if (anchored[body] == 0) floating_.push_back(body);
  }
}

std::string FloatingBodies::name_of(Index body) const {
  const mesh::Mesh& mesh = problem_.domain.mesh;
  if (problem_.bodies.count == 1) return mesh.name;
  Point held{};
  for (const std::size_t anchor : anchors_) {
    if (constants_.bodies[anchor] == body) held = dofs_.mesh.points[anchor];
  }
  dofs_.comm.reduce(held, MPI_SUM);
  return fmt::format("the body at {} (one of {} in {} that share no vertex)",
                     position_text(held, mesh.dimension), problem_.bodies.count, mesh.name);
}

void FloatingBodies::balance(std::span<double> load) {
  const std::string file = problem_.input.file.string();
  const std::vector<double> net = sums([&](std::size_t i) { return constants_.one[i] * load[i]; });
  gross_ = sums([&](std::size_t i) { return std::abs(constants_.one[i] * load[i]); });
  for (const Index body : floating_) {
    if (gross_[body] == 0 && (has_condition_[body] == 0 || problem_.bodies.count > 1)) {
      throw InputError("{}: {} has no condition on it, so nothing determines u there. {}", file,
                       name_of(body), way_out);
    }
    gross_[body] = std::max(gross_[body], least_gross_);
    if (std::abs(net[body]) > largest_mismatch * gross_[body]) {
      throw InputError("{}: there is no steady state: a net {:g} enters {} and cannot leave. {}", file,
                       net[body], name_of(body), way_out);
    }
  }
  if (!std::exchange(noticed_, true)) {
    const Index worst = std::ranges::max(
        floating_, {}, [&](Index body) { return std::abs(net[body]) / (gross_[body] + 1e-300); });
    if (std::abs(net[worst]) > 1e-4 * gross_[worst]) {
      warn("not_conserved",
           "a net {:g} enters {} and cannot leave, so it is taken out evenly. Make the fluxes and sources "
           "balance, as a power does exactly. {}",
           net[worst], name_of(worst), way_out);
    }
    notice("nothing fixes the level of u in {}, so its mean is set to 0{}.{}", name_of(worst),
           std::abs(net[worst]) > 1e-9 * gross_[worst]
               ? fmt::format(", and a net inflow of {:g} is taken out evenly", net[worst])
               : "",
           floating_.size() > 1 ? fmt::format(" So it is in {}, with no larger mismatch.",
                                              counted(count_of(floating_) - 1, "other body", "other bodies"))
                                : "");
  }
  spread_mismatch(load);
}

void FloatingBodies::hold(solve::SparseMatrix& matrix, std::span<double> load) {
  if (floating_.empty()) return;
  balance(load);
  springs_.clear();
  for (const std::size_t anchor : anchors_) {
    // The mean of a discontinuous cell with no neighbour has no stiffness, but its next mode has.
    const bool has_modes = anchor + 1 < dofs_.owned_size() && constants_.one[anchor + 1] == 0;
    const double own = std::abs(matrix.diagonal(anchor));
    const double next = has_modes ? std::abs(matrix.diagonal(anchor + 1)) : 0;
    matrix.diagonal(anchor) += springs_.emplace_back(own > 1e-12 * next ? own : next);
  }
}

void FloatingBodies::settle(std::span<const double> departure, Array<double>& u) const {
  if (floating_.empty()) return;
  std::vector<double> pulls(volumes_.size(), 0.0);
  for (std::size_t k = 0; const std::size_t anchor : anchors_)
    pulls[constants_.bodies[anchor]] = constants_.one[anchor] * springs_[k++] * departure[anchor];
  dofs_.comm.reduce(pulls, MPI_SUM);

  for (const Index body : floating_) {
    if (!problem_.symmetric() && std::abs(pulls[body]) > largest_mismatch * gross_[body] &&
        gross_[body] > 0) {
      throw InputError(
          "{}: there is no steady state: the flow crosses the boundary of {}, and nothing says what it "
          "brings in. {}",
          problem_.input.file.string(), name_of(body), way_out);
    }
  }
  centre(u);
}

Array<double> FloatingBodies::mismatch_of(std::span<const double> load) const {
  const std::vector<double> net = sums([&](std::size_t i) { return constants_.one[i] * load[i]; });
  return tabulated(load.size(), [&](std::size_t i) {
    const Index body = constants_.bodies[i];
    return std::ranges::binary_search(floating_, body) ? net[body] / volumes_[body] : 0;
  });
}

void FloatingBodies::spread_mismatch(std::span<double> load) const {
  if (floating_.empty()) return;
  const Array<double> mismatch = mismatch_of(load);
  for (std::size_t i = 0; i < load.size(); ++i) load[i] -= mismatch[i] * constants_.integrals[i];
}

void FloatingBodies::centre(Array<double>& u) const {
  if (floating_.empty()) return;
  const std::vector<double> integrals = sums([&](std::size_t i) { return constants_.integrals[i] * u[i]; });
  std::vector<double> means(volumes_.size(), 0.0);
  for (const Index body : floating_) means[body] = integrals[body] / volumes_[body];
  for (std::size_t i = 0; i < dofs_.owned_size(); ++i)
    u[i] -= means[constants_.bodies[i]] * constants_.one[i];
  dofs_.update_ghosts(u);
}

}  // namespace weft::physics
