#include "io/write_mesh.hpp"

#include <algorithm>
#include <limits>

#include <map>
#include <numeric>

#include "io/groups_json.hpp"
#include "io/node_orders.hpp"
#include "mesh/cell.hpp"
#include "mesh/children.hpp"

namespace weft::io {
namespace {

struct WrittenType {
  std::array<const char*, 2> names;  ///< of order 1 and 2
  int code;                          ///< in a Mixed topology
};

constexpr std::array<WrittenType, all_shapes.size()> written_types{{{{"Polyline", "Edge_3"}, 2},
                                                                    {{"Triangle", "Triangle_6"}, 4},
                                                                    {{"Quadrilateral", "Quadrilateral_9"}, 5},
                                                                    {{"Tetrahedron", "Tetrahedron_10"}, 6},
                                                                    {{"Wedge", "Wedge_18"}, 8},
                                                                    {{"Hexahedron", "Hexahedron_27"}, 9},
                                                                    {{"Pyramid", nullptr}, 7}}};

/// A linear cell whose corners are some of the written nodes of a cell.
struct Piece {
  Shape shape;
  std::vector<Index> corners;
};

/// The cell itself at order 1, and its children at order 2, turned the same way as it is.
std::vector<Piece> pieces_of(Shape shape, int order) {
  if (order == 1) {
    std::vector<Index> corners(corners_of(shape));
    std::iota(corners.begin(), corners.end(), 0);
    return {{shape, corners}};
  }
  std::vector<Piece> pieces;
  for (const mesh::Child& child : mesh::children_of(shape)) {
    std::vector<Point> corners;
    for (const CornerSet node : child.nodes)
      // NOLINTNEXTLINE(performance-inefficient-vector-operation): once for each shape
      corners.push_back(reference_node(shape, quadratic_nodes(shape).find(node)));
    const bool mirrored = with_shape(child.shape, [&](auto tag) {
      const mesh::Cell<Element<tag(), 1>> cell(corners);
      return cell.determinant(cell.centroid()) < 0;
    });
    Piece& piece = pieces.emplace_back(Piece{child.shape, {}});
    for (int r = 0; r < corners_of(child.shape); ++r) {
      const CornerSet node = child.nodes[mirrored ? info(child.shape).mirror[r] : r];
      piece.corners.push_back(node_order(NodeConvention::vtk, shape).find(node));
    }
  }
  return pieces;
}

/// For each node as it is written, the cell's own: as the cell is, and turned inside out.
std::array<std::array<int, max_nodes>, 2> written_nodes(Shape shape) {
  const NodeOrder& written = node_order(NodeConvention::vtk, shape);
  std::array<std::array<int, max_nodes>, 2> nodes{};
  for (int k = 0; k < written.size; ++k) {
    nodes[0][k] = quadratic_nodes(shape).find(written.parents[k]);
    nodes[1][k] = quadratic_nodes(shape).find(mapped(written.parents[k], info(shape).mirror));
  }
  return nodes;
}

template <class T>
DataItem write_item(const Comm& comm, Hdf5File& file, const std::string& dataset, Array<T> rows, int width) {
  const GlobalIndex count = comm.sum(std::ssize(rows)) / width;
  file.write_behind(dataset, std::move(rows), width);
  return {file.path().filename().string(), dataset, count, width, std::is_integral_v<T>, sizeof(T)};
}

/// What viewers colour a label's cells by: the number of its first group, or 0.
Index region_number(const mesh::Mesh& mesh, const mesh::Label& label) {
  if (label.groups.empty()) return 0;
  return static_cast<Index>(mesh.groups[label.groups[0]].number.value_or(label.groups[0] + 1));
}

}  // namespace

MeshWriter::MeshWriter(const Comm& comm, const mesh::Mesh& mesh)
    : comm_(comm),
      mesh_(mesh),
      vertices_(vertex_order(comm, mesh)),
      cells_(element_order(comm, mesh, mesh.dimension)) {}

Grid MeshWriter::write_mesh(Hdf5File& file) {
  Grid grid;
  Array<double> coordinates = [&, width = static_cast<std::size_t>(mesh_.dimension)] {
    const Array<Point> points = vertices_.arrange(mesh_.points);
    Array<double> table(points.size() * width);
    parallel_for(points.size(),
                 [&](std::size_t i) { std::copy_n(points[i].begin(), width, &table[i * width]); });
    return table;
  }();
  grid.geometry = write_item<double>(comm_, file, "/mesh/points", std::move(coordinates), mesh_.dimension);

  const OutputOrder facets = element_order(comm_, mesh_, mesh_.dimension - 1);
  for (const int dimension : {mesh_.dimension, mesh_.dimension - 1}) {
    const OutputOrder& order = dimension == mesh_.dimension ? cells_ : facets;
    if (grid.geometry.rows <= std::numeric_limits<Index>::max()) {
      write_elements<Index>(file, dimension, order, grid);
    } else {
      write_elements<GlobalIndex>(file, dimension, order, grid);
    }
  }
  const std::string groups = comm_.is_root() ? groups_to_json(mesh_.groups, mesh_.labels) : "";
  file.write<std::uint8_t>("/mesh/groups", std::vector<std::uint8_t>(groups.begin(), groups.end()), 1);
  return grid;
}

// A row has the shape, the label and the nodes. XDMF's prism is Gmsh's turned inside out.
template <class Id>
Array<Id> MeshWriter::element_table(int dimension, std::size_t width) const {
  const bool are_cells = dimension == mesh_.dimension;
  std::size_t count = 0;
  for (const mesh::Block<Index>& block : mesh_.blocks.of_dimension(dimension)) count += block.size();
  Array<Id> table(count * width);
  Id* first = table.data();
  for (const mesh::Block<Index>& block : mesh_.blocks.of_dimension(dimension)) {
    const auto nodes = written_nodes(block.shape);
    mesh::for_each_element(mesh_, block, [&](int /*thread*/, const auto& element) {
      const bool mirrored = are_cells && element.determinant(element.centroid()) < 0;
      const auto& own = nodes[mirrored != (element.shape == Shape::prism) ? 1 : 0];
      Id* row = first + element.index() * width;
      row[0] = static_cast<Id>(element.shape);
      row[1] = block.labels[element.index()];
      for (int k = 0; k < element.nodes; ++k)
        row[2 + k] = static_cast<Id>(mesh_.vertex_ids[element.vertices()[own[k]]]);
    });
    first += block.size() * width;
  }
  return table;
}

template <class Id>
void MeshWriter::write_elements(Hdf5File& file, int dimension, const OutputOrder& order, Grid& grid) {
  std::vector<Shape> shapes;
  std::size_t width = 1;
  for (const mesh::Block<Index>& block : mesh_.blocks.of_dimension(dimension)) {
    if (!comm_.any(block.size() > 0)) continue;
    shapes.push_back(block.shape);
    width = std::max<std::size_t>(width, 2 + block.nodes());
  }
  const Array<Id> table = order.arrange(element_table<Id>(dimension, width), width);

  const bool are_cells = dimension == mesh_.dimension;
  const char* uniform_type =
      shapes.size() == 1 ? written_types[static_cast<int>(shapes[0])].names[mesh_.order() - 1] : nullptr;
  Array<Id> mixed;
  std::vector<Array<Index>> regions;
  std::span<const Id> rest = table;
  for (const Shape shape : shapes) {
    const std::size_t length =
        width * *std::ranges::partition_point(
                    std::views::iota(std::size_t{0}, rest.size() / width),
                    [&](std::size_t row) { return rest[row * width] == static_cast<Id>(shape); });
    const std::span<const Id> rows = std::exchange(rest, rest.subspan(length)).first(length);
    if (!comm_.any(length > 0)) continue;

    const std::string folder = "/mesh/" + std::string(info(shape).name);
    const auto write_columns = [&]<class T>(const char* name, int first, int count, T /*type*/) {
      Array<T> columns(length / width * count);
      parallel_for(length / width, [&](std::size_t row) {
        for (int k = 0; k < count; ++k)
          columns[row * count + k] = static_cast<T>(rows[row * width + first + k]);
      });
      return write_item<T>(comm_, file, folder + name, std::move(columns), count);
    };
    const DataItem corners = write_columns("/vertices", 2, corners_of(shape), Id{});
    write_columns("/labels", 1, 1, Index{});
    if (!are_cells) continue;
    grid.topology = mesh_.order() == 1 ? corners : write_columns("/nodes", 2, nodes_of(shape, 2), Id{});
    if (mesh_.order() == 2) write_pieces(file, folder, shape);

    const std::vector<Piece> pieces = pieces_of(shape, mesh_.order());
    const int copies = uniform_type != nullptr ? 1 : count_of(pieces);
    shown_.push_back({static_cast<Index>(length / width), copies});
    regions.push_back(tabulated(length / width * copies, [&](std::size_t i) {
      return region_number(mesh_, mesh_.labels[rows[(copies == 1 ? i : i / copies) * width + 1]]);
    }));
    for (std::size_t row = 0; row < length && uniform_type == nullptr; row += width) {
      for (const Piece& piece : pieces) {
        mixed.push_back(written_types[static_cast<int>(piece.shape)].code);
        for (const Index corner : piece.corners) mixed.push_back(rows[row + 2 + corner]);
      }
    }
  }
  if (!are_cells) return;

  grid.topology_type = uniform_type != nullptr ? uniform_type : "Mixed";
  if (uniform_type == nullptr)
    grid.topology = write_item<Id>(comm_, file, "/mesh/topology", std::move(mixed), 1);
  grid.attributes.push_back(
      {"region", true, write_item<Index>(comm_, file, "/mesh/region", concatenated(std::move(regions)), 1)});
  grid.cells = grid.attributes.back().data.rows;
}

void MeshWriter::write_pieces(Hdf5File& file, const std::string& folder, Shape shape) const {
  std::map<Shape, std::vector<Index>> by_shape;
  for (const Piece& piece : pieces_of(shape, 2))
    std::ranges::copy(piece.corners, std::back_inserter(by_shape[piece.shape]));
  for (const auto& [kind, corners] : by_shape) {
    file.write<Index>(fmt::format("{}/pieces/{}", folder, info(kind).name),
                      std::span(corners).first(comm_.is_root() ? corners.size() : 0), corners_of(kind));
  }
}

Array<double> MeshWriter::arranged(bool on_cells, const Array<double>& values, int width) const {
  Array<double> rows = (on_cells ? cells_ : vertices_).arrange(values, width);
  if (!on_cells || std::ranges::all_of(shown_, [](const Shown& kind) { return kind.pieces == 1; }))
    return rows;
  Array<double> repeated;
  for (auto row = rows.begin(); const auto& [cells, pieces] : shown_) {
    for (Index cell = 0; cell < cells; ++cell, row += width) {
      for (int piece = 0; piece < pieces; ++piece) repeated.insert(repeated.end(), row, row + width);
    }
  }
  return repeated;
}

void MeshWriter::write_field(Hdf5File& file, const std::string& dataset, bool on_cells,
                             const Array<double>& values, int width) const {
  file.write_behind(dataset, arranged(on_cells, values, width), width);
}

}  // namespace weft::io
