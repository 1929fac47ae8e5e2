#pragma once

#include <compare>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "base/array.hpp"

namespace weft::mesh {

/// A set of cells (a region) or of facets (a boundary), as the mesh file defines it.
struct Group {
  int dimension = 0;
  std::optional<std::int64_t> number;  ///< absent in formats that only have names
  std::string name;                    ///< empty if the file gives none; valid UTF-8

  /// What results and messages call the group.
  std::string title() const { return name.empty() && number ? std::to_string(*number) : name; }
};

/// Why an outer facet is no ordinary wall.
enum class Role : std::uint8_t {
  wall,
  joined,  ///< to other facets, by a contact or by periodicity
  axis     ///< of an axisymmetric mesh
};

/// All that a cell or facet belongs to. Elements carry the index of a label, since a mesh has few of them and
/// an element may be in any number of groups.
struct Label {
  std::vector<Index> groups;  ///< indices of `Group`s, rising
  bool outer = false;         ///< a facet with a cell on one side only; found by Weft, not by readers
  Role role = Role::wall;

  bool has(Index group) const;
  void add(Index group);
  bool is_wall() const { return outer && role == Role::wall; }
  auto operator<=>(const Label&) const = default;
};

}  // namespace weft::mesh
