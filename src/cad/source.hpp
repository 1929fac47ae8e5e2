#pragma once

#include <filesystem>
#include <optional>

#include "cad/step_unit.hpp"

namespace weft::cad {

/// What the text of a geometry file says, without Gmsh.
struct Source {
  /// Refuses a file that cannot be read, or is not what its name says.
  explicit Source(std::filesystem::path the_file);

  std::filesystem::path file;
  bool is_script = false;
  bool uses_open_cascade = true;  ///< only that kernel can measure and glue solids
  bool sets_sizes = false;        ///< of the cells
  std::optional<LengthUnit> unit;

  /// Of the file and all that it includes. There is none if a script computes the name of a file.
  std::optional<std::size_t> hash = 0;

 private:
  void read_script(const std::filesystem::path& script, int depth);
};

}  // namespace weft::cad
