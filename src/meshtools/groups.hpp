#pragma once

#include <string>
#include <vector>

#include "mesh/mesh.hpp"

namespace weft::meshtools {

/// What tells a user which region or boundary of a mesh this is.
struct GroupFacts {
  std::string title;
  std::vector<std::string> numbers{};  ///< of a group that also has a name
  GlobalIndex elements = 0;
  double measure = 0;
  Point centre{};
  bool is_inner = false;               ///< all its faces lie between cells
  std::vector<std::string> regions{};  ///< that a boundary touches, if the mesh has several

  /// "area 12 at (0, 1, 2), on plate"
  std::string description(int dimension, const mesh::Mesh& mesh) const;
};

/// Of the groups of one dimension that have elements: those with names, then the others by number.
/// Collective.
std::vector<GroupFacts> facts_of_groups(const Comm& comm, const mesh::Mesh& mesh, int dimension);

}  // namespace weft::meshtools
