#include "physics/dg/results.hpp"

#include <cmath>
#include <nlohmann/json.hpp>
#include <numeric>

#include "io/matrix_market.hpp"
#include "mesh/element.hpp"
#include "physics/scalar/diagnosis.hpp"
#include "physics/scalar/results.hpp"

namespace weft {
namespace {

using Json = nlohmann::ordered_json;

/// Calls `visit(point, weight, gradients of the reference coordinates)` for a table's points in a cell.
template <class Visit>
void for_each_point(const DgCell& cell, const Tabulation& table, Visit&& visit) {
  for (int q = 0; q < table.points; ++q) {
    std::array<Point, 3> t{{{}, {}, {0, 0, dimension_of(cell.shape) == 2 ? 1.0 : 0.0}}};
    for (int axis = 0; axis < 3; ++axis) {
      for (int r = 1; r < corners_of(cell.shape); ++r)
        t[axis] = t[axis] + table.corner(axis, r)[q] * cell.frame[r];
    }
    const double determinant = dot(t[0], cross(t[1], t[2]));
    visit(q, table.weights[q] * std::abs(determinant),
          std::array{1 / determinant * cross(t[1], t[2]), 1 / determinant * cross(t[2], t[0]),
                     1 / determinant * cross(t[0], t[1])});
  }
}

Point in_space(const std::array<Point, 3>& directions, const double* reference) {
  return reference[0] * directions[0] + reference[1] * directions[1] + reference[2] * directions[2];
}

/// Means are exact, and extremes are over the display's vertices.
Tallies tally_of(const DgProblem& problem, std::span<const double> u, std::span<const double> shown) {
  const DgSpace& space = problem.space;
  std::vector<std::vector<Tally>> of_thread(space.threads(),
                                            std::vector<Tally>(problem.linear.labels.size()));
  space.for_each_cell([&](int thread, Index index) {
    const DgCell& cell = space.cells[index];
    const Tabulation& lattice = problem.display.lattices.at(cell.shape);
    const auto add = [&](Index label, const Tabulation& table, const Trace* side, double share) {
      Tally& tally = of_thread[thread][label];
      tally.elements += share;
      for_each_point(cell, table, [&](int q, double weight, const std::array<Point, 3>& directions) {
        weight *= share * (side == nullptr ? 1 : length(in_space(directions, side->normal.data())));
        tally.measure += weight;
        tally.integral +=
            weight * std::transform_reduce(table.modes(q, jet_value), table.modes(q, jet_value) + table.size,
                                           &u[space.start(index)], 0.0);
      });
      for (int i = 0; i < lattice.points; ++i) {
        if (side != nullptr && dot(side->normal, lattice.rule[i].at - side->rule[0].at) < -1e-9) continue;
        tally.min = std::min(tally.min, shown[space.start(index) + i]);
        tally.max = std::max(tally.max, shown[space.start(index) + i]);
      }
    };
    add(cell.label, space.reference(index).volume, nullptr, 1);
    for (const DgSide& side : space.sides[index]) {
      if (side.label >= 0) add(side.label, *side.trace, side.trace, side.neighbour < 0 ? 1 : 0.5);
    }
  });
  return grouped_tallies(problem.comm, space.domain.mesh, of_thread);
}

Json errors_of(const DgProblem& problem, const Solution& solution, std::span<const double> shown,
               const Setting& exact) {
  const DgSpace& space = problem.space;
  const Mesh& display = problem.display.mesh;
  const Array<double> expected =
      checked_values(exact, display.points, display.dimension, solution.time, space.simd);
  double largest = 0;
  for (std::size_t i = 0; i < expected.size(); ++i)
    largest = std::max(largest, std::abs(shown[i] - expected[i]));

  // The formula and its gradient stand in the places of the source and the velocity.
  WeakForm form{{{DIFFUSION, 0, {exact.scalar()}}}, std::vector(display.labels.size(), 0)};
  for (int d = 0; d < display.dimension; ++d)
    form.integrands[0].coefficients[B_X + d] = exact.scalar().derivative(static_cast<Variable>(d));
  const CompiledForm compiled(form, {solution.time});
  std::map<Shape, Tabulation> tables;
  for (const auto& [shape, reference] : space.references)
    tables.try_emplace(shape, shape, space.degree, gauss_rule(shape, space.degree + 2));
  std::vector<Sampler> samplers(space.threads(), Sampler(space, compiled));
  Array<std::array<double, 2>> squares(space.owned);
  space.for_each_cell([&](int thread, Index cell) {
    const Tabulation& table = tables.at(space.cells[cell].shape);
    const PointValues values = samplers[thread](0, cell, table);
    squares[cell] = {};
    for_each_point(
        space.cells[cell], table, [&](int q, double weight, const std::array<Point, 3>& directions) {
          const Jet jet = table.evaluate(q, &solution.u[space.start(cell)]);
          const Point miss =
              in_space(directions, jet.data()) - Point{values[B_X][q], values[B_Y][q], values[B_Z][q]};
          squares[cell][0] += weight * std::pow(jet[jet_value] - values[SOURCE][q], 2);
          squares[cell][1] += weight * dot(miss, miss);
        });
  });
  const auto norm = [&](int which) {
    return std::sqrt(problem.comm.sum(std::accumulate(
        squares.begin(), squares.end(), 0.0, [&](double sum, const auto& two) { return sum + two[which]; })));
  };
  return {{"l2", norm(0)}, {"h1", norm(1)}, {"max", problem.comm.max(largest)}};
}

}  // namespace

std::vector<double> probe_values(const DgProblem& problem, std::span<const double> u) {
  const DgSpace& space = problem.space;
  std::vector<double> values(problem.given.output.probes.size(), 0.0);
  for (const auto& [probe, shape, place, at] : problem.linear.probes.places()) {
    const double* coefficients = &u[space.start(space.cell_at(shape, place))];
    for (const Jet& mode : modes_at(shape, space.degree, at))
      values[probe] += *coefficients++ * mode[jet_value];
  }
  problem.comm.reduce(values, MPI_SUM);
  return values;
}

std::vector<Field> fields_of(const DgProblem& problem, const Solution& solution) {
  const Array<double> shown = problem.display.values_of(solution.u);
  return fields_of({problem.display.mesh, shown, solution.time, problem.space.simd}, problem.linear.labels);
}

Json solution_summary(const DgProblem& problem, const Solution& solution) {
  const Array<double> shown = problem.display.values_of(solution.u);
  Json summary = progress_summary(problem.linear, problem.unknowns, solution);
  summary.update(statistics_summary(tally_of(problem, solution.u, shown)));
  summary["probes"] = probe_values(problem, solution.u);
  if (problem.given.output.exact)
    summary["error"] = errors_of(problem, solution, shown, *problem.given.output.exact);
  summary["inflow"] = inflow_summary(
      problem.linear, problem.assembler.inflows(problem.steady, problem.state(solution.time, solution.u)));
  return summary;
}

void stage_matrix(DgProblem& problem, const Solution& solution, OutputFolder& folder) {
  const DgSpace& space = problem.space;
  DgMatrix matrix(space);
  Array<double> load(space.owned_size());
  problem.assemble(problem.state(solution.time, solution.u), &matrix, load);
  Array<GlobalIndex> ids = problem.display.mesh.vertex_ids;
  ids.resize(space.ghosted_size());
  space.node_halo.start(ids, space.width).wait();
  write_matrix_market(
      problem.comm, space.pattern, ids, space.width, [&](std::size_t place) { return matrix.block(place); },
      folder.stage("matrix.mtx"));
  write_vector_market(problem.comm, ids, load, folder.stage("rhs.mtx"));
}

}  // namespace weft
