#include "solve/sparse_matrix.hpp"

#include <petscmat.h>

#include <algorithm>
#include <cmath>
#include <deque>
#include <limits>

#include "base/error.hpp"
#include "base/parallel.hpp"
#include "solve/algebra.hpp"
#include "solve/handle.hpp"

namespace weft::solve {
namespace {

/// PETSc's indices may be wider than Weft's, and it renumbers some in place. The spare entry keeps an empty
/// list from being a null pointer.
template <class Convert = std::identity>
Array<PetscInt> petsc_indices(const Array<Index>& indices, Convert convert = {}) {
  Array<PetscInt> copy(indices.size() + 1);
  std::ranges::transform(indices, copy.begin(), convert);
  return copy;
}

/// Adds `term(entry, x)` to y for all entries of a matrix.
template <class Term>
void add_terms(const SparseMatrix& matrix, std::span<const double> x, std::span<double> y, Term&& term) {
  const std::size_t size = matrix.block_size();
  matrix.map().for_each_row([&](Index row) {
    matrix.pattern().for_each_entry(row, [&](Index column, std::size_t place) {
      const double* entry = matrix.block(place);
      for (const double value : x.subspan(column * size, size)) {
        for (double& sum : y.subspan(row * size, size)) sum += term(*entry++, value);
      }
    });
  });
}

}  // namespace

struct SparseMatrix::Petsc {
  Array<PetscInt> diagonal_starts, diagonal_columns, off_diagonal_starts, off_diagonal_columns;
  PetscHandle<Mat, MatDestroy> matrix;
  std::array<double*, 2> blocks{};
};

void SparseMatrix::require_indices(const partition::IndexMap& map) {
  const GlobalIndex entries =
      map.comm.max(static_cast<GlobalIndex>(map.pattern.size())) * map.block_size * map.block_size;
  if (std::max(entries, map.unknowns()) <= std::numeric_limits<PetscInt>::max()) return;
  throw InputError(
      "{} unknowns, with up to {} matrix entries on a rank, are too many for this PETSc, whose indices have "
      "{} bits. Use {}a PETSc configured --with-64-bit-indices.",
      map.unknowns(), entries, 8 * sizeof(PetscInt),
      map.unknowns() <= std::numeric_limits<PetscInt>::max() ? "more ranks, or " : "");
}

SparseMatrix::SparseMatrix(const partition::IndexMap& map, Values values)
    : map_(map), values_(std::move(values)), petsc_(std::make_unique<Petsc>()) {
  require_indices(map);
  if (block_size() > 1 && !values_.owner) {
    blocks_ = make_blocks();
    return;
  }
  if (!values_.owner) values_ = make_values(pattern().size());
  blocks_ = {values_.data(), values_.data() + pattern().diagonal.items.size() * block_size() * block_size()};
}

SparseMatrix::~SparseMatrix() = default;

// PETSc cannot take the caller's arrays for blocks, so it has its own.
std::array<double*, 2> SparseMatrix::make_blocks() {
  const Comm& comm = map_.comm;
  const Index rows = map_.rows();
  const GlobalIndex first = comm.offset(rows);
  Array<PetscInt> starts{0};
  Array<PetscInt> columns;
  columns.reserve(pattern().size() + 1);
  for (Index row = 0; row < rows; ++row) {
    pattern().for_each_entry(row, [&](Index column, std::size_t /*place*/) {
      columns.push_back(
          static_cast<PetscInt>(column < rows ? first + column : map_.ghost_rows[column - rows]));
    });
    std::sort(columns.begin() + starts.back(), columns.end());
    starts.push_back(static_cast<PetscInt>(columns.size()));
  }

  auto& matrix = petsc_->matrix;
  const auto size = static_cast<PetscInt>(map_.owned_size());
  std::array<Mat, 2> parts{};
  comm.sync();
  check_petsc(MatCreate(comm.handle(), matrix.renew()));
  check_petsc(MatSetSizes(matrix, size, size, PETSC_DETERMINE, PETSC_DETERMINE));
  check_petsc(MatSetType(matrix, MATBAIJ));
  if (comm.size() == 1) {
    check_petsc(MatSeqBAIJSetPreallocationCSR(matrix, block_size(), starts.data(), columns.data(), nullptr));
    parts[0] = matrix;
  } else {
    check_petsc(MatMPIBAIJSetPreallocationCSR(matrix, block_size(), starts.data(), columns.data(), nullptr));
    check_petsc(MatMPIBAIJGetSeqBAIJ(matrix, parts.data(), &parts[1], nullptr));
  }
  for (int i = 0; i < 2 && parts[i] != nullptr; ++i) {
    double* values = nullptr;
    check_petsc(MatSeqBAIJGetArray(parts[i], &values));
    petsc_->blocks[i] = values;
    check_petsc(MatSeqBAIJRestoreArray(parts[i], &values));
  }
  return petsc_->blocks;
}

// A new wrapper costs little, and leaves PETSc nothing cached from the old values.
void SparseMatrix::wrap_values(MPI_Comm comm) {
  Petsc& own = *petsc_;
  const Index rows = map_.rows();
  constexpr bool same_indices = std::is_same_v<PetscInt, Index>;
  if (own.diagonal_starts.empty()) {
    own.diagonal_starts = petsc_indices(pattern().diagonal.starts);
    if (!same_indices || rows == 0) own.diagonal_columns = petsc_indices(pattern().diagonal.items);
    own.off_diagonal_starts = petsc_indices(pattern().off_diagonal.starts);
  }
  // PETSc only reads the columns of the diagonal block.
  PetscInt* columns = own.diagonal_columns.empty()
                          ? reinterpret_cast<PetscInt*>(const_cast<Index*>(pattern().diagonal.items.data()))
                          : own.diagonal_columns.data();
  Array<PetscInt> ghost_columns = petsc_indices(pattern().off_diagonal.items, [&](Index ghost) {
    return static_cast<PetscInt>(map_.ghost_rows[ghost - rows]);
  });
  map_.comm.sync();
  if (map_.comm.size() == 1) {
    check_petsc(MatCreateSeqAIJWithArrays(comm, rows, rows, own.diagonal_starts.data(), columns, blocks_[0],
                                          own.matrix.renew()));
  } else {
    check_petsc(MatCreateMPIAIJWithSplitArrays(
        comm, rows, rows, PETSC_DETERMINE, PETSC_DETERMINE, own.diagonal_starts.data(), columns, blocks_[0],
        own.off_diagonal_starts.data(), ghost_columns.data(), blocks_[1], own.matrix.renew()));
  }
  own.off_diagonal_columns = std::move(ghost_columns);
}

// PETSc wants them orthonormal.
void SparseMatrix::attach_near_null_space() {
  std::deque<PetscHandle<Vec, VecDestroy>> owners;
  std::vector<Vec> basis;
  for (const Array<double>& given : near_null_space) {
    auto& vector = owners.emplace_back();
    double* entries = nullptr;
    check_petsc(MatCreateVecs(petsc_->matrix, vector.renew(), nullptr));
    check_petsc(VecGetArrayWrite(vector, &entries));
    std::copy_n(given.begin(), map_.owned_size(), entries);
    check_petsc(VecRestoreArrayWrite(vector, &entries));
    for (Vec earlier : basis) {
      double overlap = 0;
      check_petsc(VecDot(vector, earlier, &overlap));
      check_petsc(VecAXPY(vector, -overlap, earlier));
    }
    check_petsc(VecNormalize(vector, nullptr));
    basis.push_back(vector);
  }
  PetscHandle<MatNullSpace, MatNullSpaceDestroy> space;
  check_petsc(
      MatNullSpaceCreate(map_.comm.handle(), PETSC_FALSE, count_of(basis), basis.data(), space.renew()));
  check_petsc(MatSetNearNullSpace(petsc_->matrix, space));
}

Mat SparseMatrix::for_petsc(MPI_Comm comm) {
  fetch();
  if (block_size() == 1) {
    wrap_values(comm);
  } else {
    if (values_.owner) {
      if (petsc_->matrix == nullptr) make_blocks();
      const auto inner = static_cast<std::size_t>(blocks_[1] - blocks_[0]);
      copy_into(values().first(inner), std::span(petsc_->blocks[0], inner));
      copy_into(values().subspan(inner), std::span(petsc_->blocks[1], values_.size() - inner));
    }
    map_.comm.sync();
    check_petsc(MatAssemblyBegin(petsc_->matrix, MAT_FINAL_ASSEMBLY));
    check_petsc(MatAssemblyEnd(petsc_->matrix, MAT_FINAL_ASSEMBLY));
  }
  if (!near_null_space.empty()) attach_near_null_space();
  return petsc_->matrix;
}

double& SparseMatrix::diagonal(std::size_t unknown) const {
  const auto row = static_cast<Index>(unknown / block_size());
  return block(pattern().place_of(row, row))[unknown % block_size() * (block_size() + 1)];
}

Array<double> SparseMatrix::diagonal() const {
  if (resident) return copied(resident->diagonal);
  return tabulated(map_.rows(), [&](Index row) { return *block(diagonal_place(pattern(), row)); });
}

void SparseMatrix::add_product(std::span<const double> x, double scale, std::span<double> y) const {
  if (block_size() > 1) return add_terms(*this, x, y, [scale](double a, double b) { return scale * a * b; });
  map_.for_each_row([&](Index row) { y[row] += scale * row_product(pattern(), values_, row, x); });
}

void SparseMatrix::add_absolute_product(std::span<const double> x, std::span<double> y) const {
  if (block_size() > 1) return add_terms(*this, x, y, [](double a, double b) { return std::abs(a * b); });
  map_.for_each_row([&](Index row) {
    double sum = 0;
    pattern().for_each_entry(
        row, [&](Index column, std::size_t place) { sum += std::abs(values_[place] * x[column]); });
    y[row] += sum;
  });
}

}  // namespace weft::solve
