#include "physics/elasticity/member.hpp"

#include "base/log.hpp"
#include "base/subject.hpp"
#include "base/text.hpp"
#include "base/warnings.hpp"
#include "expression/evaluator.hpp"
#include "physics/coupled/output_mesh.hpp"
#include "physics/elasticity/materials.hpp"
#include "physics/elasticity/stresses.hpp"
#include "physics/statistics.hpp"
#include "physics/vector/surfaces.hpp"
#include "solve/algebra.hpp"

namespace weft::physics {
namespace {

using expression::Expression;

constexpr std::array stress_names{"xx", "yy", "zz", "xy", "xz", "yz"};

/// Of all the loads. Flat faces on a curved wall leave about this much on a coarse mesh.
constexpr double largest_imbalance = 0.01;
/// Of strain or of rotation, above which the linear theory is off by over 5%.
constexpr double largest_gradient = 0.1;
constexpr double roughest_stress = 0.2;
/// Above that ratio, a few cells may have a false pressure, which a mean over all would hide.
constexpr double rubbery_ratio = 0.48, roughest_pressure = 0.05;
constexpr int most_passes = 12;

/// The translations, and then the rotations.
std::vector<FreeModes::Candidate> rigid_motions(const mesh::Mesh& mesh) {
  std::vector<FreeModes::Candidate> motions;
  const auto along = [](int d) { return Point{d == 0 ? 1.0 : 0.0, d == 1 ? 1.0 : 0.0, d == 2 ? 1.0 : 0.0}; };
  const auto padded = [](const Point& vector) { return FreeModes::Values{vector[0], vector[1], vector[2]}; };
  for (int d = mesh.axisymmetric ? 1 : 0; d < mesh.dimension; ++d)
    motions.emplace_back([=](const Point& /*place*/) { return padded(along(d)); });
  for (int d = mesh.dimension == 2 ? 2 : 0; d < 3 && !mesh.axisymmetric; ++d)
    motions.emplace_back([=](const Point& place) { return padded(cross(along(d), place)); });
  return motions;
}

/// The greatest part of a load that nothing holds, in words.
std::string unheld_load(const FreeModes::Imbalance& imbalance, const mesh::Mesh& mesh) {
  const auto which = static_cast<int>(
      std::ranges::max_element(imbalance.work, {}, [](double work) { return std::abs(work); }) -
      imbalance.work.begin());
  if (which < mesh.dimension)
    return fmt::format("a net force of {:.3g} along {}", imbalance.work[which],
                       "xyz"[mesh.axisymmetric ? 1 : which]);
  return fmt::format("a net moment of {:.3g} about {}", imbalance.work[which] * imbalance.size,
                     "xyz"[mesh.dimension == 2 ? 2 : which - 3]);
}

}  // namespace

ElasticMember::ElasticMember(const casefile::Case& the_input, LoadedMesh mesh,
                             const assembly::Resources& resources, Timings& timings, const Links& links)
    : VectorMember(the_input, assembly::Law::elasticity, std::move(mesh), resources, timings, links),
      materials_(number_materials(dofs().mesh, labels())) {
  const bool plane_stress = is_plane_stress();
  Definition definition{
      {}, std::vector(dimension(), std::vector<LabelSettings>(labels().size())), rigid_motions(dofs().mesh)};
  for (Index label = 0; const auto& [settings, boundaries] : labels()) {
    std::optional<assembly::SystemCoefficients>& c = definition.coefficients.emplace_back();
    if (dofs().mesh.is_cell_label(label)) c = material_of(settings, plane_stress);
    if (settings.contains("traction") || settings.contains("pressure")) {
      if (!dofs().mesh.labels[label].outer)
        throw InputError("{} loads faces inside the mesh. Load outer ones, or give the cells a body_force.",
                         input.boundaries[boundaries.back()].place);
      c.emplace()[WALL_PRESSURE] = entry_of(settings, "pressure");
      for (int d = 0; d < dimension(); ++d) (*c)[TRACTION + d] = entry_of(settings, "traction", d);
    }
    for (int d = 0; d < 3; ++d) {
      const auto value = settings.find(std::string(1, "xyz"[d]));
      if (value == settings.end() || (d >= dimension() && value->second.scalar().is(0))) continue;
      if (d >= dimension()) throw InputError("{} moves out of the plane of a 2D mesh.", value->second.place);
      definition.held[d][label] = {{{"value", value->second}}, boundaries};
    }
    ++label;
  }
  define(std::move(definition));
}

bool ElasticMember::is_plane_stress() const {
  const bool is_plane = dimension() == 2 && !dofs().mesh.axisymmetric;
  if (input.equation.plane_stress && !is_plane)
    throw InputError("{} has a plane, which is only for a 2D mesh with no axis. Remove it.", input.place);
  if (!input.equation.plane_stress && is_plane)
    notice("this is plane strain, as in a long body. For a thin plate, set plane = \"stress\".");
  return input.equation.plane_stress.value_or(false);
}

assembly::SystemCoefficients ElasticMember::material_of(const casefile::Settings& settings,
                                                        bool plane_stress) const {
  for (const char* key : {"young", "poisson_ratio"}) {
    if (!settings.contains(key))
      throw InputError("{} needs {}, for itself or in every region.", input.place, key);
  }
  const Expression young = guarded(entry_of(settings, "young"), settings, "young", 1);
  const Expression nu = guarded(entry_of(settings, "poisson_ratio"), settings, "poisson_ratio", 1);
  const Expression bulk = young / (plane_stress ? 1.0 - nu : 1.0 - 2.0 * nu);
  assembly::SystemCoefficients c;
  c[LAME] = bulk * nu / (1.0 + nu);
  c[SHEAR] = young / (2.0 * (1.0 + nu));
  c[HOLDS_Z] = plane_stress ? 0.0 : 1.0;
  c[THERMAL_STRESS] = bulk * entry_of(settings, "thermal_strain");
  for (int d = 0; d < dimension(); ++d) c[BODY_FORCE + d] = entry_of(settings, "body_force", d);
  return c;
}

std::vector<double> ElasticMember::scales(std::span<const double> values) const {
  return {solve::largest_of(dofs().comm, values)};
}

// A thermal strain balances itself, and may be far larger than the loads that do not.
void ElasticMember::check_balance() {
  if (!modes().any()) return;
  assembly::SystemForm outer = form_;
  for (std::optional<assembly::SystemCoefficients>& coefficients : outer.of_label) {
    if (coefficients) (*coefficients)[THERMAL_STRESS] = 0.0;
  }
  const Array<double> nothing = filled(map().ghosted_size(), 0.0);
  Array<double> loads = solve::scaled(-1, residual(outer, nothing));
  if (!input.periodics.empty()) {
    for (std::optional<assembly::SystemCoefficients>& coefficients : outer.of_label) {
      if (coefficients) std::fill(coefficients->begin() + FIRST_LOAD, coefficients->end(), 0.0);
    }
    solve::add_scaled(loads, 1, residual(outer, nothing));
  }
  const FreeModes::Imbalance imbalance = modes().imbalance(loads);
  const mesh::Mesh& mesh = dofs().mesh;
  const std::string body =
      joined().bodies.count == 1
          ? mesh.name
          : fmt::format("the body at {} (one of {} that share no vertex)",
                        position_text(imbalance.centre, dimension()), joined().bodies.count);
  if (imbalance.part > largest_imbalance)
    throw InputError(
        "{}: nothing holds {} against {}. Give a boundary a displacement, or make the loads balance.",
        input.place, body, unheld_load(imbalance, mesh));
  if (std::exchange(has_noticed_motion_, true)) return;
  if (imbalance.part > 1e-4)
    warn("unbalanced_loads",
         "nothing holds {} against {}, so that is taken out evenly. Give a boundary a displacement, or make "
         "the loads balance.",
         body, unheld_load(imbalance, mesh));
  notice("nothing holds {}, and the mean of each is set to 0.", counted(imbalance.modes, "rigid motion"));
}

void ElasticMember::check() {
  VectorMember::check();
  check_balance();
}

// By iterative refinement. A stiff part may swamp a soft one's residual, so a last, rough correction must be
// small too.
void ElasticMember::solve_own(int /*max_iterations*/) {
  const Comm& comm = dofs().comm;
  const auto free_defect = [&] {
    Array<double> defect = own_defect();
    refuse_invalid(defect);
    parallel_for(defect.size(), [&](std::size_t i) { defect[i] = given()[i] != 0 ? 0 : defect[i]; });
    return defect;
  };
  const Array<double> earlier = copied(state());
  set_state(with_given(filled(earlier.size(), 0.0)));
  Array<double> defect = free_defect();
  const double load = solve::norm_of(comm, defect);
  check_balance();
  const auto changes = [](const std::optional<assembly::SystemCoefficients>& c) {
    return c && ((*c)[LAME].changes() || (*c)[SHEAR].changes());
  };
  const bool is_again = std::exchange(has_matrix_, true);
  if (!is_again || std::ranges::any_of(form_.of_label, changes)) linearise_own();
  if (is_again && load > 0) {
    set_state(with_given(earlier));
    defect = free_defect();
  }

  const double tolerance = input.solver.tolerance;
  double change = HUGE_VAL;
  for (int pass = 0; pass < most_passes && change > std::max(100 * tolerance, 1e-9); ++pass) {
    const double left = load > 0 ? solve::norm_of(comm, defect) / load : 0;
    const Array<double> step = own_correction(
        defect, left > 0 ? std::clamp(0.5 * tolerance / left, pass == 0 ? 1e-10 : 1e-3, 0.3) : 0.3);
    if (!std::isfinite(solve::sum_of_sizes(comm, step)))
      throw NotConverged(
          "the solver did not converge. A part may be free to swing about a point or an edge. If none is, "
          "try solver.method = \"direct\".");
    set_state(solve::combination(1, state(), 1, step));
    const double moved = solve::largest_of(comm, step);
    change = moved == 0 ? 0 : moved / solve::largest_of(comm, state());
    defect = free_defect();
  }
  convergence_.residual = load > 0 ? solve::norm_of(comm, defect) / load : 0;
  convergence_.met_tolerance = change <= std::max(100 * tolerance, 1e-9);
  if (change > 1e-2)
    throw NotConverged(
        "the displacement did not converge, and still changes by {:.1e}. A part may be free to swing about a "
        "point or an edge, or be too thin for its cells.",
        change);
  if (!convergence_.met_tolerance)
    warn("tolerance_not_reached",
         "the displacement still changes by {:.1e} of itself, since rounding swamps the stiffness of a thin "
         "or soft part.",
         change);
}

// A formula may reach 0.5. Plane stress is free to change its thickness, and so counts as compressible.
double ElasticMember::largest_poisson_ratio() const {
  double largest = 0;
  for (const LabelSettings& label : labels()) {
    if (label.settings.contains("poisson_ratio") && !input.equation.plane_stress.value_or(false))
      largest = std::max(largest, label.settings.at("poisson_ratio").scalar().constant().value_or(0.5));
  }
  return largest;
}

// Near a poisson_ratio of 0.5, the quadratic part of a cell's pressure is nearly all error.
const ElasticMember::Stresses& ElasticMember::stresses() {
  if (stresses_ && stresses_->version == version(true) && stresses_->time == time()) return *stresses_;
  stresses_.reset();
  fem::CellValues own = derived(assembly::SystemAssembler::Where::nodes);
  if (dofs().mesh.order() == 2 && largest_poisson_ratio() > 0.4)
    take_pressure(own, derived(assembly::SystemAssembler::Where::linear));
  fem::CellValues means = averaged(dofs(), own, materials_of_cells(dofs().mesh, materials_));
  return stresses_.emplace(Stresses{version(true), time(), std::move(own), std::move(means)});
}

void ElasticMember::show(fem::SharedField& shared, int components) {
  shared.set(0, fem::CellValues::of_nodes(dofs().comm, dofs().mesh, state(), dimension(), 0, dimension()));
  if (components > casefile::Symbol::von_mises)
    shared.set(casefile::Symbol::von_mises, von_mises_of(dofs(), stresses().averaged));
  if (components > casefile::Symbol::stress) shared.set(casefile::Symbol::stress, stresses().averaged);
}

// A few cells at a singular corner do not count.
void ElasticMember::warn_of_large_deformation() const {
  const mesh::Mesh& mesh = dofs().mesh;
  const auto moved = [&, u = state(), size = static_cast<std::size_t>(dimension())](Index node) {
    return Point{u[node * size], u[node * size + 1], size == 3 ? u[node * size + 2] : 0};
  };
  std::array<double, 2> cells{};  // all, and those that are over the limit
  double largest = 0;
  for (const mesh::Block<Index>& block : mesh.cells()) {
    for (Index cell = 0; cell < block.size(); ++cell) {
      const std::span<const Index> nodes = block[cell];
      double own = 0;
      for (const Index corner : nodes.subspan(1, block.corners() - 1))
        own = std::max(own, length(moved(corner) - moved(nodes[0])) /
                                length(mesh.points[corner] - mesh.points[nodes[0]]));
      largest = std::max(largest, own);
      if (mesh.owns(nodes)) cells = {cells[0] + 1, cells[1] + (own > largest_gradient ? 1 : 0)};
    }
  }
  dofs().comm.reduce(cells, MPI_SUM);
  largest = dofs().comm.max(largest);
  if (cells[1] > 0.01 * cells[0])
    warn("large_deformation",
         "cells stretch or turn by up to {:.2g}, and the linear theory holds only to about {:g}. Check the "
         "units of young, the loads and the mesh.",
         largest, largest_gradient);
}

void ElasticMember::warn_of_rough_stress() {
  const mesh::Mesh& mesh = dofs().mesh;
  // A body that only expands or moves has the stress that the solver's tolerance leaves.
  double stiffness = HUGE_VAL;
  for (Index label = 0; label < count_of(labels()); ++label) {
    if (!mesh.is_cell_label(label)) continue;
    const double young = expression::evaluate(
        labels()[label].settings.at("young").scalar(),
        std::array<Point, 1>{0.5 * (mesh.bounds.low + mesh.bounds.high)}, time(), resources_.simd)[0];
    if (young > 0) stiffness = std::min(stiffness, young);
  }
  stiffness = dofs().comm.min(stiffness);
  const double noise = std::isfinite(stiffness)
                           ? 1e-5 * stiffness * solve::largest_of(dofs().comm, state()) / mesh.bounds.extent()
                           : 0;
  // The results leave a material that may jump as it is, and so it would never seem rough beside them.
  const fem::CellValues& own = stresses().of_cells;
  const bool may_jump = std::ranges::any_of(std::views::iota(0, count_of(materials_)), [&](Index label) {
    return mesh.is_cell_label(label) && materials_[label] < 0;
  });
  const double roughness =
      may_jump ? roughness_of(dofs(), own,
                              averaged(dofs(), own,
                                       pieces_of_cells(mesh, labels(), materials_, time(), resources_.simd)),
                              noise)
               : roughness_of(dofs(), own, stresses().averaged, noise);
  if (dofs().comm.any(jumps_within_cells(mesh, labels(), time(), resources_.simd)))
    warn("unresolved_stress",
         "the formula of a material jumps inside some cells, which cannot bend there and so are too stiff. "
         "Mesh the jump, as with regions.");
  if (roughness <= roughest_stress && mesh.order() == 2 && largest_poisson_ratio() > rubbery_ratio) {
    // The bulk modulus magnifies the noise.
    const double least = noise / std::max(1 - 2 * largest_poisson_ratio(), 1e-4);
    if (const double jump = largest_pressure_jump(dofs(), own, stresses().averaged, least);
        jump > roughest_pressure)
      warn("unresolved_stress",
           "at a poisson_ratio so near 0.5, the pressure jumps between some cells by {:.0f}% of the largest "
           "stress. The displacement and von Mises stress are better than the components. Refine the mesh, "
           "or try 0.48.",
           100 * jump);
  }
  if (roughness <= roughest_stress) return;
  if (mesh.order() == 1) {
    warn("locking",
         "the stress jumps between cells by {:.0f}% of its size, so linear cells are too stiff here, as they "
         "are in bending and for a poisson_ratio near 0.5. "
         "Set discretization.order = 2.",
         100 * roughness);
  } else {
    warn("unresolved_stress",
         "the stress jumps between cells by {:.0f}% of its size, so the cells are too coarse for it, or lock "
         "at a poisson_ratio near 0.5. Refine the mesh.",
         100 * roughness);
  }
}

void ElasticMember::judge() {
  const Subject subject(input.name);
  look();
  if (producers.empty() && !uses_time()) drop_solver();
  timings_.measure(Phase::write, [&] {
    warn_of_large_deformation();
    warn_of_rough_stress();
  });
}

nlohmann::ordered_json ElasticMember::reactions() {
  const std::vector<Point> forces =
      surface_forces(dofs(), held(), residual(form_, state()), stresses().of_cells, false);
  nlohmann::ordered_json all = nlohmann::ordered_json::object();
  for (int i = 0; const casefile::Patch& boundary : input.boundaries) {
    Point sum{};
    for (std::size_t label = 0; label < forces.size(); ++label)
      sum = sum + static_cast<double>(std::ranges::count(labels()[label].boundaries, i)) * forces[label];
    if (std::ranges::any_of(std::array{"x", "y", "z"},
                            [&](const char* axis) { return boundary.settings.contains(axis); }))
      all[boundary.name] = std::span(sum).first(dimension());
    ++i;
  }
  return all;
}

Columns ElasticMember::columns(const mesh::Probes& probes) {
  Columns all = vector_columns(probes, "displacement");
  const std::vector<double> stress =
      probes.size() > 0 ? fem::at_probes(dofs().comm, dofs().mesh, stresses().averaged, probes)
                        : std::vector<double>();
  std::vector<double> von_mises(probes.size());
  for (std::size_t i = 0; i < probes.size(); ++i)
    von_mises[i] = von_mises_of(std::span(stress).subspan(i * STRESS_ENTRIES));
  for (int k = 0; k < STRESS_ENTRIES; ++k)
    all.push_back(column_of(fmt::format("{}.{}", input.name.empty() ? "stress" : input.name, stress_names[k]),
                            stress, STRESS_ENTRIES, k));
  all.emplace_back(named("von_mises", '.'), std::move(von_mises));
  return all;
}

nlohmann::ordered_json ElasticMember::summary(const mesh::Probes& probes) {
  nlohmann::ordered_json all = common_summary(0, 0);
  const mesh::Tallies von_mises =
      fem::tally_of(dofs().comm, dofs().mesh, von_mises_of(dofs(), stresses().averaged));
  all["von_mises"] = statistics(von_mises.cells);
  all["von_mises_by_region"] = statistics_summary(von_mises)["by_region"];
  all["reactions"] = reactions();
  all["probes"] = nlohmann::ordered_json::array();
  const Columns values = columns(probes);
  for (Index i = 0; std::cmp_less(i, probes.size()); ++i) {
    nlohmann::ordered_json& probe = all["probes"].emplace_back();
    if (probes.is_lost(i)) continue;
    for (int d = 0; d < dimension(); ++d) probe["displacement"].push_back(values[d].second[i]);
    for (int k = 0; k <= STRESS_ENTRIES; ++k)
      probe["stress"][k < STRESS_ENTRIES ? stress_names[k] : "von_mises"] = values[dimension() + k].second[i];
  }
  return all;
}

std::vector<io::Field> ElasticMember::fields(OutputMesh& output) {
  const Array<double> stress = output.at_nodes(*this, stresses().averaged);
  const std::size_t nodes = stress.size() / STRESS_ENTRIES;
  std::vector<io::Field> all;
  all.push_back({input.name.empty() ? "displacement" : input.name, false, 3, vector_on(output)});
  all.push_back({named("stress"), false, 9, tabulated(9 * nodes, [&](std::size_t i) {
                   return stress[i / 9 * STRESS_ENTRIES +
                                 symmetric_place(static_cast<int>(i % 9 / 3), static_cast<int>(i % 3))];
                 })});
  all.push_back({named("von_mises"), false, 1, tabulated(nodes, [&](std::size_t node) {
                   return von_mises_of(std::span(stress).subspan(node * STRESS_ENTRIES));
                 })});
  return all;
}

}  // namespace weft::physics
