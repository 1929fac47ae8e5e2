#pragma once

#include <optional>
#include <string>
#include <vector>

#include "cad/survey.hpp"

namespace weft::cad {

/// The commands of Gmsh that glue a geometry's parts and make its groups, as far as a script has not.
struct Preparation {
  Preparation(const Source& source, const Survey& survey);

  std::string commands;
  bool glues = false;
  std::vector<std::string> overlapping;  ///< the regions that others reach into
};

/// A size of cell that resolves a part of no great detail, in Gmsh's units. None if a script has its own.
std::optional<double> default_size(const Source& source, const Survey& survey);

/// Roughly, and without those that curves add.
double cells_of_size(const Survey& survey, double size);

/// The commands that prepare a geometry, mesh it unless its script has, and save the mesh with its
/// coordinates multiplied by `scale`.
std::string meshing_commands(const Survey& survey, const Preparation& preparation, std::optional<double> size,
                             int order, double scale);

}  // namespace weft::cad
