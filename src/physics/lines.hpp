#pragma once

#include "casefile/case.hpp"
#include "mesh/locate.hpp"
#include "partition/dof_map.hpp"

namespace weft::physics {

/// Some values at each of some points, under their titles.
using Columns = std::vector<std::pair<std::string, std::vector<double>>>;

/// One of a table that is [point][width].
Columns::value_type column_of(std::string title, std::span<const double> table, int width, int which);

/// A `[line.NAME]`, which must outlive it, on a mesh.
class SampledLine {
 public:
  /// Refuses one that misses the mesh. Collective.
  SampledLine(const casefile::Line& line, const partition::DofMap& dofs);

  const std::string& name() const { return line_->name; }
  std::string file() const { return "line-" + name() + ".csv"; }
  /// The text of that file. It has nan outside the mesh.
  std::string table(const Columns& columns) const;

  std::vector<Point> points;
  mesh::Probes probes;

 private:
  const casefile::Line* line_;
};

}  // namespace weft::physics
