#include "physics/fluid/member.hpp"

#include "base/subject.hpp"
#include "base/text.hpp"
#include "base/warnings.hpp"
#include "expression/evaluator.hpp"
#include "physics/coupled/output_mesh.hpp"
#include "physics/fluid/opening_checks.hpp"
#include "physics/vector/surfaces.hpp"
#include "solve/algebra.hpp"

namespace weft::physics {
namespace {

/// By order. More makes multigrid slower, and less lets its smoother grow along the long sweeps of a large
/// mesh.
constexpr std::array pressure_smoothing{7.0, 6.0};
/// The stabilisation may take this part of what the viscosity dissipates. In a duct, the pressure drop is too
/// high by 1.4 times that part. Where walls drive the flow, much of it stays in their singular corners and
/// does no harm.
constexpr double most_numerical_dissipation = 0.15, most_in_through_flow = 0.04;
constexpr double most_reynolds_at_doubtful_inlet = 20;

/// Where two meet, a wall at rest wins over a moving one, and that over an inlet.
int precedence_of(Opening opening, const LabelSettings& label, int boundaries) {
  const int rank = opening == Opening::inlet ? 0 : wall_moves(label) ? 1 : 2;
  return rank * boundaries + (label.boundaries.empty() ? 0 : label.boundaries.back());
}

}  // namespace

FluidMember::FluidMember(const casefile::Case& the_input, LoadedMesh mesh,
                         const assembly::Resources& resources, Timings& timings, const Links& links)
    : VectorMember(the_input, assembly::Law::navier_stokes, std::move(mesh), resources, timings, links),
      openings_(openings_of(input, dofs().mesh, labels())) {
  find_level();
  const auto uniform_pressure = [pressure = dimension()](const Point& /*place*/) {
    FreeModes::Values values{};
    values[pressure] = 1;
    return values;
  };
  Definition definition{{},
                        std::vector(dimension() + 1, std::vector<LabelSettings>(labels().size())),
                        {uniform_pressure},
                        [&](Index label) { return has_pressure(openings_[label]); },
                        dimension(),
                        pressure_smoothing.at(dofs().mesh.order() - 1)};
  for (Index label = 0; label < count_of(labels()); ++label) {
    const casefile::Settings& settings = labels()[label].settings;
    const Opening opening = openings_[label];
    std::optional<assembly::SystemCoefficients>& c = definition.coefficients.emplace_back();
    if (dofs().mesh.is_cell_label(label)) c = fluid_of(settings);
    if (opening == Opening::inlet || has_pressure(opening)) c.emplace()[IS_OPEN] = 1.0;
    if (opening == Opening::symmetry) c.emplace()[IS_SYMMETRY] = 1.0;
    if (opening == Opening::outlet) (*c)[IS_OUTLET] = 1.0;
    if (has_pressure(opening))
      std::tie((*c)[HAS_PRESSURE], (*c)[OUTLET_PRESSURE]) =
          std::pair(1.0, entry_of(settings, "pressure") - level_);
    for (int d = 0; d < dimension() && (opening == Opening::wall || opening == Opening::inlet); ++d) {
      casefile::Setting value = settings.contains("velocity") ? settings.at("velocity")
                                                              : casefile::Setting{input.place, "0", {}, 0};
      std::tie(value.values, value.rows) = std::pair(std::vector{entry_of(settings, "velocity", d)}, 0);
      definition.held[d][label] = {{{"value", value}},
                                   {precedence_of(opening, labels()[label], count_of(input.boundaries))}};
    }
  }
  define(std::move(definition));
  if (!dofs().comm.any(std::ranges::any_of(std::views::iota(0, dofs().rows()), [&](Index node) {
        return given()[node * (dimension() + 1) + 1] == 0;
      })))
    throw InputError(
        "{} has all its nodes on walls and inlets, so nothing can flow. Refine the mesh, or set "
        "discretization.order = 2.",
        input.place);
  full_form_ = form_;
  inlets_ = std::make_unique<Inlets>(input, dofs(), labels(), held(), resources.simd);
  PressureInlets pressure_inlets = pressure_inlets_of(input, joined(), labels(), openings_, given());
  shapes_ = std::move(pressure_inlets.profiles);
  free_inlets_ = std::move(pressure_inlets.free);
}

// Pressures that differ by a millipascal at one atmosphere then keep their digits.
void FluidMember::find_level() {
  std::optional<double> least;
  for (Index label = 0; label < count_of(labels()); ++label) {
    if (!has_pressure(openings_[label])) continue;
    const expression::Expression pressure = entry_of(labels()[label].settings, "pressure");
    const double own =
        pressure.uses_field()
            ? 0
            : expression::evaluate(pressure, std::span(&dofs().mesh.bounds.low, 1), 0, resources_.simd)[0];
    if (std::isfinite(own)) least = std::min(least.value_or(own), own);
  }
  level_ = least.value_or(0);
}

assembly::SystemCoefficients FluidMember::fluid_of(const casefile::Settings& settings) const {
  assembly::SystemCoefficients c;
  for (const auto& [key, which] : {std::pair{"density", DENSITY}, {"viscosity", VISCOSITY}}) {
    if (!settings.contains(key))
      throw InputError("{} needs a {}, for itself or in each of its regions.", input.place, key);
    c[which] = guarded(entry_of(settings, key), settings, key, 1);
  }
  for (int d = 0; d < dimension(); ++d) c[FLUID_FORCE + d] = entry_of(settings, "body_force", d);
  return c;
}

void FluidMember::set_strength(double strength) {
  form_ = full_form_;
  for (std::optional<assembly::SystemCoefficients>& c : form_.of_label) {
    if (c) (*c)[VISCOSITY] = (*c)[VISCOSITY] / strength;
  }
  set_state(copied(state()));
}

Array<double> FluidMember::with_given(Array<double> state) const {
  state = VectorMember::with_given(std::move(state));
  inlets_->apply(time(), state);
  return state;
}

std::array<double, 2> FluidMember::mean_properties() const {
  const mesh::Mesh& mesh = dofs().mesh;
  fem::Formulas formulas{3, std::vector<std::vector<expression::Expression>>(labels().size())};
  for (Index label = 0; label < count_of(labels()); ++label) {
    if (mesh.is_cell_label(label))
      formulas.of_label[label] = {entry_of(labels()[label].settings, "density"),
                                  entry_of(labels()[label].settings, "viscosity"), 1.0};
  }
  Point sums{};
  for (std::size_t i = 0;
       const double part : fem::integrate(dofs().comm, {mesh, magnitudes(), time(), resources_.simd},
                                          formulas, mesh::Accuracy::centroid))
    sums[i++ % 3] += part;
  return {sums[0] / sums[2], sums[1] / sums[2]};
}

Regime FluidMember::regime() const {
  const auto [density, viscosity] = mean_properties();
  return regime_of(dofs(), openings_, state(), viscosity / density);
}

// A fluid at rest under its own weight has only the velocity that rounding makes.
std::vector<double> FluidMember::scales(std::span<const double> values) const {
  const std::size_t size = dimension() + 1;
  std::array<double, 2> largest{};
  for (std::size_t i = 0; i < values.size(); ++i)
    largest[i % size / (size - 1)] = std::max(largest[i % size / (size - 1)], std::abs(values[i]));
  dofs().comm.reduce(largest, MPI_MAX);
  const auto [speed, pressure] = largest;
  const auto [density, viscosity] = properties_;
  const double driven =
      pressure == 0 ? 0 : std::min(std::sqrt(pressure / density), pressure * diameter_ / viscosity);
  std::vector<double> all(dimension(), std::max(speed, 1e-2 * driven));
  all.push_back(std::max({pressure, density * speed * speed, viscosity * speed / diameter_}));
  return all;
}

void FluidMember::refuse_impossible_velocities() const {
  refuse_crossed_walls(dofs(), labels(), openings_, time(), resources_.simd);
  if (!modes().any() || std::ranges::count(openings_, Opening::inlet) == 0) return;
  double through_inlets = 0;
  for (Index label = 0; const Crossing& crossing : crossings())
    through_inlets += openings_[label++] == Opening::inlet ? crossing.gross : 0;
  const FreeModes::Imbalance imbalance = modes().imbalance(residual(form_, state()));
  if (through_inlets > 0 && imbalance.part > 0.01 &&
      std::abs(imbalance.work[0]) > 0.01 * through_inlets / joined().bodies.count)
    throw InputError("{}: a net {:.3g} enters the fluid at {} and cannot leave. Make a boundary an outlet.",
                     input.place, -imbalance.work[0], position_text(imbalance.centre, dimension()));
}

void FluidMember::check() {
  VectorMember::check();
  refuse_impossible_velocities();
}

// The creeping flow that the boundaries' velocities make is smooth and conserves mass. Of what the forces add
// to it only the pressure is taken, since it may need inertia to keep their velocity in bounds.
void FluidMember::take_first_state() {
  check();
  properties_ = mean_properties();
  diameter_ = regime().diameter;
  assembly::SystemForm creeping = full_form_;
  bool has_forces = false;
  for (std::size_t label = 0; label < form_.of_label.size(); ++label) {
    std::optional<assembly::SystemCoefficients>& forced = creeping.of_label[label];
    if (!forced) continue;
    (*forced)[DENSITY] = 0.0;
    assembly::SystemCoefficients& unforced = form_.of_label[label].emplace(*forced);
    for (const int force : {+FLUID_FORCE, FLUID_FORCE + 1, FLUID_FORCE + 2, +OUTLET_PRESSURE})
      has_forces |= !std::exchange(unforced[force], 0.0).is(0);
  }
  linearise_own();
  Array<double> u = solve::combination(1, state(), 1, own_correction(own_defect(), 1e-3));
  if (has_forces) {
    const Array<double> unforced = own_defect();
    form_ = creeping;
    const Array<double> step = own_correction(solve::combination(1, own_defect(), -1, unforced), 1e-6);
    // What the flow carries may have no steady state until the flow that a pressure drives has begun.
    const bool needs_flow = !producers.empty() && std::ranges::count(openings_, Opening::pressure_inlet) > 0;
    const std::size_t size = dimension() + 1;
    for (std::size_t i = 0; i < u.size(); ++i) u[i] += needs_flow || i % size == size - 1 ? step[i] : 0;
  }
  form_ = full_form_;
  if (!std::isfinite(solve::sum_of_sizes(dofs().comm, u)))
    throw NotConverged("the solver did not converge even without inertia. Try solver.method = \"direct\".");
  set_state(std::move(u));
}

std::string FluidMember::why_unsolved(double strength) const {
  const double reynolds = regime().reynolds();
  return fmt::format(
      "{} There is probably no steady laminar flow here, or the mesh is too coarse for it. Check the units, "
      "or refine the mesh{}.{}",
      strength > 0
          ? fmt::format("The flow was found only up to {:.2g} of its Reynolds number, which may be {:.3g}.",
                        strength, reynolds)
      : reynolds > 0 ? fmt::format("The Reynolds number is about {:.3g}.", reynolds)
                     : "It was not found even with far more viscosity.",
      dofs().mesh.order() == 1 ? ", or set discretization.order = 2, as a stratified fluid needs" : "",
      free_inlets_.empty()
          ? ""
          : " An inlet converges better with a flow_rate or a velocity than with a pressure.");
}

void FluidMember::record(const solve::CoupledSystem::Outcome& outcome) {
  if (uses_time() || has_live_given()) refuse_impossible_velocities();
  iterations_ += outcome.iterations;
  convergence_.residual = outcome.change;
}

void FluidMember::solve_own(int max_iterations) {
  set_state(with_given(copied(state())));
  const solve::CoupledSystem::Outcome outcome =
      solve::CoupledSystem({this}, nullptr, solve::CoupledSystem::Kind::exact)
          .solve(input.nonlinear.tolerance, max_iterations);
  record(outcome);
  if (!outcome.converged) {
    throw NotConverged("the flow did not converge in {}. {}{}", counted(outcome.iterations, "iteration"),
                       why_unsolved(outcome.strength),
                       std::isfinite(outcome.change) ? "" : fmt::format(" {}", linear_failure));
  }
}

// A body of fluid with no outlet has a mean pressure of 0.
Array<double> FluidMember::levels() const {
  return tabulated(count_of(dofs().mesh.points),
                   [&](Index node) { return modes().any_at(node) ? 0 : level_; });
}

Array<double> FluidMember::pressures() const {
  return solve::combination(1, component(dimension()), 1, levels());
}

void FluidMember::show(fem::SharedField& shared, int components) {
  const partition::DofMap& nodes = dofs();
  shared.set(0, fem::CellValues::of_nodes(nodes.comm, nodes.mesh, state(), dimension() + 1, 0, dimension()));
  if (components > casefile::Symbol::pressure)
    shared.set(casefile::Symbol::pressure, fem::CellValues::of_nodes(nodes.comm, nodes.mesh, pressures()));
  if (components > casefile::Symbol::carrying_velocity)
    shared.set(casefile::Symbol::carrying_velocity,
               derived(assembly::SystemAssembler::Where::projected).part(CARRYING_VELOCITY, dimension()));
}

void FluidMember::warn_of_backflow() const {
  const std::vector<Crossing> all = crossings();
  double through = 0;
  for (const Crossing& crossing : all) through += crossing.gross / 2;
  for (Index label = 0; label < count_of(all); ++label) {
    const double entering = (all[label].gross + all[label].inflow) / 2;
    if (openings_[label] != Opening::outlet || entering <= 0.05 * through) continue;
    // What enters there loses a quarter of density times its speed squared.
    const double speed = entering / all[label].area;
    if (properties_[0] * speed * speed <= 0.01 * solve::largest_of(dofs().comm, component(dimension())) &&
        all[label].inflow > 0.99 * all[label].gross)
      continue;
    warn("backflow",
         "{:.0f}% of the flow enters through the outlet \"{}\", and loses pressure there. Move the outlet "
         "downstream{}.{}",
         100 * entering / through, input.boundaries[labels()[label].boundaries.back()].name,
         all[label].inflow > 0.99 * all[label].gross ? ", or make it an inlet with that pressure" : "",
         input.has_material("body_force")
             ? " An outlet's pressure must have the hydrostatic part of the body_force."
             : "");
  }
}

void FluidMember::warn_of_openings(const Regime& flow) const {
  const OpeningChecks checks{input, dofs(), labels(), openings_, time(), resources_.simd};
  const auto [density, viscosity] = properties_;
  for (Index label = 0; label < count_of(labels()); ++label) {
    if (has_pressure(openings_[label]))
      checks.warn_of_unborne_force(label,
                                   flow.speed * (density * flow.speed + 10 * viscosity / flow.diameter));
    if (openings_[label] != Opening::inlet && openings_[label] != Opening::pressure_inlet) continue;
    const casefile::Patch* inlet = &input.boundaries[labels()[label].boundaries.back()];
    if (inlet->settings.contains("velocity") ||
        std::ranges::count(free_inlets_ | std::views::keys, inlet) > 0)
      continue;
    checks.warn_of_uneven_viscosity(label);
    if (flow.reynolds() > most_reynolds_at_doubtful_inlet) checks.warn_if_oblique(label);
  }
  if (flow.reynolds() <= most_reynolds_at_doubtful_inlet) return;
  for (const auto& [inlet, reason] : free_inlets_)
    warn("inlet_profile",
         "{} gets no developed profile, since {}. At a Reynolds number of {:.3g} a pressure alone hardly "
         "determines one, so the flow rate may be far off. Give a flow_rate or a velocity.",
         inlet->place, reason, flow.reynolds());
}

void FluidMember::warn_of_coarse_cells(const Regime& flow) const {
  const fem::CellValues values = derived(assembly::SystemAssembler::Where::projected);
  const double numerical =
      fem::tally_of(dofs().comm, dofs().mesh, values.part(NUMERICAL_DISSIPATION, 1)).cells.integral;
  const mesh::Tally dissipation =
      fem::tally_of(dofs().comm, dofs().mesh, values.part(VISCOUS_DISSIPATION, 1)).cells;
  const double viscous = dissipation.integral;
  // A flow that moves as a whole, or not at all, has only the rounding of both.
  const double speed = std::max(flow.speed, 1e-2 * scales(state())[0]);
  const double least =
      1e-4 * properties_[1] * speed * speed / (flow.diameter * flow.diameter) * dissipation.measure;
  const bool flows_through = !input.periodics.empty() || std::ranges::any_of(openings_, has_pressure);
  if (numerical > (flows_through ? most_in_through_flow : most_numerical_dissipation) * viscous + least &&
      flow.speed > 1e-2 * speed) {
    warn("unresolved_flow",
         "the mesh is too coarse for this flow, at a Reynolds number of {:.3g}: its stabilisation takes "
         "{} energy as the viscosity does. Refine it{}.",
         flow.reynolds(),
         numerical > 10 * viscous ? "over 10 times as much"
                                  : fmt::format("{:.0f}% as much", 100 * numerical / viscous),
         dofs().mesh.order() == 1 ? ", or set discretization.order = 2" : "");
  }
}

void FluidMember::judge() {
  const Subject subject(input.name);
  look();
  if (producers.empty() && !uses_time()) drop_solver();
  warn_if_stalled(convergence_.residual, input.nonlinear.tolerance);
  const Regime flow = regime();
  warn_if_not_laminar(flow, dofs().mesh.axisymmetric ? 3 : dimension());
  warn_of_coarse_cells(flow);
  warn_of_backflow();
  warn_of_openings(flow);
  warn_of_faceted_symmetry(dofs(), openings_);
}

Columns FluidMember::columns(const mesh::Probes& probes) {
  Columns all = vector_columns(probes, "velocity");
  all.emplace_back(named("pressure", '.'), probes.read(pressures()));
  return all;
}

nlohmann::ordered_json FluidMember::summary(const mesh::Probes& probes) {
  nlohmann::ordered_json all = common_summary(iterations_, convergence_.residual);
  all["reynolds"] = regime().reynolds();
  const std::vector<Point> forces = surface_forces(dofs(), held(), residual(form_, state()),
                                                   derived(assembly::SystemAssembler::Where::nodes), true);
  const std::vector<Crossing> flows = crossings();
  all["forces"] = all["flow_rate"] = all["pressure"] = nlohmann::ordered_json::object();
  for (const auto& [title, own] : named_surfaces(dofs().mesh)) {
    Point force{};
    Crossing sum;
    for (const Index label : own) {
      force = force + flows[label].level_force - forces[label];
      sum.inflow += openings_[label] == Opening::wall || openings_[label] == Opening::symmetry
                        ? 0
                        : flows[label].inflow;
      sum.area += flows[label].area;
      sum.pressure += flows[label].pressure;
    }
    all["forces"][title] = std::span(force).first(dimension());
    all["flow_rate"][title] = sum.inflow;
    all["pressure"][title] = sum.pressure / sum.area;
  }
  all["probes"] = nlohmann::ordered_json::array();
  const Columns values = columns(probes);
  for (Index i = 0; std::cmp_less(i, probes.size()); ++i) {
    nlohmann::ordered_json& probe = all["probes"].emplace_back();
    if (probes.is_lost(i)) continue;
    for (int d = 0; d < dimension(); ++d) probe["velocity"].push_back(values[d].second[i]);
    probe["pressure"] = values.back().second[i];
  }
  return all;
}

std::vector<io::Field> FluidMember::fields(OutputMesh& output) {
  std::vector<io::Field> all;
  all.push_back({input.name.empty() ? "velocity" : input.name, false, 3, vector_on(output)});
  all.push_back({named("pressure"), false, 1, output.at_nodes(*this, pressures())});
  return all;
}

}  // namespace weft::physics
