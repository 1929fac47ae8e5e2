#pragma once

#include <string>
#include <string_view>

#include "mesh/slice.hpp"

namespace weft {

/// A mesh's groups and labels as the JSON text that Weft's own files keep in /mesh/groups.
std::string groups_to_json(const std::vector<Group>& groups, const std::vector<Label>& labels);

/// Sets the groups and labels of `mesh` from such a text. A refusal names `file`.
void groups_from_json(std::string_view text, const std::string& file, MeshSlice& mesh);

}  // namespace weft
