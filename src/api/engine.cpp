#include "api/engine.hpp"

#include <algorithm>
#include <cmath>
#include <optional>

#include "api/arrays.hpp"
#include "api/equations.hpp"
#include "api/numbering.hpp"
#include "base/error.hpp"
#include "casefile/adapt.hpp"
#include "physics/scalar/continuous.hpp"
#include "physics/scalar/steady.hpp"
#include "solve/handle.hpp"

namespace weft::api {
namespace {

using VecHandle = solve::PetscHandle<Vec, VecDestroy>;

std::vector<std::string> of_root(const Comm& comm, std::vector<std::string> texts) {
  texts.resize(comm.max(comm.is_root() ? count_of(texts) : 0));
  for (std::string& text : texts) comm.broadcast(text);
  return texts;
}

void copy_to(VecHandle& vector, const partition::DofMap& dofs, MPI_Comm host,
             std::span<const double> values) {
  dofs.comm.sync();
  solve::check_petsc(VecCreate(host, vector.renew()));
  solve::check_petsc(VecSetSizes(vector, dofs.mesh.owned, PETSC_DETERMINE));
  solve::check_petsc(VecSetType(vector, VECSTANDARD));
  double* entries = nullptr;
  solve::check_petsc(VecGetArrayWrite(vector, &entries));
  std::copy_n(values.begin(), dofs.mesh.owned, entries);
  solve::check_petsc(VecRestoreArrayWrite(vector, &entries));
}

/// A value for each owned vertex. `place` names the argument.
Array<double> values_of(Vec vector, const partition::DofMap& dofs, std::string_view place) {
  if (vector == nullptr) throw InputError("{} is null.", place);
  PetscInt rows = 0;
  solve::check_petsc(VecGetLocalSize(vector, &rows));
  if (rows != dofs.mesh.owned) {
    throw InputError(
        "{} has {} rows on rank {}, where the model has {}. Make it with VecDuplicate from one of the "
        "model's.",
        place, rows, dofs.comm.rank(), dofs.mesh.owned);
  }
  Array<double> values(rows);
  const double* entries = nullptr;
  solve::check_petsc(VecGetArrayRead(vector, &entries));
  std::copy_n(entries, rows, values.begin());
  solve::check_petsc(VecRestoreArrayRead(vector, &entries));
  return values;
}

/// With the ghosts.
Array<double> iterate_of(Vec vector, const partition::DofMap& dofs) {
  Array<double> u = values_of(vector, dofs, "Model::assemble: u");
  if (!std::ranges::all_of(u, [](double value) { return std::isfinite(value); }))
    throw InputError("Model::assemble: u has a value that is not finite on rank {}.", dofs.comm.rank());
  u.resize(dofs.mesh.points.size());
  dofs.halo.update(u);
  return u;
}

}  // namespace

struct ModelEngine::Parts {
  Parts(const Comm& comm, int threads, casefile::Case the_input, const MeshArrays* arrays)
      : input(std::move(the_input)),
        timings(comm),
        resources(comm, {.threads = threads}),
        loaded(load(arrays)),
        problem(input, loaded, resources, timings),
        system(problem, problem.geometry()),
        numbers(held ? input_numbers(comm, system.dofs().mesh, *held) : system.dofs().mesh.vertex_ids) {
    solve::SparseMatrix::require_indices(system.dofs());
    numbers.resize(system.dofs().rows());
  }

  physics::LoadedMesh load(const MeshArrays* arrays) {
    const Comm& comm = resources.comm;
    const physics::Distribution distribution = physics::scalar_distribution(input, resources, true);
    if (arrays == nullptr) return physics::load_mesh(comm, input.mesh, timings, distribution);
    if (!input.mesh.place.empty())
      throw InputError("{} cannot go with a mesh that is passed as arrays. Keep one of them.",
                       input.mesh.place);
    if (!input.contacts.empty()) {
      throw InputError("{} cannot go with a mesh that is passed as arrays. Name a mesh file in the case.",
                       input.contacts[0].place);
    }
    mesh::MeshSlice slice = slice_of(comm, *arrays);
    held = held_vertices(comm, slice);
    physics::read_curves(comm, input.mesh, distribution.curves, slice);
    return physics::spread_mesh(comm, std::move(slice), timings, {.joins_bodies = distribution.joins_bodies});
  }

  casefile::Case input;
  Timings timings;
  assembly::Resources resources;
  std::optional<HeldVertices> held;  ///< of a caller's mesh
  physics::LoadedMesh loaded;
  physics::Problem problem;
  physics::ContinuousGalerkin system;
  Array<GlobalIndex> numbers;  ///< see `Model::row_vertices`
};

ModelEngine::ModelEngine(MPI_Comm host, const MeshArrays* arrays, const CaseReader& read_case,
                         const ModelOptions& options)
    : guest_(host, options.threads, options.notices ? Verbosity::notices : Verbosity::silent) {
  guest_.visit([&](solve::BorrowedPetsc& /*petsc*/) {
    const Comm& comm = guest_.comm();
    if (guest_.threads() < 1 || guest_.threads() > 1024)
      throw InputError("ModelOptions::threads must be from 1 to 1024, not {}.", guest_.threads());
    if (comm.any(arrays != nullptr) && arrays == nullptr)
      throw InputError("rank {} passes no mesh, but another does. Pass MeshArrays{{}} there.", comm.rank());
    casefile::Case input =
        read_case(comm, of_root(comm, options.overrides),
                  arrays != nullptr ? casefile::MeshFrom::the_caller : casefile::MeshFrom::the_case);
    casefile::require_continuous_scalar(input, "the library");
    casefile::refuse_adaptivity(input, "weft::Model");
    if (input.time) {
      throw InputError("{}: the library takes only steady cases. Remove [time], or use `weft run`.",
                       input.file.string());
    }
    parts_ = std::make_unique<Parts>(comm, guest_.threads(), std::move(input), arrays);
  });
}

ModelEngine::~ModelEngine() = default;

std::span<const GlobalIndex> ModelEngine::row_vertices() const { return parts_->numbers; }

std::span<const Point> ModelEngine::row_points() const {
  const mesh::Mesh& mesh = parts_->system.dofs().mesh;
  return std::span(mesh.points).first(mesh.owned);
}

PetscSystem ModelEngine::assemble(FixedRows fixed, Vec u) const {
  solve::PetscHandle<Mat, MatDestroy> copy;
  VecHandle right_side;
  guest_.visit([&](solve::BorrowedPetsc& /*petsc*/) {
    physics::ContinuousGalerkin& system = parts_->system;
    const partition::DofMap& dofs = system.dofs();
    const Array<double> at =
        dofs.comm.any(u != nullptr) ? iterate_of(u, dofs) : system.first_iterate().values;
    solve::SparseMatrix matrix(dofs);
    const Array<double> load = assemble_steady(system, at, fixed, matrix.values());

    // The caller's matrix owns its memory, so that it may outlive the model.
    solve::check_petsc(MatDuplicate(matrix.for_petsc(guest_.host()), MAT_COPY_VALUES, copy.renew()));
    copy_to(right_side, dofs, guest_.host(), load);
  });
  return {copy.release(), right_side.release()};
}

PetscSolution ModelEngine::solve() const {
  VecHandle u;
  solve::Convergence convergence;
  guest_.visit([&](solve::BorrowedPetsc& petsc) {
    petsc.add_options(parts_->input.petsc_options);
    // Its solver must not outlive this visit's options.
    physics::ContinuousGalerkin system(parts_->problem, parts_->system.dofs());
    physics::Solution solution = physics::solve_steady(system);
    solve::report_unused_petsc_options();
    copy_to(u, system.dofs(), guest_.host(), solution.u.values);
    convergence = std::move(solution.convergence);
  });
  return {u.release(), convergence.iterations, convergence.residual};
}

std::vector<double> ModelEngine::in_input_order(Vec vector) const {
  std::vector<double> result;
  guest_.visit([&](solve::BorrowedPetsc& /*petsc*/) {
    const partition::DofMap& dofs = parts_->system.dofs();
    const Array<double> values = values_of(vector, dofs, "Model::in_input_order: the vector");
    const Index on_root =
        dofs.comm.is_root() && !parts_->held ? checked_count(dofs.total_rows, "vertices") : 0;
    result = to_holders(dofs.comm, parts_->numbers, parts_->held ? parts_->held->count : on_root, values);
  });
  return result;
}

}  // namespace weft::api
