#include "physics/coupled/scalar_member.hpp"

#include "base/subject.hpp"
#include "physics/coupled/output_mesh.hpp"
#include "physics/scalar/inflow_check.hpp"
#include "physics/scalar/results.hpp"
#include "physics/scalar/steady.hpp"
#include "physics/scalar/transient.hpp"
#include "solve/algebra.hpp"

namespace weft::physics {

ScalarMember::ScalarMember(const casefile::Case& the_input, LoadedMesh mesh,
                           const assembly::Resources& resources, Timings& timings, const Links& links)
    : Member(the_input),
      setup(the_input, std::move(mesh), resources, timings, links),
      system(dynamic_cast<ContinuousGalerkin&>(*setup.system)),
      given_(system.dirichlet()->mask()),
      floating_(system, !input.time || input.time->from_steady),
      solution_{system.zero()} {
  refuse_floating_start(setup.problem, floating_);
  set_state(solution_.u.values);
}

void ScalarMember::set_time(double time) {
  Member::set_time(time);
  stage_ = Stage{time};
  if (!input.time) solution_.time = time;
}

void ScalarMember::take_state_of(const Solution& solution) {
  const bool has_departure = !solution.departure.empty() && !floats() && !input.discretisation.bounded;
  Array<double> departure =
      has_departure ? solution.departure : system.plus(solution.u.values, -setup.problem.level);
  if (dofs().comm.any(!are_equal(departure, state()))) set_state(std::move(departure));
}

void ScalarMember::take_first_state() {
  system.solver();
  solution_.u = input.time ? first_state(system, checkpoint_) : system.first_iterate();
  take_state_of(solution_);
}

void ScalarMember::enter_stage(StageEquations& equations) {
  lent_ = &equations;
  look();
  set_state(with_given(equations.solution().departure));
}

void ScalarMember::adopt(const Solution& solution) {
  take_state_of(solution_ = solution);
  effort = system.effort;
  largest_ = std::max(largest_, solve::largest_of(dofs().comm, state()));
}

// A field that has decayed to nothing is judged against what it was.
std::vector<double> ScalarMember::scales(std::span<const double> values) const {
  return {std::max(
      {solve::largest_of(dofs().comm, values), 1e-3 * largest_, 1e-6 * std::abs(setup.problem.level)})};
}

Array<double> ScalarMember::with_given(Array<double> state) const {
  Array<double> u(state.size());
  system.dirichlet()->apply(time(), u);
  parallel_for(u.size(),
               [&](std::size_t i) { state[i] = given_[i] != 0 ? u[i] - setup.problem.level : state[i]; });
  return state;
}

void ScalarMember::solve_own(int max_iterations) {
  Solution& solution = equations().solution();
  solution.u.values = equations().values_of(copied(state()));
  equations().solve(max_iterations);
  effort = system.effort;
  if (lent_ == nullptr) measure_steady(system, solution);
  if (lent_ == nullptr && time() > 0 && input.discretisation.bounded) {
    AllowedRange allowed(setup.problem);
    bound_steady(system, solution, allowed);
  }
  take_state_of(solution);
}

void ScalarMember::judge() {
  const Subject subject(input.name);
  look();
  judge_steady(system, solution_, floating_);
  take_state_of(solution_);
}

Array<double> ScalarMember::own_defect() {
  Array<double> result = equations().defect(state());
  if (floats()) floating_.spread_mismatch(result);
  return result;
}

void ScalarMember::linearise_own() {
  equations().solution().frozen.clear();
  equations().linearise(state());
}

Array<double> ScalarMember::own_correction(std::span<const double> defect, double reduction) {
  Array<double> result = setup.problem.timings.measure(
      Phase::solve, [&] { return system.solver().correction(defect, reduction); });
  if (floats()) floating_.centre(result);
  return result;
}

void ScalarMember::show(fem::SharedField& shared, int /*components*/) {
  shared.set(0, fem::CellValues::of_nodes(dofs().comm, dofs().mesh,
                                          system.plus(copied(state()), setup.problem.level)));
}

nlohmann::ordered_json ScalarMember::summary(const mesh::Probes& probes) {
  if (setup.problem.is_carried) warn_of_carried_inflow(system, solution_);
  nlohmann::ordered_json all = setup.summary_of(solution_, system.tallies(solution_.u));
  all["probes"] = nlohmann::ordered_json::array();
  for (Index i = 0; const double value : probes.read(solution_.u.values))
    all["probes"].push_back(probes.is_lost(i++) ? nlohmann::ordered_json() : nlohmann::ordered_json(value));
  return all;
}

std::vector<io::Field> ScalarMember::fields(OutputMesh& output) {
  std::vector<io::Field> own = fields_of(system, solution_);
  std::vector<io::Field> all;
  all.push_back({input.name, false, 1, output.at_nodes(*this, own[0].values)});
  all.push_back({named("flux"), true, 3, output.at_cells(*this, std::move(own[1].values), 3)});
  return all;
}

}  // namespace weft::physics
