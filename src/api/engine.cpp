#include "api/engine.hpp"

#include <algorithm>
#include <cmath>
#include <optional>

#include "api/arrays.hpp"
#include "api/numbering.hpp"
#include "base/error.hpp"
#include "physics/scalar/steady.hpp"
#include "solve/algebra.hpp"
#include "solve/constraints.hpp"
#include "solve/matrix_view.hpp"

namespace weft {
namespace {

using VecHandle = PetscHandle<Vec, VecDestroy>;

std::vector<std::string> of_root(const Comm& comm, std::vector<std::string> texts) {
  texts.resize(comm.max(comm.is_root() ? count_of(texts) : 0));
  for (std::string& text : texts) comm.broadcast(text);
  return texts;
}

void copy_to(VecHandle& vector, const Domain& domain, MPI_Comm host, std::span<const double> values) {
  domain.comm.sync();
  check_petsc(VecCreate(host, vector.renew()));
  check_petsc(VecSetSizes(vector, domain.mesh.owned, PETSC_DETERMINE));
  check_petsc(VecSetType(vector, VECSTANDARD));
  double* entries = nullptr;
  check_petsc(VecGetArrayWrite(vector, &entries));
  std::copy_n(values.begin(), domain.mesh.owned, entries);
  check_petsc(VecRestoreArrayWrite(vector, &entries));
}

/// A value for each owned vertex. `place` names the argument.
Array<double> values_of(Vec vector, const Domain& domain, std::string_view place) {
  if (vector == nullptr) throw InputError("{} is null.", place);
  PetscInt rows = 0;
  check_petsc(VecGetLocalSize(vector, &rows));
  if (rows != domain.mesh.owned) {
    throw InputError(
        "{} has {} rows on rank {}, where the model has {}. Make it with VecDuplicate from one of the "
        "model's.",
        place, rows, domain.comm.rank(), domain.mesh.owned);
  }
  Array<double> values(rows);
  const double* entries = nullptr;
  check_petsc(VecGetArrayRead(vector, &entries));
  std::copy_n(entries, rows, values.begin());
  check_petsc(VecRestoreArrayRead(vector, &entries));
  return values;
}

/// With the ghosts.
Array<double> iterate_of(Vec vector, const Domain& domain) {
  Array<double> u = values_of(vector, domain, "Model::assemble: u");
  if (!std::ranges::all_of(u, [](double value) { return std::isfinite(value); }))
    throw InputError("Model::assemble: u has a value that is not finite on rank {}.", domain.comm.rank());
  u.resize(domain.mesh.points.size());
  domain.halo.update(u);
  return u;
}

void apply_fixed_values(const Problem& problem, std::span<double> matrix, Array<double>& load) {
  const Domain& domain = problem.domain;
  Array<double> values(domain.mesh.points.size(), 0.0);
  problem.fixed.apply(0, values);
  Constraints constraints(domain, problem.fixed.mask());
  constraints.remove_from(matrix);
  load = constraints.right_side(load, values);
  domain.for_each_row([&](Index row) {
    if (constraints.fixes(row)) load[row] = matrix[diagonal_place(domain.pattern, row)] * values[row];
  });
}

}  // namespace

struct ModelEngine::Parts {
  Parts(const Comm& comm, int threads, Case the_case, const MeshArrays* arrays)
      : given(std::move(the_case)),
        timings(comm),
        resources(comm, {.threads = threads}),
        loaded(arrays != nullptr ? take(slice_of(comm, *arrays)) : load_mesh(comm, given.mesh, timings)),
        problem(given, loaded, resources, timings) {
    check_index_width(loaded.domain);
    if (held) numbers = input_numbers(loaded.domain, *held);
  }

  LoadedMesh take(MeshSlice slice) {
    held = held_vertices(resources.comm, slice);
    return spread_mesh(resources.comm, std::move(slice), timings);
  }

  Case given;
  Timings timings;
  Resources resources;
  std::optional<HeldVertices> held;  ///< of a caller's mesh
  Array<GlobalIndex> numbers;        ///< likewise
  LoadedMesh loaded;
  Problem problem;
};

ModelEngine::ModelEngine(MPI_Comm host, const MeshArrays* arrays, const CaseReader& read_case,
                         const ModelOptions& options)
    : guest_(host, options.threads, options.notices) {
  guest_.visit([&](BorrowedPetsc& /*petsc*/) {
    const Comm& comm = guest_.comm();
    if (guest_.threads() < 1 || guest_.threads() > 1024)
      throw InputError("ModelOptions::threads must be from 1 to 1024, not {}.", guest_.threads());
    if (comm.any(arrays != nullptr) && arrays == nullptr)
      throw InputError("rank {} passes no mesh, but another does. Pass MeshArrays{{}} there.", comm.rank());
    Case given = read_case(comm, of_root(comm, options.overrides),
                           arrays != nullptr ? MeshFrom::the_caller : MeshFrom::the_case);
    require_linear_scalar(given, "the library");
    if (given.time) {
      throw InputError("{}: the library takes only steady cases. Remove [time], or use `weft run`.",
                       given.file.string());
    }
    parts_ = std::make_unique<Parts>(comm, guest_.threads(), std::move(given), arrays);
  });
}

ModelEngine::~ModelEngine() = default;

std::span<const GlobalIndex> ModelEngine::row_vertices() const {
  const Mesh& mesh = parts_->loaded.domain.mesh;
  return std::span(parts_->held ? parts_->numbers : mesh.vertex_ids).first(mesh.owned);
}

std::span<const Point> ModelEngine::row_points() const {
  const Mesh& mesh = parts_->loaded.domain.mesh;
  return std::span(mesh.points).first(mesh.owned);
}

PetscSystem ModelEngine::assemble(FixedRows fixed, Vec u) const {
  PetscHandle<Mat, MatDestroy> copy;
  VecHandle right_side;
  guest_.visit([&](BorrowedPetsc& /*petsc*/) {
    const Problem& problem = parts_->problem;
    const Domain& domain = problem.domain;
    const Array<double> at = domain.comm.any(u != nullptr) ? iterate_of(u, domain) : starting_values(problem);
    Array<double> matrix(domain.pattern.size());
    Array<double> load(domain.mesh.owned);
    problem.assemble(problem.terms.steady, problem.state(0, at), matrix, load);
    if (fixed == FixedRows::applied) apply_fixed_values(problem, matrix, load);
    // The caller's matrix owns its memory, so that it may outlive the model.
    check_petsc(MatDuplicate(MatrixView(domain).of(matrix, guest_.host()), MAT_COPY_VALUES, copy.renew()));
    copy_to(right_side, domain, guest_.host(), load);
  });
  return {copy.release(), right_side.release()};
}

PetscSolution ModelEngine::solve() const {
  VecHandle u;
  Convergence convergence;
  guest_.visit([&](BorrowedPetsc& petsc) {
    petsc.add_options(parts_->given.petsc_options);
    Solution solution = solve_steady(parts_->problem);
    report_unused_petsc_options();
    copy_to(u, parts_->loaded.domain, guest_.host(), solution.u);
    convergence = std::move(solution.convergence);
  });
  return {u.release(), convergence.iterations, convergence.residual};
}

std::vector<double> ModelEngine::in_input_order(Vec vector) const {
  std::vector<double> result;
  guest_.visit([&](BorrowedPetsc& /*petsc*/) {
    const Domain& domain = parts_->loaded.domain;
    const std::optional<HeldVertices>& held = parts_->held;
    const Array<double> values = values_of(vector, domain, "Model::in_input_order: the vector");
    result = to_holders(domain, held ? *held : held_by_root(domain), values);
  });
  return result;
}

}  // namespace weft
