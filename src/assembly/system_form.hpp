#pragma once

#include <optional>

#include "assembly/system_sweep.hpp"

namespace weft::assembly {

/// A law's coefficients, by kernels/laws.h.
using SystemCoefficients = std::array<expression::Expression, MOST_COEFFICIENTS>;

/// What to integrate for a vector field.
struct SystemForm {
  Law law;
  /// Every label of cells has some. Those of a facet are added to its cell's, and one with none has no term.
  std::vector<std::optional<SystemCoefficients>> of_label;

  SystemCoefficients coefficients_of(Index label, Index cell_label) const {
    SystemCoefficients sum = of_label[cell_label].value_or(SystemCoefficients());
    for (int which = 0; which < MOST_COEFFICIENTS && label != cell_label; ++which)
      sum[which] = sum[which] + of_label[label].value_or(SystemCoefficients())[which];
    return sum;
  }
};

}  // namespace weft::assembly
