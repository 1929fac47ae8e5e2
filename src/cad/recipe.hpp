#pragma once

#include <optional>
#include <string>

#include "cad/remarks.hpp"
#include "cad/survey.hpp"

namespace weft::cad {

/// The commands of Gmsh that glue a geometry's parts and make its groups, as far as a script has not.
struct Preparation {
  Preparation(const Source& source, const Survey& survey);

  std::string commands;
  bool glues = false;
  Remarks remarks;
};

/// A size of cell that resolves a part of no great detail, in Gmsh's units. None if a script has its own.
std::optional<double> default_size(const Source& source, const Survey& survey);

/// Roughly, and without those that curves add.
double cells_of_size(const Survey& survey, double size);

/// The commands that mesh a prepared geometry, and save the mesh with its coordinates multiplied by `scale`.
/// A mesh that a script has made stays, unless there is a size or the geometry `has_changed`.
std::string meshing_commands(const Source& source, const Survey& survey, std::optional<double> size,
                             int order, double scale, bool has_changed);

}  // namespace weft::cad
