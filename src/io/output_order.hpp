#pragma once

#include <cstdint>
#include <optional>

#include "base/router.hpp"
#include "base/sort.hpp"
#include "mesh/mesh.hpp"

namespace weft::io {

/// Puts rows that are spread over the ranks in order of their keys, so that a file does not depend on the
/// partition. Each rank ends up with a consecutive piece. Every call is collective.
class OutputOrder {
 public:
  /// Only the listed rows are taken; `keys` has one for each.
  OutputOrder(const Comm& comm, const Array<Index>& rows, Array<std::uint64_t> keys);

  /// This rank's piece of a table that is [row][width].
  template <class T>
  Array<T> arrange(const Array<T>& table, std::size_t width = 1) const {
    return router_ ? permuted(router_->send(table, width), order_, width) : permuted(table, order_, width);
  }

 private:
  std::optional<Router> router_;  ///< not needed on one rank
  Array<Index> order_;
};

/// Orders elements by shape, and then as the input does.
inline std::uint64_t element_key(const mesh::Block<Index>& block, Index element) {
  constexpr int number_bits = 60;
  return static_cast<std::uint64_t>(block.shape) << number_bits |
         (block.numbers[element] & ((1ULL << number_bits) - 1));
}

/// The owned vertices, in the input's order. Collective.
OutputOrder vertex_order(const Comm& comm, const mesh::Mesh& mesh);

/// The owned elements of one dimension, whose rows count through its blocks. Facets in no group are left out.
/// Collective.
OutputOrder element_order(const Comm& comm, const mesh::Mesh& mesh, int dimension);

}  // namespace weft::io
