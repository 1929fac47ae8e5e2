#include "physics/scalar/discontinuous.hpp"

#include <algorithm>
#include <cmath>
#include <stdexcept>

#include "base/error.hpp"
#include "base/text.hpp"
#include "dg/display.hpp"
#include "dg/evaluation.hpp"
#include "dg/linear_space.hpp"
#include "dg/projection.hpp"
#include "physics/scalar/diagnosis.hpp"
#include "physics/scalar/floating.hpp"
#include "physics/scalar/level.hpp"
#include "solve/algebra.hpp"

namespace weft::physics {
namespace {

const partition::Domain& without_pyramids(const Problem& problem) {
  const partition::Domain& domain = problem.domain;
  if (domain.comm.any(domain.mesh.blocks[Shape::pyramid].size() > 0)) {
    throw InputError(
        "{}: {} has pyramids, the one shape that \"dg\" does not take. Mesh without them, or use "
        "\"continuous\".",
        problem.input.mesh.place, domain.mesh.name);
  }
  return domain;
}

/// The continuous method imposes Dirichlet conditions apart from its weak form, which here is for a function
/// `of_u`. It also skips cells with no integrand, while here their faces may count.
assembly::WeakForm with_values(const Problem& problem, assembly::WeakForm form,
                               const expression::Expression& of_u = expression::Variable::u) {
  for (Index label = 0; label < count_of(problem.labels); ++label) {
    const auto value = problem.labels[label].settings.find("value");
    const bool given = value != problem.labels[label].settings.end();
    if (!given && (form.of_label[label] >= 0 || !problem.domain.mesh.is_cell_label(label))) continue;
    form.of_label[label] = count_of(form.integrands);
    form.integrands.push_back(
        given ? assembly::Integrand{SURFACE,
                                    GIVEN_VALUE,
                                    {of_u.substituted(expression::Variable::u, value->second.scalar())}}
              : assembly::Integrand{TRANSPORT, 0, {}});
  }
  return form;
}

/// A cell's polynomials would oscillate about a sharp part, so only its mean is carried.
dg::Projection projection_of(const HeatPart& part) { return {part.heat, part.capacity, part.sharp}; }

bool matrix_varies(const assembly::WeakForm& form) {
  return std::ranges::any_of(form.integrands, [](const assembly::Integrand& integrand) {
    return std::ranges::any_of(
        std::span(integrand.coefficients).subspan(REACTION), [](const expression::Expression& one) {
          return one.uses(expression::Variable::t) || one.uses(expression::Variable::u);
        });
  });
}

solve::UnitFunction unit_function(const dg::DgSpace& space) {
  solve::UnitFunction unit{Array<double>(space.dofs.ghosted_size(), 0.0),
                           Array<std::size_t>(space.dofs.rows())};
  for (Index cell = 0; cell < space.owned; ++cell)
    unit.coefficients[space.start(cell)] = 1 / space.reference(cell).constant();
  space.dofs.update_ghosts(unit.coefficients);
  for (Index row = 0; row < space.dofs.rows(); ++row) unit.carriers[row] = space.start(space.cell_of[row]);
  return unit;
}

bool uses_two_levels(const solve::SolverSettings& settings) {
  return settings.method != solve::SolverMethod::direct &&
         !solve::SolverOptions().of_user().contains("-pc_type");
}

}  // namespace

DiscontinuousGalerkin::DiscontinuousGalerkin(const Problem& the_problem)
    : Discretisation(the_problem),
      space_(without_pyramids(problem), problem.geometry().mesh, problem.input.discretisation.order,
             problem.resources.simd),
      linear_(problem, problem.domain),
      steady_(about_level(with_values(problem, problem.terms.steady), problem.level)),

      carried_(problem.terms.carried),
      unit_(unit_function(space_)),
      flow_(problem.flow ? space_.frames_of(problem.flow_on(problem.geometry())) : Array<dg::NodeFrame>()),
      assembler_(space_, problem.resources),
      load_(dofs().owned_size()),
      storage_(*this, assembler_),
      outflows_(storage_.empty_heat(0)) {
  for (NodalTerm& term : carried_) term.form = with_values(problem, term.form, term.part.heat);
}

fem::Function DiscontinuousGalerkin::zero() const {
  return {"coefficients", &dofs(), Array<double>(dofs().ghosted_size(), 0.0)};
}

// The L2 projection.
fem::Function DiscontinuousGalerkin::initial_state() {
  assembly::WeakForm form{{}, std::vector(problem.labels.size(), -1)};
  const auto formula_of = [&](Index label) -> const casefile::Setting& {
    return initial_of(problem.input, problem.labels[label].settings);
  };
  for (Index label = 0; label < count_of(problem.labels); ++label) {
    form.of_label[label] = label;
    form.integrands.push_back({DIFFUSION, 0, {formula_of(label).scalar() - problem.level, 1.0}});
  }
  dg::CellMatrices inverses(space_);
  Array<double> load(dofs().owned_size());
  assembler_.assemble_cells(form, {}, &inverses, load);
  space_.for_each_cell([&](int /*thread*/, Index cell) {
    dg::invert(space_.simd, space_.size(cell), inverses[cell]);
    if (std::isfinite(load[space_.start(cell)])) return;
    for (const mesh::RulePoint& point : space_.reference(cell).volume.rule)
      check_settings({{"", formula_of(space_.cells[cell].label)}}, space_.cells[cell].position(point.at), 0,
                     {}, 0, dofs().mesh.dimension);
  });
  fem::Function u = zero();
  inverses.add_product(load, 1, u.values);
  dofs().update_ghosts(u.values);
  u.values = plus(u.values, problem.level);
  return u;
}

fem::Function DiscontinuousGalerkin::first_iterate() const {
  fem::Function u = zero();
  if (!problem.nonlinear()) return {u.name, u.dofs, plus(u.values, problem.level)};
  dg::add_linear_function(space_, linear_.first_iterate().values, u.values);
  dofs().update_ghosts(u.values);
  return u;
}

Constants DiscontinuousGalerkin::constants() const {
  const std::size_t size = dofs().owned_size();
  Constants result{
      {unit_.coefficients.begin(), unit_.coefficients.begin() + static_cast<std::ptrdiff_t>(size)},
      Array<double>(size),
      Array<Index>(size)};

  assembler_.assemble_cells({{{DIFFUSION, 0, {1.0}}}, std::vector(problem.labels.size(), 0)}, {}, nullptr,
                            result.integrals);
  space_.for_each_cell([&](int /*thread*/, Index cell) {
    std::fill_n(&result.bodies[space_.start(cell)], space_.size(cell),
                problem.bodies.of_vertex[space_.vertices(cell)[0]]);
  });
  return result;
}

Array<double> DiscontinuousGalerkin::plus(Array<double> u, double constant) const {
  return solve::combination(1, u, constant, unit_.coefficients);
}

double DiscontinuousGalerkin::total(std::span<const double> load) const {
  return solve::dot_product(dofs().comm, load, unit_.coefficients);
}

void DiscontinuousGalerkin::blame_cell(const Iterate& iterate, Index cell) const {
  const dg::DgState at = state(iterate);
  const mesh::Mesh& mesh = space_.domain.mesh;
  const auto check = [&](Index label, Index where, const dg::Tabulation& table) {
    for (int q = 0; q < table.points && label >= 0; ++q) {
      dg::DgCell carrier = space_.cells[where];
      const Point position = carrier.position(table.rule[q].at);
      carrier.frame = at.flow.empty() ? dg::NodeFrame{} : at.flow[where];
      check_settings(problem.labels[label].settings, position,
                     at.u.empty() ? 0 : table.evaluate(q, &at.u[space_.start(where)])[dg::jet_value],
                     carrier.position(table.rule[q].at), at.time, mesh.dimension);
    }
  };
  check(space_.cells[cell].label, cell, space_.reference(cell).volume);
  for (const dg::DgSide& side : space_.sides[cell]) {
    for (const Index label : {space_.cells[cell].label, side.label}) check(label, cell, *side.trace);
    if (side.neighbour >= 0) check(space_.cells[side.neighbour].label, side.neighbour, *side.beyond);
  }
  throw InputError("{}: the equations overflow at {}. Check the units of the mesh and the coefficients.",
                   mesh.name, position_text(space_.cells[cell].frame[0], mesh.dimension));
}

// A bad coefficient reaches the first entry of its cell's matrix or load.
void DiscontinuousGalerkin::assemble_into(const Iterate& at, dg::DgMatrix* matrix, std::span<double> load) {
  effort = problem.timings.measure(Phase::assemble,
                                   [&] { return assembler_.assemble(steady_, state(at), matrix, load); });
  if (matrix != nullptr) outflows_ = add_carried(at, problem.level, *matrix, load);
  space_.for_each_cell([&](int /*thread*/, Index cell) {
    const double entry = matrix == nullptr ? 0 : matrix->diagonal(space_.start(cell));
    if (!std::isfinite(entry + load[space_.start(cell)])) blame_cell(at, cell);
  });
  dofs().comm.sync();
}

// M may change only where this takes it out of the Jacobian.
void DiscontinuousGalerkin::assemble(const Iterate& at) {
  const bool anew = !std::exchange(assembled_, true) || !problem.input.time || matrix_varies(steady_) ||
                    storage_.varies() || !carried_.empty();
  if (anew || varies(steady_)) assemble_into(at, anew ? &jacobian() : nullptr, load_);
  if (!anew) return;
  shift_.reset();
  largest_shift_ = 0;
  time_ = at.time;
  if (problem.nonlinear()) vertex_values_ = dg::vertex_averages(space_, at.u);
  if (problem.nonlinear()) means_ = dg::cell_means(space_, at.u);
}

NodalHeat DiscontinuousGalerkin::add_carried(const Iterate& at, double level, dg::DgMatrix& matrix,
                                             std::span<double> load) {
  NodalHeat outflows = storage_.empty_heat(at.time);
  for (const auto& [form, part] : carried_) {
    dg::DgMatrix& carrier = carrier_ ? *carrier_ : carrier_.emplace(space_);
    Array<double> brought(load.size());
    problem.timings.measure(Phase::assemble, [&] {
      assembler_.assemble(form, state(at), &carrier, brought);
      solve::add_scaled(load, 1, brought);
      dg::add_linearised(space_, carrier, projection_of(part), at.u, plus({at.u.begin(), at.u.end()}, -level),
                         matrix, load);
    });
    Array<double> diagonal(space_.owned);
    space_.for_each_cell([&](int /*thread*/, Index cell) {
      diagonal[cell] = std::max(0.0, carrier.diagonal(space_.start(cell))) /
                       std::pow(space_.reference(cell).constant(), 2);
    });
    if (part.sharp) outflows.add(part, diagonal);
  }
  return outflows;
}

NodalHeat DiscontinuousGalerkin::sharp_terms(double shift) const {
  NodalHeat terms = outflows_;
  if (shift != 0) terms.add(storage_.lumped_heat(), shift);
  return terms;
}

Array<double> DiscontinuousGalerkin::limited(std::span<const double> u, Array<double> step) {
  const NodalHeat own = sharp_terms(shift_.value_or(0));
  if (own.empty()) return step;
  Array<double> diagonal(space_.owned);
  space_.for_each_cell([&](int /*thread*/, Index cell) {
    diagonal[cell] = jacobian().diagonal(space_.start(cell)) / std::pow(space_.reference(cell).constant(), 2);
  });
  const Array<double> means = own.limited(dg::cell_means(space_, u), diagonal, dg::cell_means(space_, step));
  space_.for_each_cell([&](int /*thread*/, Index cell) {
    step[space_.start(cell)] = means[cell] / space_.reference(cell).constant();
  });
  dofs().update_ghosts(step);
  return step;
}

Array<double> DiscontinuousGalerkin::defect_of(const dg::DgMatrix& matrix, std::span<const double> load,
                                               std::span<const double> departure) const {
  Array<double> u(departure.begin(), departure.end());
  return solve::defect_of(matrix, unit_, solve::row_sums(matrix, unit_), load,
                          {u, Array<double>(u.size(), 0.0)})
      .values;
}

Array<double> DiscontinuousGalerkin::defect(std::span<const double> departure) {
  Array<double> result = defect_of(jacobian(), load_, departure);
  if (shift_.value_or(0) != 0) storage_.add_product(departure, shift_.value_or(0), result);
  return result;
}

Array<double> DiscontinuousGalerkin::trial_defect(const Iterate& at, std::span<const double> departure) {
  dg::DgMatrix& matrix = trial_ ? *trial_ : trial_.emplace(space_);
  Array<double> load(load_.size());
  problem.timings.measure(Phase::assemble, [&] { assembler_.assemble(steady_, state(at), &matrix, load); });
  add_carried(at, problem.level, matrix, load);
  return defect_of(matrix, load, departure);
}

void DiscontinuousGalerkin::assemble_linear(double shift, std::span<double> matrix) {
  const assembly::State at = linear_.state({time_, vertex_values_, vertex_values_});
  Array<double> load(problem.domain.rows());
  linear_.assembler().assemble(problem.terms.steady, at, matrix, load);
  if (const NodalHeat sharp = sharp_terms(shift); !sharp.empty()) {
    const Array<double> capacities = sharp.capacity(means_);
    Array<double> of_cells(dofs().owned_size(), 0.0);
    space_.for_each_cell([&](int /*thread*/, Index cell) {
      of_cells[space_.start(cell)] = capacities[cell] * space_.reference(cell).constant();
    });
    const Array<double> lumped = dg::load_on_vertices(space_, of_cells);
    problem.domain.for_each_row(
        [&](Index row) { matrix[solve::diagonal_place(problem.domain.pattern, row)] += lumped[row]; });
  }
  if (shift == 0) return;
  Array<double> capacities(matrix.size());
  linear_.assembler().assemble(problem.terms.mass, at, capacities, load);
  for (std::size_t i = 0; i < matrix.size(); ++i) matrix[i] += shift * capacities[i];
}

void DiscontinuousGalerkin::update_jacobian(double shift) {
  if (shift_ == shift) return;
  solve::LinearSolver& linear_solver = solver();
  dg::DgMatrix& matrix = jacobian();
  // Taking most of M out again would leave its rounding in A. Only an A that does not depend on u gets this
  // far.
  if (shift < 1e-2 * largest_shift_) {
    Array<double> unused(load_.size());
    assembler_.assemble(steady_, state({time_, zero().values}), &matrix, unused);
    shift_.reset();
    largest_shift_ = 0;
  }
  largest_shift_ = std::max(largest_shift_, shift);
  if (const double more = shift - std::exchange(shift_, shift).value_or(0); more != 0)
    space_.for_each_cell(
        [&](int /*thread*/, Index cell) { matrix.add(cell, cell, more, storage_.matrix_of(cell)); });
  if (two_level_) {
    assemble_linear(shift, two_level_->linear_matrix());
    two_level_->set_up();
  }
  linear_solver.accept_matrix();
}

dg::DgMatrix& DiscontinuousGalerkin::jacobian() { return jacobian_ ? *jacobian_ : jacobian_.emplace(space_); }

solve::LinearSolver& DiscontinuousGalerkin::solver() {
  if (solver_) return *solver_;
  dg::DgMatrix& matrix = jacobian();
  solve::SolverSetup setup{
      .settings = problem.input.solver, .symmetric = problem.symmetric(), .dimension = dofs().mesh.dimension};
  setup.product = [&matrix, ghosted = Array<double>(dofs().ghosted_size())](std::span<const double> x,
                                                                            std::span<double> y) mutable {
    copy_into(x, ghosted);
    matrix.map().update_ghosts(ghosted);
    parallel_for(y.size(), [y](std::size_t i) { y[i] = 0; });
    matrix.add_product(ghosted, 1, y);
  };

  if (uses_two_levels(setup.settings)) {
    linear_.assembler();
    Array<std::uint8_t> fixed = linear_.dirichlet()->mask();
    const FloatingBodies floating(linear_, !problem.input.time);
    for (const std::size_t vertex : floating.anchors()) fixed[vertex] = 1;
    problem.domain.halo.update(fixed);
    dg::TwoLevel& levels = two_level_.emplace(space_, matrix, setup.symmetric, std::move(fixed));
    setup.preconditioner = [&levels](auto residual, auto correction) { levels.apply(residual, correction); };
    setup.preconditioner_name = "two-level";
  } else if (setup.settings.method != solve::SolverMethod::direct) {
    matrix.near_null_space = {constants().one};
  }
  return solver_.emplace(matrix, std::move(setup), Array<std::uint8_t>(), unit_);
}

std::unique_ptr<solve::SparseMatrix> DiscontinuousGalerkin::assemble_apart(const Iterate& at,
                                                                           std::span<double> load) {
  auto matrix = std::make_unique<dg::DgMatrix>(space_);
  assembler_.assemble(with_values(problem, problem.terms.steady), state(at), matrix.get(), load);
  add_carried(at, 0, *matrix, load);
  return matrix;
}

Balance DiscontinuousGalerkin::keep_within(const expression::Interval& /*range*/, double /*time*/,
                                           Array<double>& /*u*/) {
  throw std::logic_error("the case file lets only linear elements be bounded");
}

Discretisation& DiscontinuousGalerkin::for_dry_run() {
  solve::SparseMatrix::require_indices(dofs());
  return linear_;
}

// The solver factorises the thin cells.
double DiscontinuousGalerkin::memory_mb(double estimate) const {
  if (!uses_two_levels(problem.input.solver)) return estimate;
  const Comm& comm = dofs().comm;
  const double needed = estimate + dg::TightPart(space_).memory_mb();
  require_memory(comm, problem.input.mesh.place, static_cast<double>(comm.sum<GlobalIndex>(space_.owned)),
                 needed, "a lower order, fewer thin cells", 1);
  return needed;
}

Array<double> DiscontinuousGalerkin::nodal_values(const fem::Function& u) const {
  return dg::displayed_values(space_, u.values);
}

mesh::Tallies DiscontinuousGalerkin::tallies(const fem::Function& u) const {
  return dg::tally_of(space_, u.values);
}

std::vector<double> DiscontinuousGalerkin::values_at(const mesh::Probes& probes,
                                                     const fem::Function& u) const {
  return dg::probe_values(space_, probes, u.values);
}

fem::ErrorSums DiscontinuousGalerkin::errors(const fem::Function& u, const expression::Expression& exact,
                                             double time) const {
  return dg::errors_of(space_, u.values, exact, time);
}

Supplies DiscontinuousGalerkin::supplies(const Solution& solution) const {
  std::vector<double> flows = assembler_.supplies(
      steady_, state({solution.time, solution.u.values, {}, solution.frozen}), solution.departure);
  const double gross = flows.back();
  flows.pop_back();
  for (const auto& [form, part] : carried_) {
    const std::vector<double> more =
        assembler_.supplies(form, state({solution.time, solution.u.values, {}, solution.frozen}),
                            dg::project(space_, projection_of(part), solution.u.values));
    solve::add_scaled(flows, 1, more);
  }
  return {std::move(flows), gross};
}

}  // namespace weft::physics
