#include "io/gmsh_groups.hpp"

#include <algorithm>
#include <array>
#include <cstdlib>

#include "base/warnings.hpp"
#include "io/label_table.hpp"

namespace weft::io {
namespace {

/// The sign of a physical tag gives only an orientation.
std::int64_t unsigned_tag(std::int64_t tag) { return std::abs(tag); }

std::vector<std::int64_t> read_tags(GmshStream& in) {
  std::vector<std::int64_t> tags(in.count("tags"));
  for (std::int64_t& tag : tags) tag = in.integer("a tag");
  return tags;
}

}  // namespace

void GmshGroups::read_names(GmshStream& in) {
  for (std::size_t left = in.count("names", 2); left > 0; --left) {
    Key key{any_dimension, in.integer("the dimension of a group")};
    // Version 2.0 gives no dimension.
    if (!in.at_line_end() && !in.rest().starts_with('"')) {
      key = {static_cast<int>(key.second), in.integer("the number of a group")};
    }
    key.second = unsigned_tag(key.second);

    const std::size_t position = in.position();
    std::string_view name = in.rest_of_line();
    if (name.starts_with('"')) {
      const std::size_t closing = name.rfind('"');
      if (closing == 0)
        in.fail_at(position, "the name has no closing quote. Add it, or export the file again.");
      name = name.substr(1, closing - 1);
    }
    in.require_utf8(name, position);
    names_[key] = name;
  }
}

void GmshGroups::read_entities(GmshStream& in) {
  in.begin_values();
  read_entity_lists(in, false);
}

void GmshGroups::read_partitioned_entities(GmshStream& in) {
  in.begin_values();
  partitions_ = in.unchecked_count();  // most of which may be in other files
  for (std::size_t left = in.count("ghost entities", 2); left > 0; --left) {
    ghosts_.insert(in.integer("the tag of a ghost entity"));
    in.integer("a partition");
  }
  read_entity_lists(in, true);
}

void GmshGroups::read_entity_lists(GmshStream& in, bool partitioned) {
  std::array<std::size_t, 4> counts{};
  for (std::size_t& count : counts) count = in.count("entities", 5);

  for (int dimension = 0; dimension < count_of(counts); ++dimension) {
    for (std::size_t left = counts[dimension]; left > 0; --left) {
      const std::int32_t tag = in.integer("the tag of an entity");
      Key parent{dimension, tag};
      std::vector<std::int64_t> partitions;
      if (partitioned) {
        parent = {in.integer("the dimension of a parent"), in.integer("the tag of a parent")};
        partitions = read_tags(in);
      }
      in.skip_reals(dimension == 0 && in.version() == GmshVersion::v4_1 ? 3 : 6);  // its bounding box
      Entity entity{parent.second, read_tags(in), std::move(partitions)};
      if (dimension > 0) read_tags(in);  // its boundary

      // A cut between partitions lies inside its parent, whose tags Gmsh hands down all the same.
      entities_[{dimension, tag}] = parent.first > dimension ? Entity{} : std::move(entity);
    }
  }
}

bool GmshGroups::is_ghost(const GmshOrigin& origin) const {
  return origin.entity && ghosts_.contains(*origin.entity) &&
         !entities_.contains({origin.dimension, *origin.entity});
}

Index GmshGroups::index_of(const GmshOrigin& origin) {
  return origins_.try_emplace(origin, count_of(origins_)).first->second;
}

GmshGroups::Entity GmshGroups::entity_of(const GmshOrigin& origin) const {
  const auto listed = origin.entity ? entities_.find({origin.dimension, *origin.entity}) : entities_.end();
  Entity entity = listed != entities_.end() ? listed->second : Entity{origin.entity, {origin.physical}};
  if (origin.partition > 0) entity.partitions = {origin.partition};
  std::erase(entity.physical, 0);
  std::ranges::transform(entity.physical, entity.physical.begin(), unsigned_tag);
  return entity;
}

std::string GmshGroups::name_of(const Key& group) const {
  auto named = names_.find(group);
  if (named == names_.end()) named = names_.find({any_dimension, group.second});
  return named != names_.end() ? named->second : std::string();
}

void GmshGroups::warn_of_missing_partitions(const mesh::MeshSlice& mesh) const {
  std::set<std::int64_t> present;
  for (const auto& [origin, index] : origins_) {
    if (origin.dimension == mesh.dimension)
      std::ranges::copy(entity_of(origin).partitions, std::inserter(present, present.end()));
  }
  // Version 2 does not say how many there are, but nobody makes a single one.
  const bool is_counted = partitions_ > 0 || present.empty();
  const std::uint64_t all = is_counted ? partitions_ : std::max<std::int64_t>(2, *present.rbegin());
  if (present.size() < all)
    warn("partial_mesh",
         "{} has the cells of only {} of {}{} partitions. Save the mesh whole, with "
         "Mesh.PartitionSplitMeshFiles = 0.",
         mesh.name, present.size(), is_counted ? "" : "at least ", all);
}

void GmshGroups::label(mesh::MeshSlice& mesh) const {
  std::vector<std::vector<Key>> physical(origins_.size());  // by origin
  std::vector<std::vector<Key>> elementary(origins_.size());
  for (const auto& [origin, index] : origins_) {
    if (origin.dimension < mesh.dimension - 1) continue;
    const Entity entity = entity_of(origin);
    for (const std::int64_t tag : entity.physical) physical[index].emplace_back(origin.dimension, tag);
    if (entity.elementary) elementary[index].emplace_back(origin.dimension, *entity.elementary);
  }
  const bool has_physical = !std::ranges::all_of(physical, &std::vector<Key>::empty);
  const std::vector<std::vector<Key>>& memberships = has_physical ? physical : elementary;

  if (!has_physical && std::ranges::any_of(names_, [&](const auto& named) {
        return named.first.first >= mesh.dimension - 1;
      })) {
    warn("mesh_groups",
         "{} names physical groups, but no element is in one, as after -save_all in version 2. Its numbers "
         "are those of the geometry's entities instead. Save it without -save_all, or in version 4.",
         mesh.name);
  }
  warn_of_missing_partitions(mesh);

  std::map<Key, Index> groups;
  for (const std::vector<Key>& keys : memberships) {
    for (const Key& key : keys) groups.emplace(key, 0);
  }
  for (auto& [key, group] : groups) {
    group = count_of(mesh.groups);
    mesh.groups.push_back({key.first, key.second, has_physical ? name_of(key) : std::string()});
  }

  LabelTable table(mesh.labels);
  std::vector<Index> labels;
  for (const std::vector<Key>& keys : memberships) {
    std::vector<Index> indices(keys.size());
    std::ranges::transform(keys, indices.begin(), [&](const Key& key) { return groups.at(key); });
    labels.push_back(table.of(std::move(indices)));
  }
  for (mesh::Block<GlobalIndex>& block : mesh.blocks) {
    for (Index& label : block.labels) label = labels[label];
  }
}

}  // namespace weft::io
