#include "solve/shell.hpp"

#include <petsc/private/vecimpl.h>

#include <cmath>

#include "base/error.hpp"

namespace weft::solve {
namespace {

struct VectorData {
  Shell::Context& context;
  Workspace::Vector vector;
};

VectorData& data_of(Vec vector) { return *static_cast<VectorData*>(vector->data); }

template <class Work>
PetscErrorCode for_petsc(Vec vector, Work&& work) {
  Shell::Context& context = data_of(vector).context;
  return context.error.attempt([&] { work(context); });
}

/// PETSc keeps a vector's norm until it is told that the vector has changed.
void mark_changed(Vec vector) {
  check_petsc(PetscObjectStateIncrease(reinterpret_cast<PetscObject>(vector)));
}

PetscErrorCode combine(Vec y, double keep, std::span<const double> factors, const Vec* vectors,
                       double constant = 0) {
  return for_petsc(y, [&](Shell::Context& context) {
    std::vector<Workspace::Term> terms(factors.size());
    for (std::size_t i = 0; i < terms.size(); ++i) terms[i] = {factors[i], &data_of(vectors[i]).vector};
    context.workspace.combine(data_of(y).vector, keep, terms, constant);
  });
}

PetscErrorCode dots(Vec x, PetscInt count, const Vec* vectors, double* results) {
  return for_petsc(x, [&](Shell::Context& context) {
    std::vector<const Workspace::Vector*> others(count);
    for (PetscInt i = 0; i < count; ++i) others[i] = &data_of(vectors[i]).vector;
    std::span<double> sums(results, count);
    context.workspace.dots(data_of(x).vector, others, sums);
    context.comm.reduce(sums, MPI_SUM);
  });
}

void set_arithmetic(_VecOps& ops) {
  using Factors = std::array<double, 1>;
  ops.set = [](Vec y, double value) { return combine(y, 0, {}, nullptr, value); };
  ops.scale = [](Vec y, double factor) { return combine(y, factor, {}, nullptr); };
  ops.copy = [](Vec x, Vec y) { return combine(y, 0, Factors{1}, &x); };
  ops.axpy = [](Vec y, double factor, Vec x) { return combine(y, 1, Factors{factor}, &x); };
  ops.aypx = [](Vec y, double keep, Vec x) { return combine(y, keep, Factors{1}, &x); };
  ops.axpby = [](Vec y, double factor, double keep, Vec x) { return combine(y, keep, Factors{factor}, &x); };
  ops.waxpy = [](Vec w, double factor, Vec x, Vec y) {
    return combine(w, 0, std::array{factor, 1.0}, std::array{x, y}.data());
  };
  ops.maxpy = [](Vec y, PetscInt count, const double* factors, Vec* vectors) {
    return combine(y, 1, {factors, static_cast<std::size_t>(count)}, vectors);
  };
  ops.mdot = ops.mtdot = dots;
  ops.dot = ops.tdot = [](Vec x, Vec y, double* result) { return dots(x, 1, &y, result); };
  ops.norm = [](Vec x, NormType type, double* result) {
    if (type != NORM_2) return static_cast<PetscErrorCode>(PETSC_ERR_SUP);
    const PetscErrorCode code = dots(x, 1, &x, result);
    *result = std::sqrt(*result);
    return code;
  };
}

void make_vector(Shell::Context& context, PetscLayout layout, Vec* made);

void set_housekeeping(_VecOps& ops) {
  ops.duplicate = [](Vec model, Vec* made) {
    return for_petsc(model, [&](Shell::Context& context) { make_vector(context, model->map, made); });
  };
  ops.duplicatevecs = [](Vec model, PetscInt count, Vec** made) {
    return for_petsc(model, [&](Shell::Context& context) {
      check_petsc(PetscCalloc1(count, made));
      for (PetscInt i = 0; i < count; ++i) make_vector(context, model->map, &(*made)[i]);
    });
  };
  ops.destroy = [](Vec vector) {
    delete &data_of(vector);
    return PetscErrorCode{};
  };
  ops.destroyvecs = [](PetscInt count, Vec* vectors) {
    for (PetscInt i = 0; i < count; ++i) static_cast<void>(VecDestroy(&vectors[i]));
    return static_cast<PetscErrorCode>(PetscFree(vectors));
  };
  ops.getsize = [](Vec vector, PetscInt* size) { return PetscLayoutGetSize(vector->map, size); };
  ops.getlocalsize = [](Vec vector, PetscInt* size) { return PetscLayoutGetLocalSize(vector->map, size); };
}

void make_vector(Shell::Context& context, PetscLayout layout, Vec* made) {
  auto data =
      std::make_unique<VectorData>(VectorData{context, context.workspace.vector(context.system.rows)});
  check_petsc(VecCreate(layout->comm, made));
  check_petsc(PetscLayoutReference(layout, &(*made)->map));
  check_petsc(PetscObjectChangeTypeName(reinterpret_cast<PetscObject>(*made), "weft"));
  (*made)->data = data.release();
  set_arithmetic(*(*made)->ops);
  set_housekeeping(*(*made)->ops);
}

PetscErrorCode multiply_shell(Mat /*matrix*/, Vec x, Vec y) {
  return for_petsc(y, [&](Shell::Context& context) {
    context.system.multiply(data_of(x).vector, data_of(y).vector);
    mark_changed(y);
  });
}

PetscErrorCode apply_shell(PC /*preconditioner*/, Vec b, Vec x) {
  return for_petsc(x, [&](Shell::Context& context) {
    context.system.precondition(data_of(b).vector, data_of(x).vector);
    mark_changed(x);
  });
}

}  // namespace

Shell::Shell(const Comm& comm, Workspace& workspace, System system, KSP solver)
    : context_{comm, workspace, std::move(system)}, solver_(solver) {
  const Index rows = context_.system.rows;
  PetscHandle<Mat, MatDestroy> matrix;
  comm.sync();
  check_petsc(
      MatCreateShell(comm.handle(), rows, rows, PETSC_DETERMINE, PETSC_DETERMINE, nullptr, matrix.renew()));
  check_petsc(MatShellSetOperation(matrix, MATOP_MULT, reinterpret_cast<void (*)()>(multiply_shell)));
  check_petsc(KSPSetOperators(solver, matrix, matrix));
  PC preconditioner = nullptr;
  check_petsc(KSPGetPC(solver, &preconditioner));
  check_petsc(PCSetType(preconditioner, PCSHELL));
  check_petsc(PCShellSetApply(preconditioner, apply_shell));
  // Chronopoulos and Gear's arrangement of CG needs two global sums for three, and one more vector.
  if (comm.size() > 1) check_petsc(KSPCGUseSingleReduction(solver, PETSC_TRUE));
  PetscLayout layout = nullptr;
  check_petsc(MatGetLayouts(matrix, &layout, nullptr));
  for (auto* vector : {&right_side_, &solution_}) make_vector(context_, layout, vector->renew());
}

void Shell::solve(std::span<const double> right_side, std::span<double> solution) {
  context_.workspace.write(data_of(right_side_).vector, right_side);
  mark_changed(right_side_);
  const PetscErrorCode code = KSPSolve(solver_, right_side_, solution_);
  context_.error.rethrow();
  check_petsc(code);
  context_.workspace.read(data_of(solution_).vector, solution);
}

void Shell::precondition(std::span<const double> residual, std::span<double> correction) {
  context_.workspace.write(data_of(right_side_).vector, residual);
  context_.system.precondition(data_of(right_side_).vector, data_of(solution_).vector);
  context_.workspace.read(data_of(solution_).vector, correction);
}

}  // namespace weft::solve
