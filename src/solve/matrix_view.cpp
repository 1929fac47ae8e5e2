#include "solve/matrix_view.hpp"

#include <algorithm>
#include <functional>
#include <limits>

#include "base/error.hpp"

namespace weft {
namespace {

/// PETSc's indices may be wider than Weft's, and it renumbers some in place. The spare entry keeps an empty
/// list from being a null pointer.
template <class Convert = std::identity>
Array<PetscInt> for_petsc(const Array<Index>& indices, Convert convert = {}) {
  Array<PetscInt> copy(indices.size() + 1);
  std::ranges::transform(indices, copy.begin(), convert);
  return copy;
}

}  // namespace

void check_index_width(const Domain& domain) {
  if (domain.vertices <= std::numeric_limits<PetscInt>::max()) return;
  throw InputError(
      "{}: {} unknowns are too many for this PETSc, whose indices have {} bits. Use one configured "
      "--with-64-bit-indices.",
      domain.mesh.name, domain.vertices, 8 * sizeof(PetscInt));
}

MatrixView::MatrixView(const Domain& domain)
    : domain_(domain),
      inner_starts_(for_petsc(domain.pattern.inner.starts)),
      inner_columns_(for_petsc(domain.pattern.inner.items)),
      outer_starts_(for_petsc(domain.pattern.outer.starts)) {
  check_index_width(domain);
}

// A new wrapper costs little, and leaves PETSc nothing cached from the old values.
Mat MatrixView::of(std::span<double> values, MPI_Comm comm) {
  const Index rows = domain_.mesh.owned;
  Array<PetscInt> outer_columns = for_petsc(domain_.pattern.outer.items, [&](Index ghost) {
    return static_cast<PetscInt>(domain_.ghost_rows[ghost - rows]);
  });
  domain_.comm.sync();
  if (domain_.comm.size() == 1) {
    check_petsc(MatCreateSeqAIJWithArrays(comm, rows, rows, inner_starts_.data(), inner_columns_.data(),
                                          values.data(), matrix_.renew()));
  } else {
    check_petsc(MatCreateMPIAIJWithSplitArrays(
        comm, rows, rows, PETSC_DETERMINE, PETSC_DETERMINE, inner_starts_.data(), inner_columns_.data(),
        values.data(), outer_starts_.data(), outer_columns.data(),
        values.data() + domain_.pattern.inner.items.size(), matrix_.renew()));
  }
  outer_columns_ = std::move(outer_columns);
  return matrix_;
}

}  // namespace weft
