#include "physics/dg/problem.hpp"

#include <cmath>

#include "base/error.hpp"
#include "base/text.hpp"
#include "dg/linear_space.hpp"
#include "dg/solver.hpp"
#include "physics/scalar/diagnosis.hpp"

namespace weft {
namespace {

const Domain& without_pyramids(const Problem& linear) {
  const Domain& domain = linear.domain;
  if (domain.comm.any(domain.mesh.blocks[Shape::pyramid].size() > 0)) {
    throw InputError(
        "{}: {} has pyramids, the one shape that \"dg\" does not take. Mesh without them, or use "
        "\"continuous\".",
        linear.given.mesh.place, domain.mesh.name);
  }
  return domain;
}

/// The continuous method fixes values apart from its weak form.
WeakForm with_values(const Problem& linear) {
  WeakForm form = linear.terms.steady;
  for (std::size_t label = 0; label < linear.labels.size(); ++label) {
    const auto value = linear.labels[label].settings.find("value");
    if (value == linear.labels[label].settings.end()) continue;
    form.of_label[label] = count_of(form.integrands);
    form.integrands.push_back({SURFACE, GIVEN_VALUE, {value->second.scalar()}});
  }
  return form;
}

WeakForm capacities_alone(WeakForm mass) {
  for (Integrand& integrand : mass.integrands)
    integrand = {DIFFUSION, 0, {0.0, integrand.coefficients[REACTION]}};
  return mass;
}

/// Throws an error that names the setting that has spoilt a cell's equations.
[[noreturn]] void blame_cell(const DgProblem& problem, const DgState& state, Index cell) {
  const DgSpace& space = problem.space;
  const Mesh& mesh = space.domain.mesh;
  const auto check = [&](Index label, Index where, const Tabulation& table) {
    for (int q = 0; q < table.points && label >= 0; ++q) {
      DgCell carrier = space.cells[where];
      const Point position = carrier.position(table.rule[q].at);
      carrier.frame = state.flow.empty() ? Frame3{} : state.flow[where];
      check_settings(problem.linear.labels[label].settings, position,
                     state.u.empty() ? 0 : table.evaluate(q, &state.u[space.start(where)])[jet_value],
                     carrier.position(table.rule[q].at), state.time, mesh.dimension);
    }
  };
  check(space.cells[cell].label, cell, space.reference(cell).volume);
  for (const DgSide& side : space.sides[cell]) {
    for (const Index label : {space.cells[cell].label, side.label}) check(label, cell, *side.trace);
    if (side.neighbour >= 0) check(space.cells[side.neighbour].label, side.neighbour, *side.beyond);
  }
  throw InputError("{}: the equations overflow at {}. Check the units of the mesh and the coefficients.",
                   mesh.name, position_text(space.cells[cell].frame[0], mesh.dimension));
}

}  // namespace

Distribution dg_distribution(const Case& given) {
  const auto cell_bytes = [&given](Shape shape) {
    const double size = mode_count(shape, given.dg_order);
    const double blocks = info(shape).side_count + (given.time ? 3 : 2);  // with the inverse, and the mass
    const double vectors = given.equation.convection ? 60 : 24;
    const double pieces = std::pow(given.dg_order, dimension_of(shape));
    return sizeof(double) * size * (blocks * size + vectors) + 150 * pieces + 1200;
  };
  return {.cell_bytes = cell_bytes, .remedy = "a lower order, a coarser mesh"};
}

double memory_with_thin_cells(const DgProblem& problem, double estimated_mb) {
  const Case& given = problem.given;
  if (!DgSolver::uses_two_levels(given.solver)) return estimated_mb;
  const double needed = estimated_mb + TightPart(problem.space).memory_mb();
  require_memory(problem.comm, given.mesh.place,
                 static_cast<double>(problem.comm.sum<GlobalIndex>(problem.space.owned)), needed,
                 "a lower order, fewer thin cells", 1);
  return needed;
}

DgProblem::DgProblem(const Problem& the_linear)
    : linear(the_linear),
      given(linear.given),
      comm(linear.domain.comm),
      space(without_pyramids(linear), given.dg_order, linear.resources.simd),
      display(space),
      unknowns(comm.sum(static_cast<GlobalIndex>(space.owned_size()))),
      steady(with_values(linear)),
      mass(capacities_alone(linear.terms.mass)),
      flow(given.equation.flow ? space.frames_of(linear.flow) : Array<Frame3>()),
      assembler(space, linear.resources) {}

// A bad coefficient reaches the first entry of its cell's matrix or load.
void DgProblem::assemble(const DgState& at, DgMatrix* matrix, std::span<double> load) {
  effort =
      linear.timings.measure(Phase::assemble, [&] { return assembler.assemble(steady, at, matrix, load); });
  space.for_each_cell([&](int /*thread*/, Index cell) {
    const Index row = space.first_node[cell];
    const double entry = matrix == nullptr ? 0 : *matrix->block(space.pattern.place_of(row, row));
    if (!std::isfinite(entry + load[space.start(cell)])) blame_cell(*this, at, cell);
  });
  comm.sync();
}

void DgProblem::assemble_mass(const DgState& at, CellMatrices& matrices) const {
  Array<double> no_load(space.owned_size());
  linear.timings.measure(Phase::assemble, [&] { assembler.assemble_cells(mass, at, matrices, no_load); });
  space.for_each_cell([&](int /*thread*/, Index cell) {
    if (!std::isfinite(*matrices[cell])) blame_cell(*this, at, cell);
  });
  comm.sync();
}

Array<double> DgProblem::linear_matrix(const DgState& at, double weight) const {
  const Array<double> u = linear.nonlinear() ? vertex_averages(space, at.u) : Array<double>();
  Array<double> matrix(space.domain.pattern.size());
  Array<double> load(space.domain.mesh.owned);
  linear.assembler().assemble(linear.terms.steady, linear.state(at.time, u), matrix, load);
  if (weight == 0) return matrix;
  Array<double> capacities(matrix.size());
  linear.assembler().assemble(linear.terms.mass, linear.state(at.time, u), capacities, load);
  for (std::size_t i = 0; i < matrix.size(); ++i) matrix[i] += weight * capacities[i];
  return matrix;
}

Array<double> DgProblem::project(const Setting& formula, double time) const {
  const WeakForm form{{{DIFFUSION, 0, {formula.scalar(), 1.0}}}, std::vector(linear.labels.size(), 0)};
  CellMatrices inverses(space);
  Array<double> load(space.owned_size());
  assembler.assemble_cells(form, {time}, inverses, load);
  space.for_each_cell([&](int /*thread*/, Index cell) {
    invert(space.simd, space.size(cell), inverses[cell]);
    if (std::isfinite(load[space.start(cell)])) return;
    for (const RulePoint& point : space.reference(cell).volume.rule)
      check_settings({{"", formula}}, space.cells[cell].position(point.at), 0, {}, time,
                     space.domain.mesh.dimension);
  });
  Array<double> u(space.ghosted_size(), 0.0);
  inverses.add_product(load, 1, u);
  space.update(u);
  return u;
}

}  // namespace weft
