#pragma once

#include <filesystem>
#include <optional>
#include <string>

namespace weft::cad {

/// The meshes that Gmsh has made, in the cache folder. Jobs may share it: a file appears only when it is
/// whole.

/// The one with this key, if it is there.
std::optional<std::filesystem::path> cached_mesh(std::size_t key);

/// Keeps a copy, and forgets the meshes that have gone longest unused if there are many. Gives a notice if
/// the folder cannot be written.
void cache_mesh(std::size_t key, const std::filesystem::path& mesh);

}  // namespace weft::cad
