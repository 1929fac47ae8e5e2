#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace weft::cad {

/// What a run must say of a mesh, also if it is from the cache. They are a section of its file, which readers
/// skip. Each text is one line.
struct Remarks {
  double size = 0;        ///< 0 for a script's own
  std::string overlap{};  ///< a warning, or nothing
  std::vector<std::string> notices{};

  void append_to(const std::filesystem::path& mesh) const;
  static Remarks of(const std::filesystem::path& mesh);
};

}  // namespace weft::cad
