#pragma once

#include <vector>

#include "assembly/resources.hpp"
#include "multigrid/grid_solver.hpp"
#include "physics/meshing.hpp"
#include "physics/patches.hpp"

namespace weft::physics {

/// Whether a case asks for multigrid with no meshes to take its levels from, and so for the solver on a
/// lattice.
inline bool wants_lattice(const casefile::Case& input) {
  return input.physics == casefile::Physics::scalar && !input.needs_linearisation() &&
         input.solver.method == solve::SolverMethod::multigrid && input.mesh.refine == 0 &&
         input.discretisation.order == 1;
}

using GridNode = std::array<Index, 3>;

/// A block of a lattice's nodes.
struct Brick : std::array<multigrid::Range, 3> {
  Brick within_planes(multigrid::Range planes) const {
    return {{(*this)[0], (*this)[1], (*this)[2].within(planes)}};
  }
};

/// Poisson's equation on a box of tetrahedra, whose matrix is the 7-point stencil on the lattice of its
/// vertices.
struct LatticeProblem {
  /// Refuses any other case, with the reason. Collective.
  LatticeProblem(const casefile::Case& the_input, const assembly::Resources& the_resources);

  struct Wall {
    std::string title;
    int axis = 0;
    bool high = false;
    int boundary = 0;  ///< of the case
    casefile::Setting value;
    Brick fixed;  ///< its nodes, less those that a later boundary takes
  };

  multigrid::GridProblem grid_problem() const;
  multigrid::GridHardware hardware() const;
  multigrid::Smoothing smoothing() const;

  GlobalIndex vertices() const;

  Point position(const std::array<Index, 3>& counts, const GridNode& node) const;

  const casefile::Case& input;
  const assembly::Resources& resources;
  mesh::Box box;  ///< scaled
  std::array<Index, 3> cells{};
  Point spacing{}, diffusivity{};
  LoadedMesh cube;  ///< the box as a single cube on this rank alone, with its groups
  casefile::Setting source;
  std::vector<Wall> walls;
  double base_level = 0;  ///< which the solver leaves out of u: see scalar/level.hpp
  double memory_mb = 0;   ///< of a run, over all ranks

 private:
  void sample(const casefile::Setting& setting, const multigrid::Level& level, const Brick& nodes,
              double offset, double factor, Array<double>& values) const;
};

}  // namespace weft::physics
