#pragma once

#include <array>
#include <memory>
#include <span>

#include "partition/domain.hpp"

struct _p_Mat;

namespace weft {

/// A PETSc matrix of square blocks, one for each entry of a pattern, whose values are written in place.
class BlockMatrix {
 public:
  /// `ghost_rows` are the ghosts' places among all ranks' rows. The values start as 0. Collective.
  BlockMatrix(const Comm& comm, const Pattern& pattern, std::span<const GlobalIndex> ghost_rows, int width);
  ~BlockMatrix();
  BlockMatrix(const BlockMatrix&) = delete;
  BlockMatrix& operator=(const BlockMatrix&) = delete;

  /// Refuses a matrix that PETSc's indices cannot count, as making it does. Collective.
  static void require_indices(const Comm& comm, const Pattern& pattern, int width);

  const Comm& comm() const { return comm_; }
  const Pattern& pattern() const { return pattern_; }
  int width() const { return width_; }

  /// Those of the inner entries and of the outer, each as [entry][column][row].
  std::array<double*, 2> blocks() const { return blocks_; }
  double* block(std::size_t place) const {
    const std::size_t inner = pattern_.inner.items.size();
    return (place < inner ? blocks_[0] + place * width_ * width_
                          : blocks_[1] + (place - inner) * width_ * width_);
  }

  /// Tells PETSc that the values are new. Collective.
  _p_Mat* publish();

 private:
  Comm comm_;
  const Pattern& pattern_;
  int width_;
  struct Handle;
  std::unique_ptr<Handle> matrix_;
  std::array<_p_Mat*, 2> parts_{};
  std::array<double*, 2> blocks_{};
};

}  // namespace weft
