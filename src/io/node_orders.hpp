#pragma once

#include <optional>
#include <string_view>

#include "kernels/nodes.hpp"

// The order in which files list the nodes of an element of second order. An incomplete element has the first
// of them.
namespace weft::io {

enum class NodeConvention : std::uint8_t {
  gmsh,
  vtk,  ///< and XDMF
  abaqus,
  med,
  exodus  ///< and Nastran
};

/// The nodes of an element from the digits of their parents, as in "0 01 1" for a segment with its middle
/// second.
constexpr NodeOrder nodes_from(std::string_view text, NodeOrder first = {}) {
  if (!text.empty()) first.add(0);
  for (const char digit : text) {
    if (digit == ' ') {
      first.add(0);
    } else {
      first.parents[first.size - 1] |= corner_set({digit - '0'});
    }
  }
  return first;
}

/// The same for those that follow the corners.
constexpr NodeOrder corners_then(Shape shape, std::string_view text) {
  NodeOrder corners;
  for (int r = 0; r < corners_of(shape); ++r) corners.add(corner_set({r}));
  return nodes_from(text, corners);
}

/// Those of the complete element.
const NodeOrder& node_order(NodeConvention convention, Shape shape);

/// Those of an element with so many nodes, if that is one of second order.
std::optional<NodeOrder> second_order(NodeConvention convention, Shape shape, int nodes);

}  // namespace weft::io
