#include "io/tag_names.hpp"

#include <algorithm>
#include <array>

#include "base/array.hpp"

namespace weft::io {

std::optional<int> rank_of_name(const std::string& name) {
  const auto is_part = [&](std::string_view part) { return name.find(part) != std::string::npos; };
  if (name.starts_with("vtk") || name == "rank" || is_part("partition") || is_part("global"))
    return std::nullopt;

  constexpr std::array whole_names{"region", "gmsh:physical", "subdomains", "f", "name_to_read"};
  constexpr std::array parts{"tag", "mark", "domain", "region", "material", "boundar", ":ref"};
  const auto position = static_cast<int>(std::ranges::find(whole_names, name) - whole_names.begin());
  return position < count_of(whole_names) || std::ranges::any_of(parts, is_part) ? position : position + 1;
}

}  // namespace weft::io
