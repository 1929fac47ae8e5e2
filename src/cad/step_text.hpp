#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace weft::cad {

struct LengthUnit {
  std::string name;  ///< such as "millimetres"
  double metres;
};

/// That of the geometry in the text of a STEP file (ISO 10303-21), if it states one. Of an assembly whose
/// parts differ in that, the first.
std::optional<LengthUnit> step_length_unit(std::string_view text);

/// The identifiers and names of the products in that text.
std::vector<std::string> step_products(std::string_view text);

}  // namespace weft::cad
