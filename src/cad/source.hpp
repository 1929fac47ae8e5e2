#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "cad/step_text.hpp"

namespace weft::cad {

/// What the text of a geometry file says, without Gmsh.
struct Source {
  /// Refuses a file that cannot be read, or is not what its name says.
  explicit Source(std::filesystem::path the_file);

  std::filesystem::path file;
  bool is_script = false;
  bool uses_open_cascade = true;      ///< only that kernel can measure and glue solids
  bool sets_sizes = false;            ///< of the cells
  bool refers_to_tags = false;        ///< in fields and the like, which gluing would turn to other entities
  std::optional<LengthUnit> unit;     ///< of the mesh
  bool is_unit_known = true;          ///< if not, it is the one that Gmsh converts all others to
  std::vector<std::string> products;  ///< the names in a STEP file

  /// Of the file and all that it includes. There is none if a script computes the name of a file.
  std::optional<std::size_t> hash = 0;

 private:
  void read_script(const std::filesystem::path& script, int depth);

  bool rescales_ = false;
};

}  // namespace weft::cad
