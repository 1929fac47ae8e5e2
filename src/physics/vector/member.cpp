#include "physics/vector/member.hpp"

#include "base/parallel.hpp"
#include "fem/coarsening.hpp"
#include "physics/coupled/output_mesh.hpp"
#include "physics/scalar/diagnosis.hpp"
#include "physics/scalar/file_data.hpp"
#include "physics/scalar/results.hpp"
#include "physics/statistics.hpp"
#include "solve/algebra.hpp"

namespace weft::physics {
VectorMember::VectorMember(const casefile::Case& the_input, assembly::Law law, LoadedMesh mesh,
                           const assembly::Resources& resources, Timings& timings, const Links& links)
    : Member(the_input),
      resources_(resources),
      timings_(timings),
      form_{law, {}},
      loaded_(std::move(mesh)),
      joined_(input, loaded_, resources.simd),
      labels_(assign_patches(input, joined_.geometry())),
      map_(joined_.geometry().with_block_size(assembly::components_of(law, loaded_.domain.mesh.dimension))) {
  links.resolve(joined_.geometry(), labels_);
  load_file_data(input, joined_, labels_, links.regions);
  set_state(filled(map_.ghosted_size(), 0.0));
}

void VectorMember::define(Definition definition) {
  form_.of_label = std::move(definition.coefficients);
  pressure_smoothing_ = definition.pressure_smoothing;
  held_ = std::make_unique<HeldComponents>(dofs(), std::move(definition.held), resources_.simd);
  given_ = held_->mask();
  modes_ = std::make_unique<FreeModes>(joined_, map_.block_size, std::move(definition.modes), given_,
                                       definition.anchors);
  modes_->pin(given_);

  std::vector<assembly::SystemJoint> joints;
  for (const Junction& junction : joined_.junctions) {
    assembly::SystemJoint& joint =
        joints.emplace_back(assembly::SystemJoint{junction.pairs, &junction.nodes, junction.motion, {}});
    const casefile::Settings& settings = junction.patch->settings;
    if (!settings.contains("jump")) continue;
    const bool is_vector = settings.at("jump").rows > 0;
    for (int d = 0; d < (is_vector ? dimension() : 1); ++d)
      joint.jump[definition.first_jump + d] =
          entry_of(settings, "jump", is_vector ? std::optional(d) : std::nullopt);
  }
  assembler_ = std::make_unique<assembly::SystemAssembler>(dofs(), form_, std::move(joints), resources_);
}

expression::Expression VectorMember::entry_of(const casefile::Settings& settings, std::string_view key,
                                              std::optional<int> component) const {
  const auto found = settings.find(key);
  if (found == settings.end() || component >= dimension()) return 0.0;
  const casefile::Setting& setting = found->second;
  if (component && (setting.rows < dimension() || (setting.rows > dimension() && !setting.values[2].is(0) &&
                                                   !setting.values[2].node().field)))
    throw InputError("{} has {} components, but the mesh is {}D.", setting.place, setting.rows, dimension());
  return setting.values[component.value_or(0)];
}

Array<double> VectorMember::residual(const assembly::SystemForm& of, std::span<const double> u) const {
  return timings_.measure(Phase::assemble, [&] { return assembler_->residual(of, time(), u); });
}

void VectorMember::refuse_invalid(std::span<const double> vector) const {
  const auto bad = std::ranges::find_if_not(vector, [](double value) { return std::isfinite(value); });
  if (bad != vector.end())
    blame_coefficient(dofs().mesh, labels_, {time()},
                      static_cast<Index>((bad - vector.begin()) / map_.block_size));
  dofs().comm.sync();
}

void VectorMember::check() {
  set_state(with_given(copied(state())));
  refuse_invalid(own_defect());
}

Array<double> VectorMember::own_defect() {
  Array<double> defect = solve::scaled(-1, residual(form_, state()));
  modes_->spread_mismatch(defect);
  return defect;
}

void VectorMember::make_solver() {
  const bool is_linear = assembly::info_of(form_.law).is_linear;
  matrix_ = std::make_unique<solve::SparseMatrix>(
      map_, make_values(map_.pattern.size() * map_.block_size * map_.block_size));
  solve::SparseMatrix& matrix = *matrix_;
  if (is_linear) matrix.near_null_space = modes_->candidates();
  const bool uses_refinements = input.solver.method == solve::SolverMethod::multigrid;
  Array<std::uint8_t> fixed = given_;
  for (const Array<double>& shape : shapes_) {
    for (std::size_t i = 0; i < shape.size(); ++i) {
      if (shape[i] != 0) std::fill_n(&fixed[i - i % map_.block_size], dimension(), 1);
    }
  }
  solver_ = std::make_unique<solve::BlockSolver>(
      matrix,
      solve::SolverSetup{.settings = input.solver,
                         .symmetric = is_linear,
                         .dimension = dimension(),
                         .options = solve::SolverOptions(input.petsc_prefix),
                         .coarser_spaces =
                             [this, uses_refinements] {
                               return fem::coarser_spaces(
                                   joined_.domain, dofs(), filled<std::uint8_t>(dofs().mesh.points.size(), 0),
                                   uses_refinements && !joined_.domain.lineage.empty());
                             },
                         .device = {resources_.solver_device(), resources_.solver_memory() / 2},
                         .pressure_smoothing = pressure_smoothing_},
      std::move(fixed), shapes_);
}

void VectorMember::drop_solver() {
  solver_.reset();
  matrix_.reset();
}

const solve::SparseMatrix& VectorMember::assemble_matrix() {
  if (!solver_) timings_.measure(Phase::setup, [&] { make_solver(); });
  effort = timings_.measure(Phase::assemble,
                            [&] { return assembler_->jacobian(form_, time(), state(), matrix_->blocks()); });
  return *matrix_;
}

void VectorMember::linearise_own() {
  assemble_matrix();
  refuse_invalid(tabulated(map_.owned_size(), [&](std::size_t i) { return matrix_->diagonal(i); }));
  timings_.measure(Phase::solve, [&] { solver_->accept_matrix(); });
}

Array<double> VectorMember::own_correction(std::span<const double> defect, double reduction) {
  Array<double> step = timings_.measure(Phase::solve, [&] { return solver_->correction(defect, reduction); });
  const solve::Convergence earlier = std::exchange(convergence_, solver_->convergence());
  std::tie(convergence_.residual, convergence_.met_tolerance) =
      std::pair(earlier.residual, earlier.met_tolerance);
  if (earlier.history.size() > convergence_.history.size()) convergence_.history = earlier.history;
  modes_->centre(step);
  return step;
}

Array<double> VectorMember::with_given(Array<double> state) const {
  held_->apply(time(), state);
  return state;
}

fem::CellValues VectorMember::derived(assembly::SystemAssembler::Where where) const {
  return assembler_->derived(form_, time(), state(), where);
}

Array<double> VectorMember::component(int which) const {
  return tabulated(dofs().mesh.points.size(),
                   [&, u = state()](std::size_t node) { return u[node * map_.block_size + which]; });
}

Array<double> VectorMember::magnitudes() const {
  return tabulated(dofs().mesh.points.size(), [&, u = state()](std::size_t node) {
    const double* own = &u[node * map_.block_size];
    return std::hypot(own[0], own[1], dimension() == 3 ? own[2] : 0);
  });
}

Columns VectorMember::vector_columns(const mesh::Probes& probes, const std::string& lone_name) const {
  Columns columns;
  for (int d = 0; d < dimension(); ++d)
    columns.emplace_back(fmt::format("{}.{}", input.name.empty() ? lone_name : input.name, "xyz"[d]),
                         probes.read(component(d)));
  return columns;
}

Array<double> VectorMember::vector_on(OutputMesh& output) const {
  const Array<double> padded = tabulated(3 * dofs().mesh.points.size(), [&, u = state()](std::size_t i) {
    return std::cmp_less(i % 3, dimension()) ? u[i / 3 * map_.block_size + i % 3] : 0;
  });
  return output.at_nodes(*this, padded, 3, 0, 3);
}

nlohmann::ordered_json VectorMember::common_summary(int nonlinear_iterations, double nonlinear_change) const {
  nlohmann::ordered_json summary{
      {"unknowns", map_.unknowns()},
      {"order", input.discretisation.order},
      {"solver", solver_summary(map_.comm, convergence_, nonlinear_iterations, nonlinear_change)}};
  summary.update(statistics_summary(mesh::tally(map_.comm, dofs().mesh, magnitudes())));
  return summary;
}

}  // namespace weft::physics
