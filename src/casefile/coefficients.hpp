#pragma once

#include <string_view>

#include "casefile/case.hpp"
#include "casefile/section.hpp"

namespace weft::casefile {

/// A number, a formula, a table or a field from a file. `variables` has the letters of those it may use, such
/// as "xyzt".
Setting read_coefficient(const Entry& entry, std::string_view variables);

/// Likewise, but not a field.
Setting read_formula(const Entry& entry, std::string_view variables);

/// The coefficients of `[equation]` or of a region. A velocity in a file is entered in `equation`.
Settings read_material(const Section& section, Equation& equation);

/// The condition of a boundary.
Settings read_condition(const Section& section);

/// A coefficient in x, y, z and t for each axis.
Setting read_vector(const Entry& entry);

}  // namespace weft::casefile
