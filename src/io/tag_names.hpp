#pragma once

#include <cstddef>
#include <optional>
#include <string>

// Which array of integers on the cells of an XDMF or VTK file has their tags.
namespace weft::io {

/// An array with more values than this is a numbering of the elements.
inline constexpr std::size_t most_tags = 100'000;

/// Lower is likelier to name tags. Absent for what viewers and partitioners add. The name is in lower case.
std::optional<int> rank_of_name(const std::string& name);

}  // namespace weft::io
