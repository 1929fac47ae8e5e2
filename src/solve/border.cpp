#include "solve/border.hpp"

#include "solve/algebra.hpp"

namespace weft::solve {

void Border::take(const SparseMatrix& matrix) {
  const partition::IndexMap& map = matrix.map();
  const std::size_t size = map.block_size;
  columns_.clear();
  rows_.clear();
  for (const Array<double>& shape : shapes_) {
    matrix.add_product(shape, 1, columns_.emplace_back(filled(map.owned_size(), 0.0)));
    Array<double>& sum = rows_.emplace_back(filled(map.ghosted_size(), 0.0));
    for (std::size_t i = 0; i < map.owned_size(); ++i) {
      if (shape[i] == 0) continue;
      map.pattern.for_each_entry(static_cast<Index>(i / size), [&](Index column, std::size_t place) {
        for (std::size_t j = 0; j < size; ++j)
          sum[column * size + j] += shape[i] * matrix.block(place)[j * size + i % size];
      });
    }
  }
}

void Border::eliminate(const Comm& comm,
                       const std::function<Array<double>(std::span<const double> defect)>& solve) {
  responses_.clear();
  for (std::size_t set = 0; set < shapes_.size(); ++set) {
    Array<double> response = combination(1, shapes_[set], -1, solve(columns_[set]));
    for (std::size_t earlier = 0; earlier < set; ++earlier)
      add_scaled(response, -dot_product(comm, rows_[earlier], response), responses_[earlier]);
    responses_.push_back(scaled(1 / dot_product(comm, rows_[set], response), response));
  }
}

void Border::complete(const Comm& comm, std::span<const double> defect, std::span<double> correction) const {
  for (std::size_t set = 0; set < shapes_.size(); ++set)
    add_scaled(correction,
               dot_product(comm, defect, shapes_[set]) - dot_product(comm, rows_[set], correction),
               responses_[set]);
}

}  // namespace weft::solve
