#include "io/write_mesh.hpp"

#include <algorithm>
#include <limits>

#include "io/groups_json.hpp"
#include "mesh/element.hpp"

namespace weft {
namespace {

struct WrittenType {
  const char* name;
  int code;  ///< in a Mixed topology
};
constexpr std::array<WrittenType, all_shapes.size()> written_types{{{"Polyline", 2},
                                                                    {"Triangle", 4},
                                                                    {"Quadrilateral", 5},
                                                                    {"Tetrahedron", 6},
                                                                    {"Wedge", 8},
                                                                    {"Hexahedron", 9},
                                                                    {"Pyramid", 7}}};

template <class T>
DataItem write_item(const Comm& comm, Hdf5File& file, const std::string& dataset, std::span<const T> rows,
                    int width) {
  file.write(dataset, rows, width);
  return {file.path().filename().string(), dataset,  comm.sum(std::ssize(rows)) / width, width,
          std::is_integral_v<T>,           sizeof(T)};
}

/// Rows count through the blocks of one dimension. Facets in no group are left out: they are found again.
OutputOrder element_order(const Comm& comm, const Mesh& mesh, int dimension) {
  Array<Index> rows;
  Array<std::uint64_t> keys;
  Index first = 0;
  for (const Block<Index>& block : mesh.blocks.of_dimension(dimension)) {
    rows.reserve(rows.size() + block.size());
    keys.reserve(keys.size() + block.size());
    for (Index i = 0; i < block.size(); ++i) {
      if (!mesh.owns(block[i]) || (dimension < mesh.dimension && mesh.labels[block.labels[i]].groups.empty()))
        continue;
      rows.push_back(first + i);
      keys.push_back(element_key(block, i));
    }
    first += block.size();
  }
  return {comm, rows, std::move(keys)};
}

/// What viewers colour a label's cells by: the number of its first group, or 0.
Index region_number(const Mesh& mesh, const Label& label) {
  if (label.groups.empty()) return 0;
  return static_cast<Index>(mesh.groups[label.groups[0]].number.value_or(label.groups[0] + 1));
}

}  // namespace

MeshWriter::MeshWriter(const Comm& comm, const Mesh& mesh)
    : comm_(comm),
      mesh_(mesh),
      vertices_(vertex_order(comm, mesh)),
      cells_(element_order(comm, mesh, mesh.dimension)) {}

Grid MeshWriter::write_mesh(Hdf5File& file) const {
  Grid grid;
  Array<double> coordinates;
  coordinates.reserve(static_cast<std::size_t>(mesh_.owned) * 3);
  for (const Point& point : vertices_.arrange(mesh_.points))
    coordinates.insert(coordinates.end(), point.begin(), point.begin() + mesh_.dimension);
  grid.geometry = write_item<double>(comm_, file, "/mesh/points", coordinates, mesh_.dimension);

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

template <class Id>
void MeshWriter::write_elements(Hdf5File& file, int dimension, const OutputOrder& order, Grid& grid) const {
  std::vector<Shape> shapes;
  std::size_t width = 1;
  std::size_t count = 0;
  for (const Block<Index>& block : mesh_.blocks.of_dimension(dimension)) {
    if (!comm_.any(block.size() > 0)) continue;
    shapes.push_back(block.shape);
    width = std::max<std::size_t>(width, 2 + block.corners());
    count += block.size();
  }

  // A row has the shape, the label and the corners. XDMF's prism is Gmsh's turned inside out.
  Array<Id> table(count * width);
  Id* first = table.data();
  for (const Block<Index>& block : mesh_.blocks.of_dimension(dimension)) {
    for_each_element(mesh_, block, [&](int /*thread*/, const auto& element) {
      const bool mirrored = dimension == mesh_.dimension && element.determinant(element.centroid()) < 0;
      const bool turn = mirrored != (element.shape == Shape::prism);
      Id* row = first + element.index() * width;
      row[0] = static_cast<Id>(element.shape);
      row[1] = block.labels[element.index()];
      for (int r = 0; r < element.corners; ++r) {
        row[2 + r] =
            static_cast<Id>(mesh_.vertex_ids[element.vertices()[turn ? info(element.shape).mirror[r] : r]]);
      }
    });
    first += block.size() * width;
  }
  table = order.arrange(table, width);

  const bool are_cells = dimension == mesh_.dimension;
  Array<Id> mixed;
  Array<Index> regions;
  regions.reserve(table.size() / width);
  const Id* row = table.data();
  for (const Shape shape : shapes) {
    const int corners = corners_of(shape);
    Array<Id> vertices;
    Array<Index> labels;
    vertices.reserve(table.size());
    labels.reserve(table.size() / width);
    for (; row != table.data() + table.size() && row[0] == static_cast<Id>(shape); row += width) {
      labels.push_back(static_cast<Index>(row[1]));
      regions.push_back(region_number(mesh_, mesh_.labels[row[1]]));
      for (int r = 0; r < corners; ++r) vertices.push_back(row[2 + r]);
      if (!are_cells || shapes.size() == 1) continue;
      mixed.push_back(written_types[static_cast<int>(shape)].code);
      mixed.insert(mixed.end(), row + 2, row + 2 + corners);
    }
    if (!comm_.any(!labels.empty())) continue;
    const std::string folder = "/mesh/" + std::string(info(shape).name);
    const DataItem item = write_item<Id>(comm_, file, folder + "/vertices", vertices, corners);
    file.write<Index>(folder + "/labels", labels, 1);
    if (are_cells) grid.topology = item;
  }
  if (!are_cells) return;
  grid.topology_type = shapes.size() == 1 ? written_types[static_cast<int>(shapes[0])].name : "Mixed";
  if (shapes.size() > 1) grid.topology = write_item<Id>(comm_, file, "/mesh/topology", mixed, 1);
  grid.attributes.push_back({"region", true, write_item<Index>(comm_, file, "/mesh/region", regions, 1)});
  grid.cells = grid.attributes.back().data.rows;
}

void MeshWriter::write_field(Hdf5File& file, const std::string& dataset, bool on_cells,
                             const Array<double>& values, int width) const {
  file.write<double>(dataset, arranged(on_cells, values, width), width);
}

}  // namespace weft
