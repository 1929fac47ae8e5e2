#pragma once

#include <array>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "base/values.hpp"
#include "device/device.hpp"
#include "partition/index_map.hpp"

struct _p_Mat;

namespace weft::solve {

/// A matrix with a square block for each entry of an index map's pattern. Assembly writes its values where
/// PETSc reads them. The map must outlive it.
class SparseMatrix {
 public:
  /// It lies in `values` if there are any, and starts unset. PETSc then gets a copy of blocks, if it needs
  /// them. Other blocks lie in PETSc's arrays, and start as 0. Collective.
  explicit SparseMatrix(const partition::IndexMap& map, Values values = {});
  virtual ~SparseMatrix();
  SparseMatrix(const SparseMatrix&) = delete;
  SparseMatrix& operator=(const SparseMatrix&) = delete;

  /// Refuses a map that PETSc's indices cannot count, as making a matrix does. Collective.
  static void require_indices(const partition::IndexMap& map);

  const partition::IndexMap& map() const { return map_; }
  const partition::Pattern& pattern() const { return map_.pattern; }
  int block_size() const { return map_.block_size; }

  /// Those of a scalar matrix, by their places in the pattern.
  std::span<double> values() const { return values_; }

  /// Those of the diagonal part and of the off-diagonal one, each as [entry][column][row].
  std::array<double*, 2> blocks() const { return blocks_; }

  double* block(std::size_t place) const {
    const std::size_t area = static_cast<std::size_t>(block_size()) * block_size();
    const std::size_t in_diagonal = pattern().diagonal.items.size();
    return place < in_diagonal ? blocks_[0] + place * area : blocks_[1] + (place - in_diagonal) * area;
  }

  /// The entry that couples an owned unknown to itself.
  double& diagonal(std::size_t unknown) const;

  /// The first of those for each row.
  Array<double> diagonal() const;

  /// Where the values of a scalar matrix are while they stay on a device.
  struct Resident {
    device::Buffer values;
    Array<double> diagonal;
    std::function<void()> fetch;  ///< until the host has them too
  };
  std::optional<Resident> resident;

  /// Call it before reading values that may be there.
  void fetch() {
    if (resident && resident->fetch) std::exchange(resident->fetch, {})();
  }

  /// y += scale A x, where x includes the ghosts.
  virtual void add_product(std::span<const double> x, double scale, std::span<double> y) const;

  /// y += |A| |x|, which bounds the rounding of that product.
  void add_absolute_product(std::span<const double> x, std::span<double> y) const;

  /// Owned parts of vectors that the matrix nearly annihilates, such as constants or rigid motions, for the
  /// preconditioners that coarsen by them.
  std::vector<Array<double>> near_null_space;

  /// PETSc's view of the present values, which lasts until the next call. Collective.
  _p_Mat* for_petsc() { return for_petsc(map_.comm.handle()); }

  /// The same for a scalar matrix on another communicator, which has the map's ranks in their order.
  _p_Mat* for_petsc(MPI_Comm comm);

 private:
  std::array<double*, 2> make_blocks();
  void wrap_values(MPI_Comm comm);
  void attach_near_null_space();

  const partition::IndexMap& map_;
  Values values_;
  std::array<double*, 2> blocks_{};
  struct Petsc;
  std::unique_ptr<Petsc> petsc_;
};

}  // namespace weft::solve
