#pragma once

#include <cstdint>
#include <span>

#include "partition/domain.hpp"

namespace weft {

/// Takes the vertices whose values are given out of A u = f. Vectors of u include the ghosts.
class Constraints {
 public:
  /// `fixed` marks those vertices, ghosts too.
  Constraints(const Domain& domain, Array<std::uint8_t> fixed);

  std::span<const std::uint8_t> mask() const { return fixed_; }
  bool fixes(Index vertex) const { return fixed_[vertex] != 0; }

  /// Clears their rows and columns but for the diagonal, which keeps a symmetric matrix so, and remembers
  /// what was there.
  void remove_from(std::span<double> matrix);
  /// The load less what the given values contribute; 0 in their own rows.
  Array<double> right_side(std::span<const double> load, std::span<const double> u) const;
  /// A u - f at the owned vertices that are fixed, and 0 at the others: what flows in to keep them so.
  Array<double> reactions(std::span<const double> load, std::span<const double> u) const;

 private:
  struct Removed {
    Index row, column;
    std::size_t place;
    double value;
  };

  const Domain& domain_;
  Array<std::uint8_t> fixed_;
  Array<Removed> removed_;
};

}  // namespace weft
