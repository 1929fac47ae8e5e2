#include "mesh/mesh.hpp"

#include <algorithm>
#include <limits>

#include "base/sort.hpp"

namespace weft::mesh {

Bounds bounds_of(std::span<const Point> points) {
  Bounds bounds = Bounds().widened(-std::numeric_limits<double>::infinity());
  for (const Point& point : points) bounds.include(point);
  return bounds;
}

Bounds bounds_of(const Comm& comm, std::span<const Point> points) {
  Bounds bounds = bounds_of({});
  std::vector<Bounds> of_piece(pieces_for(points.size()));
  for_each_piece(count_of(points), count_of(of_piece), [&](int piece, Index begin, Index end) {
    of_piece[piece] = bounds_of(points.subspan(begin, end - begin));
  });
  for (const Bounds& own : of_piece) {
    if (points.empty()) break;
    bounds.include(own.low);
    bounds.include(own.high);
  }
  comm.reduce(bounds.low, MPI_MIN);
  comm.reduce(bounds.high, MPI_MAX);
  return bounds;
}

void renumber_vertices(Mesh& mesh, const Array<Index>& order) {
  mesh.points = permuted(mesh.points, order);
  mesh.vertex_ids = permuted(mesh.vertex_ids, order);
  const Array<Index> places = inverted(order);
  for (Block<Index>& block : mesh.blocks) {
#pragma omp parallel for
    for (Index& vertex : block.vertices) vertex = places[vertex];
  }
}

void unify_labels(const Comm& comm, Mesh& mesh) {
  std::vector<std::uint8_t> used(mesh.labels.size(), 0);
  for (const Block<Index>& block : mesh.blocks) {
    parallel_for(block.size(), [&](Index i) { set_flag(used[block.labels[i]]); });
  }
  // Each label travels as its flags, its length and its groups.
  std::vector<Index> mine;
  for (std::size_t i = 0; i < used.size(); ++i) {
    if (used[i] == 0) continue;
    const Label& label = mesh.labels[i];
    mine.insert(mine.end(),
                {(label.outer ? 1 : 0) + 2 * static_cast<Index>(label.role), count_of(label.groups)});
    mine.insert(mine.end(), label.groups.begin(), label.groups.end());
  }
  const std::vector<Index> all = comm.all_gather(mine);
  std::vector<Label> labels;
  for (auto at = all.begin(); at != all.end(); at += 2 + at[1]) {
    labels.push_back({{at + 2, at + 2 + at[1]}, at[0] % 2 != 0, static_cast<Role>(at[0] / 2)});
  }
  std::ranges::sort(labels);
  labels.erase(std::ranges::unique(labels).begin(), labels.end());

  std::vector<Index> places;
  places.reserve(mesh.labels.size());
  for (const Label& label : mesh.labels) {
    places.push_back(static_cast<Index>(std::ranges::lower_bound(labels, label) - labels.begin()));
  }
  for (Block<Index>& block : mesh.blocks) {
    parallel_for(block.size(), [&](Index i) { block.labels[i] = places[block.labels[i]]; });
  }
  mesh.labels = std::move(labels);
}

}  // namespace weft::mesh
