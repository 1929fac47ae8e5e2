#include "mesh/node_keys.hpp"

#include "base/sort.hpp"

namespace weft::mesh {

// The holder of a key's lowest parent counts it.
Array<GlobalIndex> rank_keys(const Comm& comm, const Array<NodeKey>& keys, GlobalIndex vertices) {
  Array<int> holders(keys.size());
  std::ranges::transform(keys, holders.begin(),
                         [&](const NodeKey& key) { return even_holder(comm, vertices, key[0]); });
  const Router router(comm, holders);
  const Array<NodeKey> held = router.send(keys);
  const Share share = even_share(comm, vertices);
  Lists<Index> by_vertex = bucket_sort<Index>(count_of(held), static_cast<Index>(share.count),
                                              [&](Index i, auto&& put) { put(held[i][0] - share.first, i); });
#pragma omp parallel for
  for (Index vertex = 0; vertex < by_vertex.size(); ++vertex)
    std::ranges::sort(by_vertex[vertex], {}, [&](Index i) -> const NodeKey& { return held[i]; });

  Array<GlobalIndex> places(held.size());
  GlobalIndex count = 0;
  for (Index previous = -1; const Index i : by_vertex.items) {
    count += previous < 0 || held[previous] != held[i] ? 1 : 0;
    places[previous = i] = count - 1;
  }
  const GlobalIndex first = comm.offset(count);
  for (GlobalIndex& place : places) place += first;
  return router.reply(places);
}

Array<Point> points_by_id(const Comm& comm, std::span<const GlobalIndex> ids, std::span<const Point> points,
                          GlobalIndex vertices) {
  const Router to_holders(
      comm, tabulated(ids.size(), [&](std::size_t i) { return even_holder(comm, vertices, ids[i]); }));
  const Array<GlobalIndex> held_ids = to_holders.send(ids);
  const Array<Point> held = to_holders.send(points);
  const Share share = even_share(comm, vertices);
  Array<Point> ordered(share.count);
  for (std::size_t i = 0; i < held.size(); ++i) ordered[held_ids[i] - share.first] = held[i];
  return ordered;
}

}  // namespace weft::mesh
