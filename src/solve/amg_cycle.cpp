#include "solve/amg_cycle.hpp"

#include "solve/constraints.hpp"
#include "solve/ksp.hpp"
#include "solve/matrix_view.hpp"
#include "solve/presets.hpp"

namespace weft {

struct AmgCycle::Objects {
  const Domain& domain;
  Constraints constraints;
  MatrixView view{domain};
  Array<double> matrix{};
  PetscHandle<Vec, VecDestroy> residual{}, correction{};
  PetscHandle<PC, PCDestroy> preconditioner{};
};

AmgCycle::AmgCycle(const Domain& domain, bool symmetric, Array<std::uint8_t> fixed)
    : objects_(new Objects{domain, {domain, std::move(fixed)}}) {
  set_level_defaults(domain, symmetric, false);
  set_smoother_defaults(domain, symmetric, false, 1, 0);
  domain.comm.sync();
  for (auto* vector : {&objects_->residual, &objects_->correction})
    check_petsc(VecCreateMPIWithArray(domain.comm.handle(), 1, domain.mesh.owned, PETSC_DETERMINE, nullptr,
                                      vector->renew()));
}

AmgCycle::~AmgCycle() = default;

void AmgCycle::set_matrix(Array<double> values) {
  Objects& o = *objects_;
  o.constraints.remove_from(values);
  o.domain.comm.sync();
  check_petsc(PCCreate(o.domain.comm.handle(), o.preconditioner.renew()));
  Mat matrix = o.view.of(values, o.domain.comm.handle());
  o.matrix = std::move(values);
  check_petsc(PCSetOperators(o.preconditioner, matrix, matrix));
  check_options(PCSetFromOptions(o.preconditioner));
  check_petsc(PCSetUp(o.preconditioner));
}

Array<double> AmgCycle::apply(Array<double> residual) {
  Objects& o = *objects_;
  Array<double> correction(o.domain.mesh.points.size(), 0.0);
  const auto clear_fixed = [&](Array<double>& values) {
    for (Index row = 0; row < o.domain.mesh.owned; ++row)
      values[row] = o.constraints.fixes(row) ? 0 : values[row];
  };
  clear_fixed(residual);
  o.domain.comm.sync();
  check_petsc(VecPlaceArray(o.residual, residual.data()));
  check_petsc(VecPlaceArray(o.correction, correction.data()));
  check_petsc(PCApply(o.preconditioner, o.residual, o.correction));
  check_petsc(VecResetArray(o.residual));
  check_petsc(VecResetArray(o.correction));
  clear_fixed(correction);
  o.domain.halo.update(correction);
  return correction;
}

}  // namespace weft
