#pragma once

#include <vector>

#include "assembly/resources.hpp"
#include "multigrid/grid_solver.hpp"
#include "physics/meshing.hpp"
#include "physics/patches.hpp"

namespace weft {

/// Whether a case asks for multigrid with no meshes to take its levels from, and so for the solver on a
/// lattice.
inline bool wants_lattice(const Case& given) {
  return given.solver.method == SolverMethod::multigrid && given.mesh.refine == 0;
}

using GridNode = std::array<Index, 3>;

/// A block of a lattice's nodes.
struct Brick : std::array<Range, 3> {
  Brick within_planes(Range planes) const { return {{(*this)[0], (*this)[1], (*this)[2].within(planes)}}; }
};

/// Poisson's equation on a box of tetrahedra, whose matrix is the 7-point stencil on the lattice of its
/// vertices.
struct LatticeProblem {
  /// Refuses any other case, with the reason. Collective.
  LatticeProblem(const Case& the_case, const Resources& the_resources);

  struct Wall {
    std::string title;
    int axis = 0;
    bool high = false;
    int boundary = 0;  ///< of the case
    Setting value;
    Brick fixed;  ///< its nodes, less those that a later boundary takes
  };

  GridProblem grid_problem() const;
  GridHardware hardware() const;
  Smoothing smoothing() const;

  GlobalIndex vertices() const;

  Point position(const std::array<Index, 3>& counts, const GridNode& node) const;

  const Case& given;
  const Resources& resources;
  Box box;  ///< scaled
  std::array<Index, 3> cells{};
  Point spacing{}, diffusivity{};
  LoadedMesh cube;  ///< the box as a single cube on this rank alone, with its groups
  Setting source;
  std::vector<Wall> walls;
  double memory_mb = 0;  ///< of a run, over all ranks

 private:
  void sample(const Setting& setting, const Level& level, const Brick& nodes, double factor,
              Array<double>& values) const;
};

}  // namespace weft
