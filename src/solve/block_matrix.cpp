#include "solve/block_matrix.hpp"

#include <petscmat.h>

#include <limits>

#include "base/error.hpp"
#include "solve/handle.hpp"

namespace weft {

struct BlockMatrix::Handle : PetscHandle<Mat, MatDestroy> {};

void BlockMatrix::require_indices(const Comm& comm, const Pattern& pattern, int width) {
  const Index rows = pattern.inner.size();
  const GlobalIndex entries = comm.max(static_cast<GlobalIndex>(pattern.size())) * width * width;
  if (std::max(entries, comm.sum<GlobalIndex>(rows) * width) > std::numeric_limits<PetscInt>::max()) {
    throw InputError(
        "a matrix with {} entries on one rank is too large for this PETSc, whose indices have {} bits. Use "
        "more ranks, or a PETSc configured --with-64-bit-indices.",
        entries, 8 * sizeof(PetscInt));
  }
}

BlockMatrix::BlockMatrix(const Comm& comm, const Pattern& pattern, std::span<const GlobalIndex> ghost_rows,
                         int width)
    : comm_(comm), pattern_(pattern), width_(width), matrix_(std::make_unique<Handle>()) {
  require_indices(comm, pattern, width);
  const Index rows = pattern.inner.size();
  const GlobalIndex first = comm.offset(rows);
  Array<PetscInt> starts{0};
  Array<PetscInt> columns;
  columns.reserve(pattern.size() + 1);
  for (Index row = 0; row < rows; ++row) {
    pattern.for_each_entry(row, [&](Index column, std::size_t /*place*/) {
      columns.push_back(static_cast<PetscInt>(column < rows ? first + column : ghost_rows[column - rows]));
    });
    std::sort(columns.begin() + starts.back(), columns.end());
    starts.push_back(static_cast<PetscInt>(columns.size()));
  }

  Handle& matrix = *matrix_;
  comm.sync();
  check_petsc(MatCreate(comm.handle(), matrix.renew()));
  check_petsc(MatSetSizes(matrix, rows * width, rows * width, PETSC_DETERMINE, PETSC_DETERMINE));
  check_petsc(MatSetType(matrix, MATBAIJ));
  if (comm.size() == 1) {
    check_petsc(MatSeqBAIJSetPreallocationCSR(matrix, width, starts.data(), columns.data(), nullptr));
    parts_[0] = matrix;
  } else {
    check_petsc(MatMPIBAIJSetPreallocationCSR(matrix, width, starts.data(), columns.data(), nullptr));
    check_petsc(MatMPIBAIJGetSeqBAIJ(matrix, parts_.data(), &parts_[1], nullptr));
  }
  for (int i = 0; i < 2 && parts_[i] != nullptr; ++i) {
    double* values = nullptr;
    check_petsc(MatSeqBAIJGetArray(parts_[i], &values));
    blocks_[i] = values;
    check_petsc(MatSeqBAIJRestoreArray(parts_[i], &values));
  }
}

BlockMatrix::~BlockMatrix() = default;

Mat BlockMatrix::publish() {
  comm_.sync();
  check_petsc(MatAssemblyBegin(*matrix_, MAT_FINAL_ASSEMBLY));
  check_petsc(MatAssemblyEnd(*matrix_, MAT_FINAL_ASSEMBLY));
  return *matrix_;
}

}  // namespace weft
