#include "io/node_orders.hpp"

#include <bit>
#include <string_view>

namespace weft::io {
namespace {

using Texts = std::array<std::string_view, all_shapes.size()>;

// For each shape, the parents of the nodes that follow its corners.
constexpr Texts gmsh_nodes{"01",
                           "01 12 02",
                           "01 12 23 03 0123",
                           "01 12 02 03 23 13",
                           "01 02 03 12 14 25 34 35 45 0134 0235 1245",
                           "01 03 04 12 15 23 26 37 45 47 56 67 0123 0145 0347 1256 2367 4567 01234567",
                           "01 03 04 12 14 23 24 34 0123"};
constexpr Texts vtk_nodes{"01",
                          "01 12 02",
                          "01 12 23 03 0123",
                          "01 12 02 03 13 23",
                          "01 12 02 34 45 35 03 14 25 0134 1245 0235",
                          "01 12 23 03 45 56 67 47 04 15 26 37 0347 1256 0145 2367 0123 4567 01234567",
                          "01 12 23 03 04 14 24 34 0123"};
constexpr Texts abaqus_nodes{"01",
                             "01 12 02",
                             "01 12 23 03 0123",
                             "01 12 02 03 13 23",
                             "01 12 02 34 45 35 03 14 25 0134 1245 0235",
                             "01 12 23 03 45 56 67 47 04 15 26 37 01234567 0123 4567 0145 1256 2367 0347",
                             "01 12 23 03 04 14 24 34 0123"};
constexpr Texts med_nodes{"01",
                          "01 12 02",
                          "01 12 23 03 0123",
                          "01 12 02 03 13 23",
                          "01 12 02 34 45 35 03 14 25 0134 1245 0235",
                          "01 12 23 03 45 56 67 47 04 15 26 37 0123 0145 1256 2367 0347 4567 01234567",
                          "01 12 23 03 04 14 24 34 0123"};
constexpr Texts exodus_nodes{"01",
                             "01 12 02",
                             "01 12 23 03 0123",
                             "01 12 02 03 13 23",
                             "01 12 02 03 14 25 34 45 35 0134 1245 0235",
                             "01 12 23 03 04 15 26 37 45 56 67 47 01234567 0123 4567 0347 1256 0145 2367",
                             "01 12 23 03 04 14 24 34 0123"};

constexpr std::array<NodeOrder, all_shapes.size()> parsed(const Texts& texts) {
  std::array<NodeOrder, all_shapes.size()> orders{};
  for (const Shape shape : all_shapes)
    orders[static_cast<int>(shape)] = corners_then(shape, texts[static_cast<int>(shape)]);
  return orders;
}

constexpr std::array conventions{parsed(gmsh_nodes), parsed(vtk_nodes), parsed(abaqus_nodes),
                                 parsed(med_nodes), parsed(exodus_nodes)};

}  // namespace

const NodeOrder& node_order(NodeConvention convention, Shape shape) {
  return conventions[static_cast<int>(convention)][static_cast<int>(shape)];
}

std::optional<NodeOrder> second_order(NodeConvention convention, Shape shape, int nodes) {
  NodeOrder order = node_order(convention, shape);
  // An incomplete element ends after its edges or, as VTK's hexahedron of 24 nodes does, some of its faces.
  const bool ends_well =
      nodes == order.size || (nodes > 0 && nodes < order.size && std::popcount(order.parents[nodes]) > 2);
  if (!ends_well) return {};
  order.size = nodes;
  return order;
}

}  // namespace weft::io
