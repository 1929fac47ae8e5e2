#include "physics/scalar/initial.hpp"

#include <cmath>
#include <map>
#include <numeric>

#include "fem/sampling.hpp"
#include "mesh/mapping.hpp"
#include "physics/scalar/diagnosis.hpp"
#include "physics/scalar/range.hpp"
#include "solve/algebra.hpp"

namespace weft::physics {
namespace {

using expression::Expression, expression::Interval;

double integral_of(const Problem& problem, const mesh::Mesh& mesh, std::span<const double> u,
                   const fem::Formulas& formulas, mesh::Accuracy accuracy) {
  const std::vector<double> parts =
      fem::integrate(problem.domain.comm, {mesh, u, 0, problem.resources.simd}, formulas, accuracy);
  return std::accumulate(parts.begin(), parts.end(), 0.0);
}

/// Roughly the uniform u at which as much leaves as enters; 0 if there is none. Radiation needs such a start:
/// at u = 0 it has no slope, and the matrix would be singular.
double balancing_level(const Problem& problem) {
  fem::Formulas supplies;
  for (const LabelSettings& label : problem.labels) {
    const Expression formula = supply(label.settings);
    supplies.of_label.push_back(formula.is(0) ? std::vector<Expression>() : std::vector{formula});
  }
  const mesh::Mesh& mesh = problem.domain.mesh;
  double of_points = 0;
  for (const casefile::PointSource& point : problem.input.points)
    of_points += point.settings.at("power").scalar().substituted(expression::Variable::t, 0).node().constant;
  const auto net_inflow = [&](double level) {
    return of_points + integral_of(problem, mesh, Array<double>(mesh.points.size(), level), supplies,
                                   mesh::Accuracy::centroid);
  };
  const double at_zero = net_inflow(0);
  if (at_zero == 0) return 0;
  const double sign = at_zero < 0 ? -1 : 1;
  const auto is_past = [&](double level) { return sign * net_inflow(sign * level) <= 0; };
  double high = 1e-3;
  for (; !is_past(high); high *= 4) {
    if (high > 1e12) return 0;
  }
  double low = high / 4;
  for (int step = 0; step < 10; ++step) {
    const double middle = (low + high) / 2;
    (is_past(middle) ? high : low) = middle;
  }
  return sign * high;
}

/// Whether each diffusivity that depends on u is positive somewhere for that value, as u^3 is not at 0.
bool conducts_at(const Problem& problem, double u) {
  const mesh::Bounds& bounds = problem.domain.mesh.bounds;
  return std::ranges::all_of(
      distinct_settings(problem, {"diffusivity"}), [&](const casefile::Setting* diffusivity) {
        if (!diffusivity->scalar().uses(expression::Variable::u)) return true;
        const double most =
            expression::Enclosure(diffusivity->scalar())({bounds.low, bounds.high, {u, u}, {0, 0}}).high;
        return most > 0 && (std::isfinite(most) || !diffusivity->scalar().uses_only(expression::Variable::u));
      });
}

/// Where the nodes take their initial values. Those on a contact do so just inside their own cells, since the
/// data may jump there.
Array<Point> starting_points(const Discretisation& system) {
  const mesh::Mesh& mesh = system.dofs().mesh;
  Array<Point> points = copied(mesh.points);
  for (const Junction& junction :
       std::span(system.problem.junctions).first(system.problem.input.contacts.size())) {
    for (Index pair = 0; pair < junction.nodes.size(); ++pair) {
      const std::span<const Index> nodes = junction.nodes[pair];
      const int split = nodes_of(junction.pairs[pair].faces[0].cell_shape, mesh.order());
      for (const std::span<const Index> cell : {nodes.first(split), nodes.subspan(split)}) {
        const Point centre = mesh::mean_over(mesh.points, cell);
        for (const Index node : cell)
          points[node] = mesh.points[node] + mesh::hair * (centre - mesh.points[node]);
      }
    }
  }
  if (!system.problem.junctions.empty()) system.dofs().halo.update(points);
  return points;
}

/// The cells that have one initial condition.
struct Start {
  const casefile::Setting* formula = nullptr;
  std::vector<Index> labels;

  /// At the owned nodes of those cells, and 0 at the others. It widens the nodes' ranges.
  Array<double> values(const Discretisation& system, std::vector<Interval>& ranges) const {
    const mesh::Mesh& mesh = system.dofs().mesh;
    Array<std::uint8_t> inside(mesh.points.size(), 0);
    for (const mesh::Block<Index>& block : mesh.cells()) {
      for (Index cell = 0; cell < block.size(); ++cell) {
        if (!std::ranges::binary_search(labels, block.labels[cell])) continue;
        for (const Index node : block[cell]) inside[node] = 1;
      }
    }
    Array<Index> nodes;
    for (Index node = 0; node < mesh.owned; ++node) {
      if (inside[node] != 0) nodes.push_back(node);
    }
    const Array<double> given = checked_values(*formula, permuted(starting_points(system), nodes),
                                               mesh.dimension, 0, system.problem.resources.simd);
    Array<double> all(mesh.owned, 0.0);
    for (std::size_t k = 0; k < nodes.size(); ++k)
      ranges[nodes[k]] = ranges[nodes[k]].with(all[nodes[k]] = given[k]);
    return all;
  }

  std::vector<NodalTerm> restricted(std::vector<NodalTerm> terms) const {
    for (NodalTerm& term : terms) {
      for (Index label = 0; label < count_of(term.form.of_label); ++label) {
        if (!std::ranges::binary_search(labels, label)) term.form.of_label[label] = -1;
      }
    }
    std::erase_if(terms, [](const NodalTerm& term) { return std::ranges::max(term.form.of_label) < 0; });
    return terms;
  }
};

/// What the parts of the enthalpy that quadrature takes hold for a u, over what they hold for the initial
/// condition.
fem::Formulas excess_by_quadrature(const Problem& problem) {
  fem::Formulas excess{1, std::vector<std::vector<Expression>>(problem.labels.size())};
  for (const auto& [form, part] : problem.terms.contents) {
    for (std::size_t label = 0; label < problem.labels.size(); ++label) {
      if (form.of_label[label] < 0 || part.sharp) continue;
      const Expression& initial = initial_of(problem.input, problem.labels[label].settings).scalar();
      excess.of_label[label].resize(1);
      excess.of_label[label][0] =
          excess.of_label[label][0] +
          part.factor * (part.heat - part.heat.substituted(expression::Variable::u, initial));
    }
  }
  return excess;
}

}  // namespace

Array<double> initial_values(ContinuousGalerkin& system) {
  const Problem& problem = system.problem;
  const partition::DofMap& dofs = system.dofs();
  std::map<std::string, Start> starts;
  for (Index label = 0; label < count_of(problem.labels); ++label) {
    if (!dofs.mesh.is_cell_label(label)) continue;
    const casefile::Setting& formula = initial_of(problem.input, problem.labels[label].settings);
    starts[formula.text].formula = &formula;
    starts[formula.text].labels.push_back(label);
  }
  if (starts.size() == 1)
    return checked_values(*starts.begin()->second.formula, starting_points(system), dofs.mesh.dimension, 0,
                          problem.resources.simd);

  std::vector<Interval> ranges(dofs.rows());
  Array<double> gains(dofs.rows(), 0.0);
  double lumped_total = 0;
  for (const auto& [text, start] : starts) {
    const Array<double> values = start.values(system, ranges);
    solve::add_scaled(gains, 1, system.nodal_heat(start.restricted(problem.terms.contents), 0).heat(values));
    if (dofs.mesh.order() > 1)
      lumped_total += system.total(system.nodal_heat(start.restricted(problem.terms.lumped), 0).heat(values));
  }
  Array<double> u(dofs.ghosted_size(), 0.0);
  Array<double> jumps = u;
  for (Index node = 0; node < dofs.rows(); ++node) {
    u[node] = ranges[node].low;
    jumps[node] = ranges[node].width();
  }
  const NodalHeat heat = system.nodal_heat(problem.terms.contents, 0);
  const Array<double> at_least = heat.heat(u);
  for (Index node = 0; node < dofs.rows(); ++node)
    gains[node] = jumps[node] > 0 ? std::max(0.0, gains[node] - at_least[node]) : 0;
  const auto with_gains = [&](double part) {
    const Array<double> rises = heat.change_for(u, solve::scaled(part, gains), {}, jumps, 1e-12);
    Array<double> result = u;
    for (Index node = 0; node < dofs.rows(); ++node)
      result[node] += gains[node] > 0 ? std::min(rises[node], jumps[node]) : 0;
    dofs.update_ghosts(result);
    return result;
  };
  if (dofs.mesh.order() == 1) return with_gains(1);

  // At order 2 the nodes' weights only stand in for the quadrature, so the gains are scaled until the total
  // is right.
  const fem::Formulas excess = excess_by_quadrature(problem);
  const NodalHeat lumped = system.nodal_heat(problem.terms.lumped, 0);
  Interval parts{0.5, 1.5};
  while (parts.width() > 1e-9) {
    const double middle = (parts.low + parts.high) / 2;
    const Array<double> trial = with_gains(middle);
    const double total = integral_of(problem, dofs.mesh, trial, excess, mesh::Accuracy::assembly) +
                         system.total(lumped.heat(trial));
    (total < lumped_total ? parts.low : parts.high) = middle;
  }
  return with_gains(parts.high);
}

double starting_level(const ContinuousGalerkin& system) {
  const Problem& problem = system.problem;
  const partition::DofMap& dofs = system.dofs();
  Array<double> u(dofs.ghosted_size(), 0.0);
  system.dirichlet()->apply(0, u);
  const Array<std::uint8_t> fixed = system.dirichlet()->mask();
  const double count = solve::sum_of(dofs, [&](Index row) { return fixed[row]; });
  const double level = count > 0 ? solve::sum_of(dofs, [&](Index row) { return u[row]; }) / count
                       : distinct_settings(problem, {"inlet"}).empty() ? balancing_level(problem)
                                                                       : problem.level;
  for (const double offset : {0.0, 1.0, -1.0, 1e2, -1e2, 1e-2, 1e3}) {
    if (conducts_at(problem, level + offset)) return level + offset;
  }
  return level;
}

}  // namespace weft::physics
