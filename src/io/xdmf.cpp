#include "io/xdmf.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "base/warnings.hpp"
#include "io/label_table.hpp"
#include "io/native_mesh.hpp"
#include "io/xdmf_array.hpp"
#include "io/xdmf_geometry.hpp"
#include "io/xdmf_tags.hpp"
#include "io/xdmf_topology.hpp"

namespace weft::io {
namespace {

/// Numbers the cells of a mixed topology, which are all on one rank, without counting its other elements.
void number_cells(XdmfElements& elements) {
  const std::span<mesh::Block<GlobalIndex>> cells = elements.blocks.of_dimension(elements.dimension);
  const auto is_all = [&](const mesh::Block<GlobalIndex>& block) {
    return block.size() == elements.share.count;
  };
  if (std::ranges::any_of(cells, is_all)) return;

  Array<GlobalIndex> cells_before(elements.share.count, 0);
  for (const mesh::Block<GlobalIndex>& block : cells) {
    for (const GlobalIndex number : block.numbers) cells_before[number] = 1;
  }
  std::exclusive_scan(cells_before.begin(), cells_before.end(), cells_before.begin(), GlobalIndex{0});
  for (mesh::Block<GlobalIndex>& block : cells) {
    for (GlobalIndex& number : block.numbers) number = cells_before[number];
  }
}

class XdmfReader {
 public:
  explicit XdmfReader(const Comm& comm) : comm_(comm) {}

  void read_mesh_file(const XdmfDocument& document) {
    mesh_.name = document.path().string();
    const std::vector<XmlNode> grids = document.first_grids();
    const XmlNode topology = document.child(grids.front(), "Topology");
    geometry_ = document.child(grids.front(), "Geometry");
    PointShare share = read_geometry(comm_, document, geometry_);
    vertices_ = share.total;
    mesh_.points = std::move(share.points);
    if (read_if_native(document, topology)) return;

    read_cells(document, topology, find_tags(comm_, document, grids.front()));
    for (const XmlNode grid : std::span(grids).subspan(1)) {
      const XmlNode tags = find_tags(comm_, document, grid);
      if (!tags) continue;
      if (has_same_points(document, grid)) {
        read_tag_grid(document, grid, tags);
      } else {
        warn("mesh_groups",
             "{}:{}: this grid has other vertices than the first, so its tags are not read. Write the tags "
             "on the same vertices.",
             mesh_.name, document.line_of(grid));
      }
    }
  }

  void read_facet_file(const XdmfDocument& document) {
    const std::vector<XmlNode> grids = document.first_grids();
    bool found = false;
    for (const XmlNode grid : grids) {
      const XmlNode tags = find_tags(comm_, document, grid);
      if (!tags) continue;
      if (!has_same_points(document, grid)) {
        document.fail(grid,
                      "the vertices are not those of {}. Write both files from the same list of points.",
                      mesh_.name);
      }
      found = read_tag_grid(document, grid, tags) || found;
    }
    if (!found) {
      document.fail(grids.front(),
                    "no grid tags the facets of {}. Export its {} with an integer cell attribute.",
                    mesh_.name, mesh_.dimension == 2 ? "lines" : "surface elements");
    }
  }

  mesh::MeshSlice finish() && {
    const Index no_groups = LabelTable(mesh_.labels).of({});
    for (mesh::Block<GlobalIndex>& block : mesh_.blocks) {
      std::ranges::replace(block.labels, XdmfElements::untagged, no_groups);
    }
    return std::move(mesh_);
  }

 private:
  bool read_if_native(const XdmfDocument& document, XmlNode topology) {
    const XmlNode item = document.find(topology, "DataItem");
    if (!item || XdmfArray::is_inline(item)) return false;
    const XdmfArray array(comm_, document, item);
    const std::optional<Hdf5File>& file = array.file();
    if (!file || !holds_native_mesh(*file)) return false;
    read_native_mesh(comm_, *file, vertices_, mesh_);
    has_cell_tags_ = true;
    return true;
  }

  void read_cells(const XdmfDocument& document, XmlNode topology, XmlNode tags) {
    XdmfElements elements = read_topology(comm_, document, topology, vertices_);
    mesh_.dimension = elements.dimension;
    if (mesh_.dimension < 2) {
      document.fail(topology,
                    "the mesh has no 2D or 3D cells. If these are its facets, give the file as `facets`.");
    }
    mesh_.second_order = std::move(elements.second_order);
    mesh_.above_second_order = elements.above_second_order;
    if (!tags.empty()) {
      add_facets(document, tags, elements);
      has_cell_tags_ = apply_tags(comm_, document, tags, mesh_.dimension, elements, mesh_);
    }
    number_cells(elements);
    for (mesh::Block<GlobalIndex>& block : elements.blocks.of_dimension(mesh_.dimension)) {
      mesh_.blocks[block.shape] = std::move(block);
    }
  }

  /// Reads a grid that lists some cells or facets of the mesh, with a tag for each. Says whether it had
  /// facets.
  bool read_tag_grid(const XdmfDocument& document, XmlNode grid, XmlNode tags) {
    XdmfElements elements = read_topology(comm_, document, document.child(grid, "Topology"), vertices_);
    if (elements.dimension > mesh_.dimension) {
      document.fail(grid,
                    "this grid is 3D, but the mesh of {} is 2D. Give the file with the cells as the mesh.",
                    mesh_.name);
    }
    if (is_flag_grid(grid, tags)) return apply_flags(comm_, document, tags, elements, mesh_);
    if (!has_cell_tags_ && apply_tags(comm_, document, tags, mesh_.dimension, elements, mesh_)) {
      has_cell_tags_ = true;
      for (const mesh::Block<GlobalIndex>& block : elements.blocks.of_dimension(mesh_.dimension)) {
        if (!transfer_labels(comm_, block, mesh_.blocks[block.shape])) {
          document.fail(grid, "this grid tags cells that the mesh does not have. Export the two together.");
        }
      }
    }
    return add_facets(document, tags, elements);
  }

  bool add_facets(const XdmfDocument& document, XmlNode tags, XdmfElements& elements) {
    if (!apply_tags(comm_, document, tags, mesh_.dimension - 1, elements, mesh_)) return false;
    for (const mesh::Block<GlobalIndex>& facets : elements.blocks.of_dimension(mesh_.dimension - 1)) {
      for (Index i = 0; i < facets.size(); ++i) {
        mesh_.blocks[facets.shape].add(facets[i], facets.numbers[i], facets.labels[i]);
      }
    }
    return true;
  }

  /// DOLFINx writes tags with no geometry at all into a file that does not hold their mesh.
  bool has_same_points(const XdmfDocument& document, XmlNode grid) const {
    const XmlNode geometry = document.find(grid, "Geometry");
    if (!geometry || geometry == geometry_) return true;
    const PointShare other = read_geometry(comm_, document, geometry);
    if (other.total != vertices_) return false;

    double size = 0;
    double distance = 0;
    for (std::size_t i = 0; i < mesh_.points.size(); ++i) {
      for (int axis = 0; axis < mesh_.dimension; ++axis) {
        size = std::max(size, std::abs(mesh_.points[i][axis]));
        distance = std::max(distance, std::abs(mesh_.points[i][axis] - other.points[i][axis]));
      }
    }
    constexpr double single_precision = 1e-6;
    size = comm_.max(size);
    return comm_.max(distance) <= single_precision * size;
  }

  Comm comm_;
  mesh::MeshSlice mesh_;
  XmlNode geometry_;
  GlobalIndex vertices_ = 0;
  bool has_cell_tags_ = false;
};

}  // namespace

bool has_inline_mesh(const std::filesystem::path& file) {
  const XdmfDocument document(file);
  const XmlNode topology = document.child(document.first_grids().front(), "Topology");
  return XdmfArray::is_inline(document.find(topology, "DataItem"));
}

MeshOutline outline_of_xdmf(const std::filesystem::path& file) {
  constexpr double numbers_of_cell = 4;
  const XdmfDocument document(file);
  const XmlNode grid = document.first_grids().front();
  const XmlNode topology = document.child(grid, "Topology");
  const std::string cell = keyword(topology, "TopologyType", keyword(topology, "Type"));
  const std::string axes = keyword(document.child(grid, "Geometry"), "GeometryType", "xyz");
  const bool is_flat = !axes.ends_with('z') || cell.starts_with("tri") || cell.starts_with("quad");
  const XdmfArray corners(Comm(MPI_COMM_SELF), document, document.child(topology, "DataItem"));
  return {static_cast<double>(corners.size()) / numbers_of_cell, is_flat ? 2 : 3};
}

mesh::MeshSlice read_xdmf(const Comm& comm, const std::filesystem::path& file,
                          const std::filesystem::path& facets) {
  const XdmfDocument document(file);
  XdmfReader reader(comm);
  reader.read_mesh_file(document);
  if (!facets.empty()) reader.read_facet_file(XdmfDocument(facets));
  return std::move(reader).finish();
}

}  // namespace weft::io
