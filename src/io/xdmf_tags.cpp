#include "io/xdmf_tags.hpp"

#include <algorithm>
#include <map>
#include <set>

#include "base/log.hpp"
#include "base/router.hpp"
#include "io/cell_table.hpp"
#include "io/label_table.hpp"
#include "io/tag_names.hpp"
#include "io/text.hpp"
#include "io/xdmf_array.hpp"

namespace weft::io {
namespace {

/// The values that the elements of any rank have; if there are too many, more than `most_tags` of them.
std::set<GlobalIndex> distinct_tags(const Comm& comm, std::span<const mesh::Block<GlobalIndex>> blocks,
                                    const Array<GlobalIndex>& values, GlobalIndex first) {
  std::set<GlobalIndex> tags;
  for (const mesh::Block<GlobalIndex>& block : blocks) {
    for (const GlobalIndex number : block.numbers) {
      if (tags.size() <= most_tags) tags.insert(values[number - first]);
    }
  }
  for (const GlobalIndex tag : comm.all_gather(std::vector(tags.begin(), tags.end()))) tags.insert(tag);
  return tags;
}

/// The label of each tag. A tag that the mesh has from another grid keeps its group.
std::map<GlobalIndex, Index> add_groups(const std::set<GlobalIndex>& tags, int dimension,
                                        mesh::MeshSlice& mesh) {
  std::map<GlobalIndex, Index> groups;
  for (Index index = 0; index < count_of(mesh.groups); ++index) {
    const mesh::Group& group = mesh.groups[index];
    if (group.dimension == dimension && group.number) groups.emplace(*group.number, index);
  }
  LabelTable table(mesh.labels);
  std::map<GlobalIndex, Index> labels;
  for (const GlobalIndex tag : tags) {
    const auto [group, is_new] = groups.try_emplace(tag, count_of(mesh.groups));
    if (is_new) mesh.groups.push_back({dimension, tag, {}});
    labels[tag] = table.of({group->second});
  }
  return labels;
}

/// Sends elements with the same corners to the same rank.
Router route_by_corners(const Comm& comm, const mesh::Block<GlobalIndex>& block) {
  Array<int> ranks(block.size());
  for (Index i = 0; i < block.size(); ++i)
    ranks[i] = static_cast<int>(std::ranges::min(block[i]) % comm.size());
  return {comm, ranks};
}

}  // namespace

XmlNode find_tags(const Comm& comm, const XdmfDocument& document, XmlNode grid) {
  std::multimap<int, XmlNode> candidates;
  for (const XmlNode attribute : document.children(grid, "Attribute")) {
    const std::optional<int> rank = rank_of_name(keyword(attribute, "Name"));
    const std::string type = keyword(attribute, "AttributeType", keyword(attribute, "Type", "scalar"));
    if (rank && keyword(attribute, "Center") == "cell" && (type == "scalar" || type == "none"))
      candidates.emplace(*rank, attribute);
  }
  for (const auto& [rank, attribute] : candidates) {
    const XmlNode item = document.child(attribute, "DataItem");
    if (keyword(item, "NumberType", keyword(item, "DataType")) == "float") continue;
    if (keyword(item, "ItemType", "uniform") == "uniform" && XdmfArray(comm, document, item).is_integer())
      return item;
  }
  return {};
}

bool apply_tags(const Comm& comm, const XdmfDocument& document, XmlNode tags, int dimension,
                XdmfElements& elements, mesh::MeshSlice& mesh) {
  const XdmfArray array(comm, document, tags);
  if (array.size() != elements.total) {
    document.fail(tags, "there are {} tags for {} elements. Export the file again.", array.size(),
                  elements.total);
  }
  const Array<GlobalIndex> values = array.read<GlobalIndex>(elements.share, 1);
  const GlobalIndex first = elements.share.first;
  const std::span<mesh::Block<GlobalIndex>> blocks = elements.blocks.of_dimension(dimension);

  const std::set<GlobalIndex> distinct = distinct_tags(comm, blocks, values, first);
  if (distinct.size() > most_tags) {
    notice("{}:{}: this attribute has over {} values, so they are not taken for tags.",
           document.path().string(), document.line_of(tags), most_tags);
    return false;
  }
  const std::map<GlobalIndex, Index> labels = add_groups(distinct, dimension, mesh);
  for (mesh::Block<GlobalIndex>& block : blocks) {
    for (Index i = 0; i < block.size(); ++i) block.labels[i] = labels.at(values[block.numbers[i] - first]);
  }
  return !labels.empty();
}

bool is_flag_grid(XmlNode grid, XmlNode tags) {
  return grid.attribute("Name").value() == std::string(tags.parent().attribute("Name").value()) + "_mesh";
}

bool apply_flags(const Comm& comm, const XdmfDocument& document, XmlNode flags, XdmfElements& elements,
                 mesh::MeshSlice& mesh) {
  const std::string name = flags.parent().attribute("Name").value();
  const XdmfArray array(comm, document, flags);
  if (array.size() != elements.total || name.empty() || !is_utf8(name))
    document.fail(flags,
                  "this group needs a name in UTF-8, and a flag for each element. Export the file again.");
  if (elements.dimension < mesh.dimension - 1) return false;
  const Array<GlobalIndex> values = array.read<GlobalIndex>(elements.share, 1);
  const Index group = count_of(mesh.groups);
  mesh.groups.push_back({elements.dimension, {}, name});
  LabelTable table(mesh.labels);
  const Index alone = table.of({group});
  for (mesh::Block<GlobalIndex>& block : elements.blocks.of_dimension(elements.dimension)) {
    for (Index i = 0; i < block.size(); ++i)
      block.labels[i] = values[block.numbers[i] - elements.share.first] > 0 ? alone : XdmfElements::untagged;
    mesh::Block<GlobalIndex>& own = mesh.blocks[block.shape];
    if (elements.dimension < mesh.dimension) {
      for (Index i = 0; i < block.size(); ++i) {
        if (block.labels[i] == alone) own.add(block[i], block.numbers[i], alone);
      }
      continue;
    }
    const Array<Index> before = own.labels;
    if (!transfer_labels(comm, block, own))
      document.fail(flags, "this grid flags cells that the mesh does not have. Export the two together.");
    // All ranks must add the same labels.
    std::set<Index> shared;
    for (Index i = 0; i < own.size(); ++i) {
      if (own.labels[i] == alone && before[i] != XdmfElements::untagged) shared.insert(before[i]);
    }
    std::map<Index, Index> with_group{{XdmfElements::untagged, alone}};
    for (const Index label : comm.all_gather(std::vector(shared.begin(), shared.end()))) {
      std::vector<Index> groups = mesh.labels[label].groups;
      groups.push_back(group);
      with_group[label] = table.of(std::move(groups));
    }
    for (Index i = 0; i < own.size(); ++i)
      own.labels[i] = own.labels[i] == alone ? with_group.at(before[i]) : before[i];
  }
  return elements.dimension < mesh.dimension;
}

bool transfer_labels(const Comm& comm, const mesh::Block<GlobalIndex>& tagged,
                     mesh::Block<GlobalIndex>& cells) {
  if (!comm.any(tagged.size() > 0)) return true;
  if (!comm.any(tagged.vertices != cells.vertices)) {
    cells.labels = tagged.labels;
    return true;
  }

  const auto corners = static_cast<std::size_t>(cells.corners());
  const auto row = [&](const Array<GlobalIndex>& table, Index i) {
    return std::span(&table[i * corners], corners);
  };

  const Router cell_router = route_by_corners(comm, cells);
  const Array<GlobalIndex> cell_corners = cell_router.send(cells.vertices, corners);
  Array<Index> cell_labels = cell_router.send(cells.labels);
  CellTable table(cells.shape, cell_corners);
  for (Index i = 0; i < count_of(cell_labels); ++i) table[row(cell_corners, i)] = i;

  const Router tag_router = route_by_corners(comm, tagged);
  const Array<GlobalIndex> tag_corners = tag_router.send(tagged.vertices, corners);
  const Array<Index> tag_labels = tag_router.send(tagged.labels);
  bool stray = false;
  for (Index i = 0; i < count_of(tag_labels); ++i) {
    const Index cell = table[row(tag_corners, i)];
    if (cell == CellTable::absent) {
      stray = true;
    } else {
      cell_labels[cell] = tag_labels[i];
    }
  }
  cells.labels = cell_router.reply(cell_labels);
  return !comm.any(stray);
}

}  // namespace weft::io
