#pragma once

#include <optional>

#include "casefile/case.hpp"

namespace weft::physics {

/// For trying a case out in little memory: the overrides that leave out levels of `mesh.refine`, or coarsen a
/// box, until the case costs no more than so many linear `cells`. There are none if it does so already, and
/// no answer if its files are too large. It reads no mesh.
std::optional<std::vector<std::string>> coarser_mesh(const casefile::Case& input, double cells);

}  // namespace weft::physics
