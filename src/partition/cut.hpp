#pragma once

#include <functional>
#include <optional>
#include <string>

#include "mesh/sides.hpp"
#include "partition/domain.hpp"

namespace weft::partition {

/// An inner face, as one of its two cells sees it.
struct InnerFace {
  Index label;                       ///< of its facet, or -1 if it has none
  std::array<Index, 2> cell_labels;  ///< this cell's and the other's
  Point centre;
  Point area;  ///< out of this cell
};

/// A surface along which cells are to be parted.
struct Cut {
  /// Whether it has a face, and with this cell on its first side.
  std::function<bool(const InnerFace&)> has;
  /// Whether the vertices of an element with a label may lie on it. They must do so by both functions.
  std::array<std::function<bool(Index label)>, 2> touches;
  std::array<std::string, 2> side_names;  ///< of the groups that it adds
  bool resists;                           ///< whether u may jump across it
};

/// The groups of the faces that come apart at the rim of a cut, and are to be tied again.
inline constexpr std::array rim_names{"contact rims.first", "contact rims.second"};

/// The mesh with a copy of each vertex on the cuts for each set of cells round it that still hang together.
/// So a vertex stays whole where a cut ends. Where a third region bridges a cut that resists, a whole vertex
/// would weld its sides however little that region conducts, so each region gets a copy. The copies follow
/// the old vertices. A parted face's own groups go to its first side. Returns nothing if nothing comes apart.
/// Collective.
std::optional<mesh::MeshSlice> cut_open(const Domain& domain, std::span<const Cut> cuts);

}  // namespace weft::partition
