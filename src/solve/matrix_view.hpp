#pragma once

#include <petscmat.h>

#include <span>

#include "partition/domain.hpp"
#include "solve/handle.hpp"

namespace weft {

/// Refuses a domain with more rows than PETSc's indices can count.
void check_index_width(const Domain& domain);

/// Shows PETSc the values of a domain's pattern, where they are.
class MatrixView {
 public:
  explicit MatrixView(const Domain& domain);

  /// The matrix lasts until the next call, and `values` must too. `comm` has the domain's ranks, in their
  /// order. Collective.
  Mat of(std::span<double> values, MPI_Comm comm);

 private:
  const Domain& domain_;
  Array<PetscInt> inner_starts_, inner_columns_, outer_starts_, outer_columns_;
  PetscHandle<Mat, MatDestroy> matrix_;
};

}  // namespace weft
