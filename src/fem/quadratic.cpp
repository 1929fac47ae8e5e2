#include "fem/quadratic.hpp"

#include <algorithm>
#include <limits>
#include <numeric>

#include "base/warnings.hpp"
#include "mesh/cell.hpp"
#include "mesh/curvature.hpp"
#include "mesh/node_keys.hpp"
#include "mesh/validity.hpp"

namespace weft::fem {
namespace {

/// A node of one element.
struct Slot {
  Index element;
  Shape shape;
  std::uint8_t node;
};

mesh::NodeKey key_of(const mesh::Mesh& linear, const Slot& slot) {
  const std::span<const Index> corners = linear.blocks[slot.shape][slot.element];
  const auto id_of = [&](int r) { return linear.vertex_ids[corners[r]]; };
  const CornerSet parents = quadratic_nodes(slot.shape).parents[slot.node];
  const unsigned others = parents & (parents - 1U);
  if (!std::has_single_bit(others)) return mesh::node_key(parents, id_of);
  // Most nodes are on edges, whose keys need no loop.
  const GlobalIndex a = id_of(std::countr_zero(parents));
  const GlobalIndex b = id_of(std::countr_zero(others));
  return {std::min(a, b), std::max(a, b), -1, -1};
}

Index& node_in(mesh::Mesh& quadratic, const Slot& slot) {
  mesh::Block<Index>& block = quadratic.blocks[slot.shape];
  return block.vertices[static_cast<std::size_t>(slot.element) * block.nodes() + slot.node];
}

/// The slots of a block's nodes other than its corners, by their parent with the lowest id.
Lists<Slot> slots_by_vertex(const mesh::Mesh& linear, const mesh::Block<Index>& block) {
  const NodeOrder& nodes = quadratic_nodes(block.shape);
  return bucket_sort<Slot>(block.size(), count_of(linear.points), [&](Index element, auto&& put) {
    const std::span<const Index> corners = block[element];
    for (int k = count_of(corners); k < nodes.size; ++k) {
      Index lowest = -1;
      for (unsigned left = nodes.parents[k]; left != 0; left &= left - 1) {
        const Index parent = corners[std::countr_zero(left)];
        if (lowest < 0 || linear.vertex_ids[parent] < linear.vertex_ids[lowest]) lowest = parent;
      }
      put(lowest, Slot{element, block.shape, static_cast<std::uint8_t>(k)});
    }
  });
}

/// Fills in the elements of `quadratic`, where each vertex is followed by the nodes that it is the lowest
/// parent of. Returns the keys of those nodes, by vertex.
Lists<mesh::NodeKey> connect_nodes(const mesh::Mesh& linear, mesh::Mesh& quadratic) {
  std::vector<Lists<Slot>> slots;
  for (const mesh::Block<Index>& block : linear.blocks) {
    if (block.size() > 0) slots.push_back(slots_by_vertex(linear, block));
  }
  const auto each_slot = [&](Index vertex, auto&& visit) {
    for (const Lists<Slot>& of_block : slots) std::ranges::for_each(of_block[vertex], visit);
  };

  const Index vertices = count_of(linear.points);
  Lists<mesh::NodeKey> keys;
  keys.starts.resize(vertices + 1);
  std::vector<Array<mesh::NodeKey>> pieces(thread_count());
  parallel_ranges(vertices, [&](int thread, Index begin, Index end) {
    Array<mesh::NodeKey>& piece = pieces[thread];
    piece.reserve(static_cast<std::size_t>(end - begin) * 8);
    for (Index vertex = begin; vertex < end; ++vertex) {
      const auto first = std::ssize(piece);
      each_slot(vertex, [&](const Slot& slot) {
        const mesh::NodeKey key = key_of(linear, slot);
        const auto is_it = [&](const mesh::NodeKey& met) {
          return met[1] == key[1] && met[2] == key[2] && met[3] == key[3];
        };
        const auto place = std::find_if(piece.begin() + first, piece.end(), is_it) - piece.begin();
        if (place == std::ssize(piece)) piece.push_back(key);
        node_in(quadratic, slot) = static_cast<Index>(place - first);
      });
      keys.starts[vertex + 1] = static_cast<Index>(std::ssize(piece) - first);
    }
  });
  for (const Array<mesh::NodeKey>& piece : pieces)
    keys.items.insert(keys.items.end(), piece.begin(), piece.end());
  checked_count(keys.items.size() + vertices, "nodes");
  std::partial_sum(keys.starts.begin(), keys.starts.end(), keys.starts.begin());

#pragma omp parallel for
  for (Index vertex = 0; vertex < vertices; ++vertex)
    each_slot(vertex,
              [&](const Slot& slot) { node_in(quadratic, slot) += vertex + keys.starts[vertex] + 1; });
  for (const mesh::Block<Index>& block : linear.blocks) {
#pragma omp parallel for
    for (Index element = 0; element < block.size(); ++element) {
      for (std::uint8_t r = 0; const Index vertex : block[element])
        node_in(quadratic, {element, block.shape, r++}) = vertex + keys.starts[vertex];
    }
  }
  return keys;
}

}  // namespace

partition::RankPart raise_order(const partition::Domain& domain) {
  const mesh::Mesh& linear = domain.mesh;
  partition::RankPart part{
      {linear.name, linear.dimension, linear.bounds, linear.groups, linear.labels, {}, {}, 0, {}}, {}};
  mesh::Mesh& mesh = part.mesh;
  mesh.axisymmetric = linear.axisymmetric;
  for (const mesh::Block<Index>& block : linear.blocks) {
    const std::size_t entries = static_cast<std::size_t>(block.size()) * nodes_of(block.shape, 2);
    mesh.blocks[block.shape] = {
        block.shape,       Array<Index>(checked_count(entries, "cell nodes")), block.numbers, block.labels, 2,
        block.first_curved};
  }
  const Lists<mesh::NodeKey> keys = connect_nodes(linear, mesh);
  const Array<GlobalIndex> places = mesh::rank_keys(domain.comm, keys.items, domain.total_rows);

  const Array<int> owners = partition::owners_of(domain);
  mesh.owned = linear.owned + keys.starts[linear.owned];
  mesh.vertex_ids.reserve(linear.points.size() + places.size());
  for (Index vertex = 0; vertex < keys.size(); ++vertex) {
    mesh.vertex_ids.push_back(linear.vertex_ids[vertex]);
    for (Index i = keys.starts[vertex]; i < keys.starts[vertex + 1]; ++i)
      mesh.vertex_ids.push_back(domain.total_rows + places[i]);
    if (vertex >= linear.owned)
      part.ghost_owners.insert(part.ghost_owners.end(), 1 + keys.length(vertex), owners[vertex]);
  }
  mesh.points = raise_field(linear, mesh, linear.points, linear.curvature);
  // A ghost that only a joint needs is in no cell.
  for (Index vertex = 0; vertex < keys.size(); ++vertex)
    mesh.points[vertex + keys.starts[vertex]] = linear.points[vertex];
  return part;
}

void check_curved_cells(const Comm& comm, const mesh::Mesh& quadratic) {
  constexpr GlobalIndex none = std::numeric_limits<GlobalIndex>::max();
  std::vector<GlobalIndex> folded(thread_count(), none);
  for (const mesh::Block<Index>& block : quadratic.cells()) {
    const Index first = std::min(block.first_curved, block.size());
    parallel_ranges(block.size() - first, [&](int thread, Index begin, Index end) {
      for (Index cell = first + begin; cell < first + end; ++cell) {
        mesh::NodePoints nodes;
        std::ranges::transform(block[cell], nodes.begin(),
                               [&](Index node) { return quadratic.points[node]; });
        if (mesh::check_curved_cell(quadratic.name, block.shape, block.numbers[cell], nodes, false))
          folded[thread] = std::min(folded[thread], block.numbers[cell]);
      }
    });
  }
  if (const GlobalIndex number = comm.min(std::ranges::min(folded)); number != none)
    warn("folded_cell",
         "{}: cell {} is curved so much that part of it is inside out, and others may be. The flux "
         "there is not to be trusted. Mesh more finely there, or have the mesher untangle it.",
         quadratic.name, number);
}

Array<Point> raise_field(const mesh::Mesh& linear, const mesh::Mesh& quadratic, std::span<const Point> values,
                         const mesh::Curvature& deviations) {
  Array<Point> raised(quadratic.vertex_ids.size());
  std::vector<bool> done(raised.size(), false);
  for (const mesh::Block<Index>& block : linear.cells()) {
    const NodeOrder& nodes = quadratic_nodes(block.shape);
    for (Index cell = 0; cell < block.size(); ++cell) {
      for (std::uint8_t k = 0; const Index node : quadratic.blocks[block.shape][cell]) {
        const Slot slot{cell, block.shape, k++};
        if (done[node]) continue;
        done[node] = true;

        // In order of id, so that the sum rounds alike on every rank.
        std::array<Index, max_corners> all{};
        const std::span parents(all.data(), std::popcount(nodes.parents[slot.node]));
        for (int r = 0, count = 0; r < block.corners(); ++r) {
          if (has_corner(nodes.parents[slot.node], r)) parents[count++] = block[cell][r];
        }
        std::ranges::sort(parents, {}, [&](Index vertex) { return linear.vertex_ids[vertex]; });
        Point sum{};
        for (const Index parent : parents) sum = sum + (values[parent] - values[parents[0]]);
        const Point deviation = deviations.empty() ? Point{} : deviations.at(key_of(linear, slot));
        raised[node] = values[parents[0]] + (1.0 / count_of(parents) * sum + deviation);
      }
    }
  }
  return raised;
}

}  // namespace weft::fem
