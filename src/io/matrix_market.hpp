#pragma once

#include <filesystem>
#include <functional>
#include <span>

#include "partition/domain.hpp"

namespace weft {

// Matrix Market files, sorted and with all digits. `ids` are the places in the file of a rank's rows, then of
// its ghosts. Collective.

/// Each entry of the pattern is a `block` of `width` by `width`, stored by columns.
void write_matrix_market(const Comm& comm, const Pattern& pattern, std::span<const GlobalIndex> ids,
                         int width, const std::function<const double*(std::size_t place)>& block,
                         const std::filesystem::path& file);
void write_vector_market(const Comm& comm, std::span<const GlobalIndex> ids, std::span<const double> vector,
                         const std::filesystem::path& file);

}  // namespace weft
