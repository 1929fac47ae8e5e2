#pragma once

#include <memory>
#include <span>

#include "solve/block_matrix.hpp"

namespace weft {

/// The sparse factors of a matrix that is part of a preconditioner. Its PETSc options start with -factors_.
/// Every call is collective.
class Factorisation {
 public:
  explicit Factorisation(BlockMatrix& matrix);
  ~Factorisation();
  Factorisation(const Factorisation&) = delete;
  Factorisation& operator=(const Factorisation&) = delete;

  /// For the matrix's present values.
  void factorise();
  void solve(std::span<const double> right_side, std::span<double> solution);

 private:
  struct Objects;
  std::unique_ptr<Objects> objects_;
};

}  // namespace weft
