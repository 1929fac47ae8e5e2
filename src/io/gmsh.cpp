#include "io/gmsh.hpp"

#include <algorithm>
#include <optional>

#include "base/comm.hpp"
#include "base/file.hpp"
#include "io/gmsh_groups.hpp"
#include "io/gmsh_stream.hpp"
#include "io/gmsh_view.hpp"
#include "io/node_numbering.hpp"
#include "io/prune.hpp"

namespace weft::io {
namespace {

class GmshReader {
 public:
  GmshReader(const std::string& file, std::string_view bytes) : in_(file, bytes) { mesh_.name = file; }

  mesh::FieldSlice read_field(const std::string& name) && {
    GmshView& view = view_.emplace(name);
    mesh::MeshSlice mesh = read();
    return std::move(view).on(std::move(mesh), node_numbers_);
  }

  /// It can be called once.
  mesh::MeshSlice read() {
    for (std::string_view name = in_.begin_section(); !name.empty(); name = in_.begin_section()) {
      if (read_section(name)) {
        in_.end_section(name);
      } else {
        in_.skip_section(name);
      }
    }
    if (!numbering_) in_.fail_cut_short(mesh_.points.empty() ? "$Nodes" : "$Elements");
    if (mesh_.dimension < 2) {
      throw InputError(
          "{}: the mesh has no 2D or 3D cells. Gmsh saves only the elements of physical groups, if there are "
          "any: add a Physical Surface or Physical Volume, and mesh with -2 or -3.",
          mesh_.name);
    }
    if (mesh_.dimension == 3) mesh_.blocks[Shape::segment] = {};
    groups_.label(mesh_);
    drop_untagged_facets(mesh_);
    // Version 2 lists a cell once for each of its groups, under a new number each time.
    if (in_.version() == GmshVersion::v2 && !view_) merge_repeated_cells(mesh_);
    return std::move(mesh_);
  }

 private:
  /// Where the elements of one type go.
  struct Target {
    int nodes;
    mesh::Block<GlobalIndex>* block = nullptr;  ///< none for points
    Array<GlobalIndex>* all_nodes = nullptr;    ///< only for the second order
  };

  /// For some elements of one type: their corners, and the nodes that are kept.
  struct Room {
    std::size_t nodes, corners = 0, kept = 0;
    GlobalIndex *numbers = nullptr, *vertices = nullptr, *all_nodes = nullptr;
  };

  /// Returns false for a section that says nothing about the mesh.
  bool read_section(std::string_view name) {
    const bool old = in_.version() == GmshVersion::v2;
    if (name == "PhysicalNames") {
      groups_.read_names(in_);
    } else if (name == "Entities" && !old) {
      groups_.read_entities(in_);
    } else if (name == "PartitionedEntities" && !old) {
      groups_.read_partitioned_entities(in_);
    } else if (name == "Nodes" || (name == "ParametricNodes" && old)) {
      // Gmsh writes the mesh again with each view that it appends.
      is_repeating_ = numbering_.has_value();
      if (is_repeating_ && in_.rest().starts_with(nodes_text_)) return false;
      if (is_repeating_) in_.fail("more nodes follow the elements. Save a single mesh in the file.");
      const std::string_view rest = in_.rest();
      nodes_position_ = in_.position();
      old ? read_node_list(name == "ParametricNodes") : read_node_blocks();
      nodes_text_ = rest.substr(0, in_.position() - nodes_position_);
    } else if (name == "Elements") {
      if (is_repeating_) return false;
      const NodeNumbering& numbering = number_nodes();
      old ? read_element_list(numbering) : read_element_blocks(numbering);
    } else {
      return view_ && (name == "NodeData" || name == "ElementData" || name == "ElementNodeData") &&
             view_->read_section(in_, name);
    }
    return true;
  }

  /// Makes room for more nodes, and returns the position of the first.
  std::size_t add_nodes(std::size_t count) {
    const std::size_t first = mesh_.points.size();
    mesh_.points.resize(first + count);
    node_numbers_.resize(first + count);
    return first;
  }

  void read_node_list(bool parametric) {
    const std::size_t count = in_.count("nodes", 4);
    in_.begin_values();
    in_.read_records(count, [&, first = add_nodes(count)](GmshStream& in, std::size_t i) {
      node_numbers_[first + i] = in.tag("a node number");
      mesh_.points[first + i] = in.point();
      if (!parametric) return;
      const int dimension = in.integer("the dimension of an entity");
      in.integer("the tag of an entity");
      in.skip_reals(dimension < 3 ? dimension : 0);
    });
  }

  /// Reads the head of $Nodes or $Elements in version 4, and returns the count of blocks.
  std::size_t read_totals(std::string_view things) {
    in_.begin_values();
    const std::size_t blocks = in_.count("blocks", 4);
    in_.count(things, 2);
    if (in_.version() == GmshVersion::v4_1) {
      in_.tag("the lowest number");
      in_.tag("the highest number");
    }
    return blocks;
  }

  GmshOrigin read_entity() {
    const std::int32_t first = in_.integer("an entity");
    const std::int32_t second = in_.integer("an entity");
    return in_.version() == GmshVersion::v4_1 ? GmshOrigin{first, second} : GmshOrigin{second, first};
  }

  void read_node_blocks() {
    const bool numbers_first = in_.version() == GmshVersion::v4_1;
    for (std::size_t left = read_totals("nodes"); left > 0; --left) {
      const int dimension = read_entity().dimension;
      const int parameters = in_.integer("0 or 1, for parametric nodes") != 0 ? dimension : 0;
      const std::size_t count = in_.count("nodes", 4);
      const std::size_t first = add_nodes(count);
      const auto read_number = [&](GmshStream& in, std::size_t i) {
        node_numbers_[first + i] = in.tag("a node number");
      };
      if (numbers_first) in_.read_records(count, read_number);
      in_.read_records(count, [&](GmshStream& in, std::size_t i) {
        if (!numbers_first) read_number(in, i);
        mesh_.points[first + i] = in.point();
        if (parameters != 0) in.skip_reals(parameters);
      });
    }
  }

  const NodeNumbering& number_nodes() {
    if (!numbering_) numbering_.emplace(node_numbers_);
    if (const auto number = numbering_->repeated()) {
      in_.fail_at(nodes_position_, "node {} is defined twice in this section. Renumber the nodes.", *number);
    }
    return *numbering_;
  }

  void read_element_list(const NodeNumbering& numbering) {
    std::size_t left = in_.count("elements", 4);
    in_.begin_values();
    std::optional<GmshOrigin> last_origin;
    Index label = 0;
    while (left > 0) {
      // In text each element gives its type and its count of tags; in binary a run of them shares these.
      std::uint64_t number = in_.binary() ? 0 : in_.tag("an element number");
      const ElementType type = in_.element_type();
      const std::size_t run = in_.binary() ? in_.count("elements") : 1;
      if (run > left) in_.fail("there are more elements than the section announces. Export the file again.");
      const std::size_t tags = in_.count("tags");
      const Target target = target_of(type);
      for (std::size_t i = 0; i < run; ++i, --left) {
        if (in_.binary()) number = in_.tag("an element number");
        const GmshOrigin origin = read_origin(type, tags);
        if (std::exchange(last_origin, origin) != origin) label = groups_.index_of(origin);
        read_element(in_, numbering, add_elements(target, 1, label), 0, number);
      }
      note(type, run);
    }
  }

  GmshOrigin read_origin(const ElementType& type, std::size_t tags) {
    GmshOrigin origin{type.dimension(), std::nullopt};
    if (tags > 0) origin.physical = in_.integer("a physical tag");
    if (tags > 1) origin.entity = in_.integer("an elementary tag");
    // The count of its partitions comes next, and then its own.
    for (std::size_t tag = 2; tag < tags; ++tag) {
      const std::int32_t partition = in_.integer("a partition");
      if (tag == 3) origin.partition = partition;
    }
    return origin;
  }

  void read_element_blocks(const NodeNumbering& numbering) {
    for (std::size_t left = read_totals("elements"); left > 0; --left) {
      GmshOrigin origin = read_entity();
      ElementType type = in_.element_type();
      origin.dimension = type.dimension();
      const std::size_t count = in_.count("elements", 1 + type.nodes);
      if (count == 0) continue;
      if (groups_.is_ghost(origin)) type.shape.reset();
      const Index label = groups_.index_of(origin);
      note(type, count);
      const Target target = target_of(type);
      const Room room = add_elements(target, count, label);
      if (in_.binary() && target.block != nullptr && load_elements(numbering, room, count)) continue;
      in_.read_records(count, [&](GmshStream& in, std::size_t i) {
        read_element(in, numbering, room, i, in.tag("an element number"));
      });
    }
  }

  Target target_of(const ElementType& type) {
    if (!type.shape) return {type.nodes};
    const std::optional<NodeOrder> order = type.second_order(NodeConvention::gmsh);
    return {type.nodes, &mesh_.blocks[*type.shape],
            order ? &mesh::nodes_of_kind(mesh_.second_order, *type.shape, *order) : nullptr};
  }

  static Room add_elements(const Target& target, std::size_t count, Index label) {
    Room room{static_cast<std::size_t>(target.nodes)};
    if (target.block == nullptr) return room;
    const auto grow = [count](auto& array, std::size_t width) {
      array.resize(array.size() + count * width);
      return std::to_address(array.end()) - count * width;
    };
    room.vertices = grow(target.block->vertices, room.corners = target.block->corners());
    room.numbers = grow(target.block->numbers, 1);
    if (target.all_nodes != nullptr) room.all_nodes = grow(*target.all_nodes, room.kept = room.nodes);
    parallel_for(count,
                 [labels = grow(target.block->labels, 1), label](std::size_t i) { labels[i] = label; });
    return room;
  }

  static void read_element(GmshStream& in, const NodeNumbering& numbering, const Room& room, std::size_t i,
                           std::uint64_t number) {
    for (std::size_t k = 0; k < room.nodes; ++k) {
      const std::uint64_t node = in.tag("a node number");
      if (k >= std::max(room.corners, room.kept)) continue;
      const Index vertex = numbering[node];
      if (vertex == NodeNumbering::absent)
        in.fail("element {} uses node {}, which is not defined. Export the file again.", number, node);
      if (k < room.corners) room.vertices[i * room.corners + k] = vertex;
      if (k < room.kept) room.all_nodes[i * room.kept + k] = vertex;
    }
    if (room.numbers != nullptr) room.numbers[i] = static_cast<GlobalIndex>(number);
  }

  /// Takes a whole binary block at once, on all threads. If it meets an undefined node it returns false and
  /// leaves the stream where it was, for `read_element` to find and name the fault.
  bool load_elements(const NodeNumbering& numbering, Room room, std::size_t count) {
    const GmshEncoding encoding = in_.encoding();
    const std::size_t size = encoding.tag_bytes;
    const std::size_t stride = (1 + room.nodes) * size;
    in_.require_room(count, stride, "elements");
    const char* records = in_.rest().data();

    Index lowest = 0;
#pragma omp parallel for reduction(min : lowest) firstprivate(encoding, room) if (count >= least_shared)
    for (std::size_t i = 0; i < count; ++i) {
      const char* record = records + i * stride;
      room.numbers[i] = static_cast<GlobalIndex>(encoding.load_unsigned(record, size));
      for (std::size_t k = 0; k < std::max(room.corners, room.kept); ++k) {
        const Index vertex = numbering[encoding.load_unsigned(record + (k + 1) * size, size)];
        if (k < room.corners) room.vertices[i * room.corners + k] = vertex;
        if (k < room.kept) room.all_nodes[i * room.kept + k] = vertex;
        lowest = std::min(lowest, vertex);
      }
    }
    if (lowest == NodeNumbering::absent) return false;
    in_.skip(count * stride);
    return true;
  }

  void note(const ElementType& type, std::size_t count) {
    if (count == 0) return;
    checked_count(elements_ += count, "elements");
    mesh_.dimension = std::max(mesh_.dimension, type.dimension());
    mesh_.above_second_order |= type.higher_order() && !type.second_order(NodeConvention::gmsh);
  }

  GmshStream in_;
  GmshGroups groups_;
  std::optional<GmshView> view_;
  mesh::MeshSlice mesh_;
  Array<std::uint64_t> node_numbers_;
  std::optional<NodeNumbering> numbering_;
  std::size_t nodes_position_ = 0;
  std::string_view nodes_text_;
  bool is_repeating_ = false;
  std::size_t elements_ = 0;
};

}  // namespace

mesh::MeshSlice read_gmsh(const std::filesystem::path& file) {
  const Array<char> bytes = read_file(file);
  return GmshReader(file.string(), {bytes.data(), bytes.size()}).read();
}

mesh::FieldSlice read_gmsh_field(const std::filesystem::path& file, const std::string& name) {
  const Array<char> bytes = read_file(file);
  return GmshReader(file.string(), {bytes.data(), bytes.size()}).read_field(name);
}

}  // namespace weft::io
