#include "physics/scalar/continuous.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "assembly/device/assembler.hpp"
#include "base/error.hpp"
#include "base/log.hpp"
#include "base/text.hpp"
#include "expression/evaluator.hpp"
#include "fem/coarsening.hpp"
#include "fem/sampling.hpp"
#include "mesh/cell.hpp"
#include "physics/scalar/diagnosis.hpp"
#include "physics/scalar/initial.hpp"
#include "physics/scalar/level.hpp"
#include "physics/scalar/redistribution.hpp"
#include "solve/algebra.hpp"

namespace weft::physics {
namespace {

/// In place of a form's load at order 2, where the integrals of the corners' shape functions may be 0 or
/// negative. The other nodes of each cell make up for those.
Array<double> positive_weights(const mesh::Mesh& mesh, const assembly::WeakForm& form, double time,
                               Simd simd) {
  Array<double> weights(mesh.points.size(), 0.0);
  for (const mesh::Block<Index>& block : mesh.cells()) {
    for (Index first = 0, end = 0; first < block.size(); first = end) {
      end = block.end_of_run(first);
      const int integrand = form.of_label[block.labels[first]];
      if (integrand < 0) continue;
      Array<Point> centres;
      for (Index cell = first; cell < end; ++cell)
        centres.push_back(mesh::mean_over(mesh.points, block[cell]));
      const Array<double> factors =
          expression::evaluate(form.integrands[integrand].coefficients[SOURCE], centres, time, simd);
      with_element(block.shape, block.order, [&]<class E>(E /*element*/) {
        for (Index cell = first; cell < end; ++cell) {
          std::array shares = mesh::Cell<E>(mesh, cell).shares();
          const double volume = std::reduce(shares.begin(), shares.end());
          for (double& share : shares) share = std::max(share, 1e-9 * volume);
          const double scale = factors[cell - first] * volume / std::reduce(shares.begin(), shares.end());
          for (int r = 0; r < E::nodes; ++r) weights[block[cell][r]] += scale * shares[r];
        }
      });
    }
  }
  return weights;
}

std::vector<partition::Interpolation> levels_for(const Problem& problem, const partition::DofMap& dofs,
                                                 std::span<const std::uint8_t> fixed) {
  const bool multigrid = problem.input.solver.method == solve::SolverMethod::multigrid;
  const bool refined = multigrid && !problem.domain.lineage.empty();
  if (multigrid && !refined && problem.input.mesh.refine > 0 && !problem.input.contacts.empty()) {
    throw InputError(
        "{} parts the mesh, and solver.method = \"multigrid\" then cannot use the coarser meshes of "
        "mesh.refine. "
        "Set solver.method = \"amg\".",
        problem.input.contacts.at(0).place);
  }
  if (multigrid && !refined && dofs.mesh.order() == 1) {
    throw InputError(
        "solver.method = \"multigrid\" needs coarser meshes here. Set mesh.refine on a coarse mesh, or "
        "solver.method = \"amg\".");
  }
  std::vector<partition::Interpolation> levels = fem::coarser_spaces(problem.domain, dofs, fixed, refined);
  if (refined && levels.empty())
    notice("every vertex of the coarser meshes has a Dirichlet value, so the solver is amg.");
  return levels;
}

}  // namespace

ContinuousGalerkin::ContinuousGalerkin(const Problem& the_problem, const partition::DofMap& the_dofs)
    : Discretisation(the_problem),
      dofs_(the_dofs),
      steady_form_(about_level(problem.terms.steady, problem.level)),
      dirichlet_(dofs_, problem.labels, problem.resources.simd),
      flow_(problem.flow_on(dofs_)),
      nonlocal_(problem, dofs_) {}

fem::Function ContinuousGalerkin::initial_state() { return {"u", &dofs_, initial_values(*this)}; }

fem::Function ContinuousGalerkin::first_iterate() const {
  const casefile::Case& input = problem.input;
  const std::optional<casefile::Setting> start =
      input.time && !input.time->from_steady ? input.time->initial : input.nonlinear.guess;
  fem::Function u{
      "u", &dofs_,
      start ? checked_values(*start, dofs_.mesh.points, dofs_.mesh.dimension, 0, problem.resources.simd)
            : filled(dofs_.ghosted_size(), problem.nonlinear() ? starting_level(*this) : problem.level)};
  if (start && start->scalar().uses_field()) dofs_.update_ghosts(u.values);
  dirichlet_.apply(0, u.values);
  return u;
}

Constants ContinuousGalerkin::constants() const {
  Array<Index> bodies = copied(problem.bodies.of_vertex);
  if (dofs_.mesh.order() > 1) {
    bodies.resize(dofs_.ghosted_size());
    for (const mesh::Block<Index>& block : problem.domain.mesh.cells()) {
      for (Index cell = 0; cell < block.size(); ++cell) {
        for (const Index node : dofs_.mesh.blocks[block.shape][cell])
          bodies[node] = problem.bodies.of_vertex[block[cell][0]];
      }
    }
  }
  bodies.resize(dofs_.rows());
  return {filled(dofs_.rows(), 1.0), mesh::node_volumes(dofs_.mesh), std::move(bodies)};
}

Array<double> ContinuousGalerkin::plus(Array<double> u, double constant) const {
  parallel_for(u.size(), [values = u.data(), constant](std::size_t i) { values[i] += constant; });
  return u;
}

double ContinuousGalerkin::total(std::span<const double> load) const {
  return solve::sum_of(dofs_, [&](Index row) { return load[row]; });
}

assembly::Assembler& ContinuousGalerkin::assembler() {
  if (assembler_) return *assembler_;
  problem.timings.measure(Phase::setup, [&] {
    assembler_ = problem.resources.assembler(dofs_, problem.symmetric(), problem.is_coupled);
    if (std::ranges::none_of(problem.labels,
                             [](const LabelSettings& label) { return label.settings.contains("inlet"); }))
      return;
    auto with_inlets = std::make_unique<assembly::InletAssembler>(std::move(assembler_), dofs_, steady_form_,
                                                                  problem.resources.simd);
    inlets_ = with_inlets.get();
    assembler_ = std::move(with_inlets);
  });
  return *assembler_;
}

assembly::State ContinuousGalerkin::state(const Iterate& at) const {
  return {at.time, problem.nonlinear() || problem.is_coupled ? at.medium() : std::span<const double>(),
          at.rate, flow_};
}

void ContinuousGalerkin::assemble_unchecked(const assembly::WeakForm& form, const Iterate& at,
                                            std::span<double> matrix, std::span<double> load) {
  assembly::Assembler& worker = assembler();
  effort = problem.timings.measure(Phase::assemble,
                                   [&] { return worker.assemble(form, state(at), matrix, load); });
}

// A bad coefficient reaches the diagonal or the load of every row that its element touches.
void ContinuousGalerkin::check_rows(const Iterate& at, std::span<const double> matrix,
                                    std::span<const double> load) const {
  dofs_.for_each_row([&](Index row) {
    if (!std::isfinite(matrix[solve::diagonal_place(dofs_.pattern, row)] + load[row]))
      blame_coefficient(dofs_.mesh, problem.labels, state(at), row);
  });
  dofs_.comm.sync();
}

void ContinuousGalerkin::assemble_form(const assembly::WeakForm& form, const Iterate& at,
                                       std::span<double> matrix, std::span<double> load) {
  assemble_unchecked(form, at, matrix, load);
  check_rows(at, matrix, load);
}

void ContinuousGalerkin::assemble_equations(const Iterate& at, std::span<double> matrix,
                                            std::span<double> load) {
  assemble_unchecked(problem.terms.steady, at, matrix, load);
  add_carried(at, 0, matrix, load);
  check_rows(at, matrix, load);
  add_nonlocal(at, matrix, load);
}

void ContinuousGalerkin::add_nonlocal(const Iterate& at, std::span<double> matrix, std::span<double> load) {
  if (nonlocal_.empty()) return;
  problem.timings.measure(Phase::assemble, [&] { nonlocal_.add(state(at), matrix, load); });
  nonlocal_.check(at.time);
  check_rows(at, matrix, load);
}

Values& ContinuousGalerkin::spare_matrix() {
  if (!spare_matrix_.owner) spare_matrix_ = problem.resources.allocate(dofs_.pattern.size());
  return spare_matrix_;
}

NodalHeat ContinuousGalerkin::nodal_heat(std::span<const NodalTerm> terms, double time) {
  NodalHeat heat(std::span(dofs_.mesh.points).first(dofs_.rows()), time, problem.resources.simd);
  for (const NodalTerm& term : terms) {
    Array<double> weights = dofs_.mesh.order() > 1
                                ? positive_weights(dofs_.mesh, term.form, time, problem.resources.simd)
                                : Array<double>(dofs_.rows());
    if (dofs_.mesh.order() == 1) assemble_unchecked(term.form, {time, {}}, spare_matrix(), weights);
    heat.add(term.part, weights);
  }
  return heat;
}

NodalHeat ContinuousGalerkin::add_carried(const Iterate& at, double level, std::span<double> matrix,
                                          std::span<double> load) {
  const std::span<const Point> points = dofs_.mesh.points;
  NodalHeat outflows(points.first(dofs_.rows()), at.time, problem.resources.simd);
  for (std::size_t index = 0; const auto& [form, part] : problem.terms.carried) {
    if (!carrier_.owner) carrier_ = problem.resources.allocate(dofs_.pattern.size());
    Array<double> brought(dofs_.rows());
    assemble_unchecked(form, at, carrier_, brought);
    nonlocal_.add_carried(index++, state(at), carrier_, brought);
    const Array<double> heat = expression::evaluate(part.heat, points, at.time, problem.resources.simd, at.u);
    const Array<double> slope =
        expression::evaluate(part.capacity, points, at.time, problem.resources.simd, at.u);
    Array<double> diagonal(dofs_.rows());
    dofs_.for_each_row([&](Index row) {
      load[row] += brought[row];
      diagonal[row] = std::max(0.0, carrier_[solve::diagonal_place(dofs_.pattern, row)]);
      dofs_.pattern.for_each_entry(row, [&](Index column, std::size_t place) {
        if (carrier_[place] == 0) return;  // The formula need not be valid in other materials.
        matrix[place] += carrier_[place] * slope[column];
        load[row] -= carrier_[place] * (heat[column] - slope[column] * (at.u[column] - level));
      });
    });
    if (part.sharp) outflows.add(part, diagonal);
  }
  return outflows;
}

// Inlets, carried heat and the nonlocal terms are added to the matrix on the host, and the axisymmetric
// assembler returns it there too.
bool ContinuousGalerkin::can_stay_on_device() {
  constexpr std::size_t bytes_per_entry = ResidentEquations::bytes_per_entry + solve::device_bytes_per_entry;
  return dofs_.comm.size() == 1 && solver_ && solver_->convergence().backend == "device" &&
         problem.terms.carried.empty() && nonlocal_.empty() &&
         dynamic_cast<assembly::DeviceAssembler*>(&assembler()) != nullptr &&
         bytes_per_entry * dofs_.pattern.size() <= problem.resources.solver_memory() / 2;
}

void ContinuousGalerkin::leave_device() {
  host_jacobian().fetch();
  host_jacobian().resident.reset();
  if (!problem.input.time) resident_->fetch(host_jacobian().values());
  resident_.reset();
}

void ContinuousGalerkin::assemble_resident(const Iterate& at, bool trial, std::span<double> load) {
  auto& worker = dynamic_cast<assembly::DeviceAssembler&>(assembler());
  effort = problem.timings.measure(Phase::assemble, [&] {
    return worker.assemble_resident(steady_form_, state(at), resident_->room(trial), load);
  });
}

void ContinuousGalerkin::assemble(const Iterate& at) {
  const bool first = !load_.owner;
  const bool steady = !problem.input.time;
  if (!first && !steady && !varies(steady_form_) && !problem.flows_nonlinearly() &&
      !problem.input.equation.capturing && !problem.loose_settings_change())
    return;
  if (first) load_ = problem.resources.allocate(dofs_.rows());
  if (first && can_stay_on_device())
    resident_ = std::make_unique<ResidentEquations>(*problem.resources.device(), dofs_);
  if (resident_) {
    assemble_resident(at, false, load_);
    outflows_ = add_carried(at, problem.level, {}, load_);
    shift_.reset();
    // The host looks into any row that may be spoilt.
    const Array<double>& diagonal = resident_->sum_rows();
    const auto is_doubtful = [&](Index row) {
      return !std::isfinite(diagonal[row] + load_[row]) || (steady && diagonal[row] == 0);
    };
    if (!selected(dofs_.rows(), is_doubtful).empty()) leave_device();
  }
  if (!resident_) assemble_on_host(at);
  if (steady && !problem.nonlinear() && problem.input.name.empty() &&
      problem.input.output.sensitivities.empty())
    drop_assembler();
}

// In a transient case, a coefficient that depends on t often leaves the matrix as it was, and then the
// preconditioner can stay.
void ContinuousGalerkin::assemble_on_host(const Iterate& at) {
  const bool first = !matrix_.owner;
  const bool steady = !problem.input.time;
  const std::span<double> matrix = steady ? host_jacobian().values() : spare_matrix();
  assemble_unchecked(steady_form_, at, matrix, load_);
  outflows_ = add_carried(at, problem.level, matrix, load_);
  check_rows(at, matrix, load_);
  add_nonlocal(at, matrix, load_);
  if (!steady) std::swap(matrix_, spare_matrix_);
  if (steady || first || dofs_.comm.any(!are_equal(matrix_, spare_matrix_))) shift_.reset();
  if (steady) refuse_empty_rows();
}

void ContinuousGalerkin::refuse_empty_rows() {
  const std::span<const double> matrix = host_jacobian().values();
  const Array<std::uint8_t> fixed = dirichlet_.mask();
  dofs_.for_each_row([&](Index row) {
    bool empty = fixed[row] == 0 && matrix[solve::diagonal_place(dofs_.pattern, row)] == 0;
    if (empty)
      dofs_.pattern.for_each_entry(row,
                                   [&](Index /*column*/, std::size_t place) { empty &= matrix[place] == 0; });
    if (!empty) return;
    throw InputError("{}: nothing determines u at {}: the diffusivity is 0 all around it{}.",
                     problem.input.file.string(), position_text(dofs_.mesh.points[row], dofs_.mesh.dimension),
                     problem.nonlinear() ? ". If that is only so at the start, set solver.guess" : "");
  });
}

Array<double> ContinuousGalerkin::defect(std::span<const double> departure) {
  if (resident_) return resident_->defect(false, load_, departure);
  return solve::defect_of(dofs_, problem.input.time ? matrix_ : host_jacobian().values(), load_, departure);
}

Array<double> ContinuousGalerkin::trial_defect(const Iterate& at, std::span<const double> departure) {
  Array<double> load(dofs_.rows());
  if (resident_) {
    assemble_resident(at, true, load);
    return resident_->defect(true, load, departure);
  }
  assemble_unchecked(steady_form_, at, spare_matrix(), load);
  add_carried(at, problem.level, spare_matrix_, load);
  if (!nonlocal_.empty())
    problem.timings.measure(Phase::assemble, [&] { nonlocal_.add(state(at), spare_matrix_, load); });
  return solve::defect_of(dofs_, spare_matrix_, load, departure);
}

// In a good conductor the rounding of A may be more than all of shift M, so their row sums are taken apart.
void ContinuousGalerkin::update_jacobian(double shift) {
  if (storage_.take_change()) {
    shift_.reset();
    if (resident_) resident_->forget_mass();
  }
  if (std::exchange(shift_, shift) == shift) return;
  if (resident_) return resident_->update_jacobian(solver(), storage_, shift);
  if (!problem.input.time) return solver().accept_matrix();
  const std::span<double> matrix = host_jacobian().values();
  copy_into(matrix_, matrix);
  Array<double> sums = solve::row_sums(dofs_, matrix_);
  if (shift != 0) storage_.add_to(matrix, sums, shift);
  solver().accept_matrix(std::move(sums));
}

Array<double> ContinuousGalerkin::limited(std::span<const double> u, Array<double> step) {
  NodalHeat own = outflows_.value_or(NodalHeat({}, 0, problem.resources.simd));
  if (shift_.value_or(0) != 0) own.add(storage_.lumped_heat(), shift_.value_or(0));
  if (!own.is_sharp()) return step;
  step = own.limited(u, host_jacobian().diagonal(), std::move(step));
  dofs_.update_ghosts(step);
  return step;
}

Balance ContinuousGalerkin::keep_within(const expression::Interval& range, double time, Array<double>& u) {
  NodalHeat heat = nodal_heat(problem.terms.contents, time);
  if (heat.empty()) heat.add({1.0, expression::Variable::u, 1.0}, mesh::node_volumes(dofs_.mesh));
  return redistribute(*this, heat, range, u);
}

// Only a steady Jacobian comes straight from the assembler, and memory that suits that repays only several
// assemblies.
solve::SparseMatrix& ContinuousGalerkin::host_jacobian() {
  if (jacobian_) return *jacobian_;
  const bool pinned = !problem.input.time && problem.nonlinear();
  return jacobian_.emplace(dofs_, pinned ? problem.resources.allocate(dofs_.pattern.size()) : Values());
}

// A caller that has A before the solver does may change it.
solve::SparseMatrix& ContinuousGalerkin::jacobian() {
  if (resident_ && !problem.input.time && !shift_) leave_device();
  host_jacobian().fetch();
  return host_jacobian();
}

solve::LinearSolver& ContinuousGalerkin::solver() {
  if (solver_) return *solver_;
  const assembly::Resources& resources = problem.resources;
  const std::optional<casefile::TimeSettings>& time = problem.input.time;
  const bool beside_assembly = time || problem.nonlinear();
  return solver_.emplace(
      host_jacobian(),
      solve::SolverSetup{
          .settings = problem.input.solver,
          .symmetric = problem.symmetric(),
          .dimension = dofs_.mesh.dimension,
          .options = solve::SolverOptions(problem.input.petsc_prefix),
          .coarser_spaces = [this] { return levels_for(problem, dofs_, dirichlet_.mask()); },
          .expected_solves = !time              ? 1
                             : time->adaptive() ? 100.0
                                                : time->steps,
          .device = {resources.solver_device(), resources.solver_memory() / (beside_assembly ? 2 : 1)}},
      dirichlet_.mask());
}

std::unique_ptr<solve::SparseMatrix> ContinuousGalerkin::assemble_apart(const Iterate& at,
                                                                        std::span<double> load) {
  auto matrix = std::make_unique<solve::SparseMatrix>(dofs_);
  assemble_equations(at, matrix->values(), load);
  return matrix;
}

fem::ErrorSums ContinuousGalerkin::errors(const fem::Function& u, const expression::Expression& exact,
                                          double time) const {
  return fem::errors_of({dofs_.mesh, u.values, time, problem.resources.simd}, exact);
}

// By the rule that assembled them. A uniform source needs only its region's volume.
Supplies ContinuousGalerkin::supplies(const Solution& solution) const {
  const expression::Expression departure = expression::Variable::u;
  const expression::Expression u =
      solution.frozen.empty() ? departure + problem.level : expression::Variable::rate;
  fem::Formulas formulas{2, std::vector<std::vector<expression::Expression>>(problem.labels.size())};
  std::vector<double> uniform(problem.labels.size(), 0.0);
  for (Index label = 0; label < count_of(problem.labels); ++label) {
    if (steady_form_.of_label[label] < 0 || assembly::is_inlet(steady_form_, label)) continue;
    const auto& c = steady_form_.integrands[steady_form_.of_label[label]].coefficients;
    const auto at_level = [&](const expression::Expression& formula) {
      return formula.substituted(expression::Variable::u, u)
          .substituted(expression::Variable::t, solution.time);
    };
    const expression::Expression formula = at_level(c[SOURCE]) - at_level(c[REACTION]) * departure;
    uniform[label] = formula.constant().value_or(0);
    if (!formula.constant()) formulas.of_label[label] = {formula, {expression::Operation::abs, {formula}}};
  }
  if (measures_.empty() && std::ranges::any_of(uniform, [](double value) { return value != 0; }))
    tallies(solution.u);

  const std::vector<double> integrals = fem::integrate(
      dofs_.comm, {dofs_.mesh, solution.departure, solution.time, problem.resources.simd, solution.frozen},
      formulas, mesh::Accuracy::assembly);
  Supplies result;
  for (std::size_t label = 0; label < uniform.size(); ++label) {
    const double even = uniform[label] == 0 ? 0 : uniform[label] * measures_[label].measure;
    result.of_label.push_back(even + integrals[2 * label]);
    if (std::ranges::none_of(problem.enclosures, [&](const Enclosure& one) { return one.members()[label]; }))
      result.gross += std::abs(even) + integrals[2 * label + 1];
  }
  if (inlets_ != nullptr) add_inlets(solution, result);
  nonlocal_.add_supplies(state({solution.time, solution.u.values, {}, solution.frozen}), solution, result);
  return result;
}

std::vector<assembly::JointAssembler::Totals> ContinuousGalerkin::joint_totals(
    const Solution& solution) const {
  return nonlocal_.joint_totals(state({solution.time, solution.u.values, {}, solution.frozen}),
                                solution.departure);
}

std::vector<double> ContinuousGalerkin::integrals(const fem::Function& u) const {
  return (weights_ ? *weights_ : weights_.emplace(dofs_.mesh)).integrals(dofs_.comm, u.values);
}

void ContinuousGalerkin::add_inlets(const Solution& solution, Supplies& supplies) const {
  const assembly::State at = state({solution.time, solution.u.values, {}, solution.frozen});
  std::vector<double> flows = inlets_->inflows(steady_form_, at, solution.departure);
  for (const auto& [form, part] : problem.terms.carried) {
    const Array<double> heat = expression::evaluate(part.heat, dofs_.mesh.points, at.time,
                                                    problem.resources.simd, solution.u.values);
    solve::add_scaled(flows, 1, inlets_->inflows(form, at, heat));
  }
  dofs_.comm.reduce(flows, MPI_SUM);
  solve::add_scaled(supplies.of_label, 1, flows);
  for (const double flow : flows) supplies.gross += std::abs(flow);
}

mesh::Tallies ContinuousGalerkin::tallies(const fem::Function& u) const {
  mesh::Tallies result = mesh::tally(dofs_.comm, dofs_.mesh, u.values);
  measures_ = result.labels;
  return result;
}

}  // namespace weft::physics
