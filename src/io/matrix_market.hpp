#pragma once

#include <filesystem>
#include <span>

#include "partition/domain.hpp"

namespace weft {

// Rows and columns are in the input's order of vertices, and numbers have all their digits, so files of the
// same matrix are the same. Both calls are collective.

void write_matrix_market(const Domain& domain, std::span<const double> matrix,
                         const std::filesystem::path& file);
void write_vector_market(const Domain& domain, std::span<const double> vector,
                         const std::filesystem::path& file);

}  // namespace weft
