#pragma once

#include <vector>

#include "base/sort.hpp"
#include "mesh/mesh.hpp"

namespace weft {

/// A tile's vertices and the couplings that touch them are at most this many, so that 16 bits can index two
/// numbers for each.
inline constexpr Index tile_capacity = 32768 - 128;

/// The owned vertices, split into compact tiles of consecutive numbers, and the tiles over the threads.
struct Tiling {
  std::vector<Index> first_vertex{0};  ///< [tile], and the end of the last
  std::vector<Index> first_tile{0};    ///< [thread], and the end of the last

  Index tiles() const { return count_of(first_vertex) - 1; }
  int threads() const { return count_of(first_tile) - 1; }
  Index thread_start(int thread) const { return first_vertex[first_tile[thread]]; }
  bool owns(int thread, Index vertex) const {
    return vertex >= thread_start(thread) && vertex < thread_start(thread + 1);
  }
};

struct TiledOrder {
  Tiling tiling;
  Array<Index> order;  ///< the vertex that is to get each number
};

/// Splits the owned vertices, which are in Hilbert order, over the threads with METIS, then into tiles by
/// bisection. Within a tile they are in reverse Cuthill-McKee order or, without `rcm`, in the input's.
TiledOrder split_over_threads(const Mesh& mesh, const Lists<Index>& graph, bool rcm);

}  // namespace weft
