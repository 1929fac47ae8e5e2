#include "partition/ranks.hpp"

#include <algorithm>

#include "base/router.hpp"
#include "base/sort.hpp"
#include "base/text.hpp"
#include "base/warnings.hpp"
#include "mesh/curves.hpp"
#include "mesh/vertex_set.hpp"
#include "partition/multilevel.hpp"

namespace weft::partition {
namespace {

/// The vertices that a slice's elements name, and the way to the ranks that hold them.
struct Named {
  Named(const Comm& comm, const mesh::MeshSlice& slice) : Named(comm, slice, mesh::VertexSet(slice.blocks)) {}
  Named(const Comm& comm, const mesh::MeshSlice& slice, mesh::VertexSet vertices)
      : set(std::move(vertices)), lookup(comm, slice.points.size(), set.ids()) {}

  mesh::VertexSet set;
  Lookup lookup;
};

struct Clustering {
  Index count = 0;
  Array<Index> of_held;  ///< the cluster of each vertex in the slice
};

Clustering cluster_vertices(const Comm& comm, const mesh::MeshSlice& slice, const mesh::Bounds& bounds) {
  const auto total = comm.sum<GlobalIndex>(count_of(slice.points));
  const GlobalIndex size = cluster_size(total, comm.size(), clusters_per_rank);
  Array<std::uint64_t> keys = mesh::hilbert_keys(bounds, slice.points);
  const Router router(comm, sorting_ranks(comm, keys, 32));
  keys = router.send(keys);
  const Array<Index> places = inverted(sort_keys(keys));
  const GlobalIndex first = comm.offset(count_of(keys));
  return {static_cast<Index>(std::max<GlobalIndex>(1, (total + size - 1) / size)),
          router.reply(tabulated(
              places.size(), [&](std::size_t i) { return static_cast<Index>((first + places[i]) / size); }))};
}

void send_to_owners(const Comm& comm, mesh::Block<GlobalIndex>& block, const mesh::VertexSet& set,
                    const Array<int>& owners) {
  if (!comm.any(block.size() > 0)) return;
  struct Copy {
    Index element;
    int rank;
  };
  const Array<Copy> copies = collected<Copy>(block.size(), [&](Index element, Array<Copy>& found) {
    const Index first = count_of(found);
    for (const GlobalIndex vertex : block[element]) {
      const int owner = owners[set(vertex)];
      if (std::ranges::count(found.begin() + first, found.end(), owner, &Copy::rank) == 0)
        found.push_back({element, owner});
    }
  });
  const Array<Index> rows = tabulated(copies.size(), [&](std::size_t i) { return copies[i].element; });
  const Array<int> ranks = tabulated(copies.size(), [&](std::size_t i) { return copies[i].rank; });
  const Router router(comm, rows, ranks);
  block.vertices = router.send(block.vertices, block.corners());
  block.numbers = router.send(block.numbers);
  block.labels = router.send(block.labels);
}

/// Moves the elements, and returns the owner of each vertex in the slice.
Array<int> partition(const Comm& comm, mesh::MeshSlice& slice, const mesh::Bounds& bounds, double weight) {
  if (comm.size() == 1) {
    return filled(slice.points.size(), 0);
  }
  const Named named(comm, slice);
  const Clustering clustering = cluster_vertices(comm, slice, bounds);
  const Distinct clusters(named.lookup(clustering.of_held));
  const std::span cells = std::as_const(slice.blocks).of_dimension(slice.dimension);
  const auto cluster_of = [&](GlobalIndex vertex) { return clusters.places[named.set(vertex)]; };
  Array<Link> links = find_links(cells, count_of(clusters.values), cluster_of);
  for (Link& link : links) link = {clusters.values[link.from], clusters.values[link.to], link.weight};
  const ClusterGraph graph(comm, clustering.count, std::exchange(links, {}));

  const Lookup of_clusters = graph.lookup(clusters.values);
  const Array<int> parts =
      split_clusters(graph, comm.all_gather(std::array{weight}), [&](const Array<int>& proposed) {
        const Array<int> part_of = of_clusters(proposed);
        std::vector<double> counts = cells_by_part(
            cells, comm.size(), [&](GlobalIndex vertex) { return part_of[cluster_of(vertex)]; });
        comm.reduce(counts, MPI_SUM);
        return counts;
      });

  const Array<int> owners = permuted(of_clusters(parts), clusters.places);
  for (mesh::Block<GlobalIndex>& block : slice.blocks) send_to_owners(comm, block, named.set, owners);
  const Distinct held(clustering.of_held);
  return permuted(graph.lookup(held.values)(parts), held.places);
}

/// `new_ids` rise, and are -1 for the vertices that go.
void renumber_curvature(const Comm& comm, mesh::Curvature& curvature, const Array<GlobalIndex>& new_ids) {
  Array<GlobalIndex> parents;
  for (const mesh::Curvature::Entry& node : curvature.entries)
    std::ranges::copy_if(node.key, std::back_inserter(parents), [](GlobalIndex id) { return id >= 0; });
  parents = Lookup(comm, new_ids.size(), parents)(new_ids);

  mesh::Curvature kept;
  for (auto next = parents.begin(); mesh::Curvature::Entry node : curvature.entries) {
    bool whole = true;
    for (GlobalIndex& id : node.key) {
      if (id >= 0) whole &= (id = *next++) >= 0;
    }
    if (whole) kept.entries.push_back(node);
  }
  curvature = std::move(kept);
}

}  // namespace

void drop_unused_vertices(const Comm& comm, mesh::MeshSlice& slice) {
  Array<std::uint8_t> used(slice.points.size(), 0);
  const Named in_cells(comm, slice, mesh::VertexSet(slice.blocks.of_dimension(slice.dimension)));
  in_cells.lookup.raise(filled<std::uint8_t>(in_cells.set.ids().size(), 1), used);
  const GlobalIndex kept = std::ranges::count(used, 1);
  if (!comm.any(kept < count_of(used))) return;

  const Named named(comm, slice);
  Array<GlobalIndex> new_ids(used.size(), -1);
  const GlobalIndex first = comm.offset(kept);
  for (Index from = 0, to = 0; from < count_of(used); ++from) {
    if (used[from] == 0) continue;
    new_ids[from] = first + to;
    slice.points[to++] = slice.points[from];
  }
  slice.points.resize(kept);
  renumber_curvature(comm, slice.curvature, new_ids);
  new_ids = named.lookup(new_ids);

  GlobalIndex strays = 0;
  for (mesh::Block<GlobalIndex>& block : slice.blocks) {
    parallel_for(block.vertices.size(),
                 [&](std::size_t i) { block.vertices[i] = new_ids[named.set(block.vertices[i])]; });
    if (std::ranges::count(block.vertices, -1) == 0) continue;
    mesh::Block<GlobalIndex> whole{block.shape, {}, {}, {}};
    for (Index i = 0; i < block.size(); ++i) {
      if (std::ranges::count(block[i], -1) == 0) whole.add(block[i], block.numbers[i], block.labels[i]);
    }
    strays += block.size() - whole.size();
    block = std::move(whole);
  }
  if (strays = comm.sum(strays); strays > 0) {
    warn(
        "mesh_groups",
        "{}: ignoring {} away from all cells. Put the cells beside them in a physical group, or remove them.",
        slice.name, counted(strays, "tagged facet"));
  }
}

RankPart split_over_ranks(const Comm& comm, mesh::MeshSlice slice, double weight) {
  const mesh::Bounds bounds = mesh::bounds_of(comm, slice.points);
  const Array<int> held_owners = partition(comm, slice, bounds, weight);
  const Named named(
      comm, slice,
      comm.size() == 1 ? mesh::VertexSet(count_of(slice.points)) : mesh::VertexSet(slice.blocks));
  const Array<int> owners = named.lookup(held_owners);
  const Array<Point> points = named.lookup(slice.points);

  // Ghosts sort last.
  Array<std::uint64_t> keys = mesh::hilbert_keys(bounds, points);
  parallel_for(keys.size(), [&](std::size_t i) {
    if (owners[i] != comm.rank()) keys[i] |= std::uint64_t{1} << mesh::Lattice::key_bits;
  });
  const Array<Index> order = sort_keys(keys);
  const Array<Index> places = inverted(order);

  RankPart part{{slice.name,
                 slice.dimension,
                 bounds,
                 std::move(slice.groups),
                 std::move(slice.labels),
                 permuted(points, order),
                 permuted(named.set.ids(), order),
                 static_cast<Index>(std::ranges::count(owners, comm.rank())),
                 {}},
                permuted(owners, order)};
  part.mesh.curvature =
      slice.curvature.fetch(comm, named.set.ids(), comm.sum<GlobalIndex>(count_of(slice.points)));
  part.ghost_owners.erase(part.ghost_owners.begin(), part.ghost_owners.begin() + part.mesh.owned);
  for (mesh::Block<GlobalIndex>& from : slice.blocks) {
    mesh::Block<Index>& to = part.mesh.blocks[from.shape];
    to = {from.shape, Array<Index>(from.vertices.size()), std::move(from.numbers), std::move(from.labels)};
#pragma omp parallel for
    for (std::size_t i = 0; i < to.vertices.size(); ++i) to.vertices[i] = places[named.set(from.vertices[i])];
    release(from.vertices);
  }
  return part;
}

}  // namespace weft::partition
