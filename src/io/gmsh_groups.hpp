#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "io/gmsh_stream.hpp"
#include "mesh/slice.hpp"

namespace weft::io {

/// What a Gmsh file says of an element's groups where it lists the element.
struct GmshOrigin {
  int dimension = 0;
  std::optional<std::int64_t> entity;
  std::int64_t physical = 0;   ///< only in version 2; later ones give it with the entity
  std::int64_t partition = 0;  ///< likewise

  bool operator==(const GmshOrigin&) const = default;
  auto operator<=>(const GmshOrigin&) const = default;
};

/// Works out the groups of a Gmsh mesh. They depend on the whole file, so until its end each element carries
/// the index of its origin in place of a label.
class GmshGroups {
 public:
  void read_names(GmshStream& in);
  void read_entities(GmshStream& in);
  void read_partitioned_entities(GmshStream& in);

  /// Whether the elements from here are copies of those of another partition.
  bool is_ghost(const GmshOrigin& origin) const;
  Index index_of(const GmshOrigin& origin);

  /// Fills in the mesh's groups and labels, and replaces the origins of its cells and facets by labels.
  void label(mesh::MeshSlice& mesh) const;

 private:
  using Key = std::pair<int, std::int64_t>;  ///< dimension and tag
  static constexpr int any_dimension = -1;

  struct Entity {
    std::optional<std::int64_t> elementary;
    std::vector<std::int64_t> physical;
    std::vector<std::int64_t> partitions{};
  };

  void read_entity_lists(GmshStream& in, bool partitioned);
  Entity entity_of(const GmshOrigin& origin) const;
  void warn_of_missing_partitions(const mesh::MeshSlice& mesh) const;
  std::string name_of(const Key& group) const;

  std::map<Key, std::string> names_;
  std::map<Key, Entity> entities_;
  std::set<std::int64_t> ghosts_;
  std::map<GmshOrigin, Index> origins_;
  std::uint64_t partitions_ = 0;
};

}  // namespace weft::io
