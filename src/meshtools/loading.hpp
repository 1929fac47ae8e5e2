#pragma once

#include <filesystem>
#include <optional>

#include "cad/step_text.hpp"
#include "physics/meshing.hpp"

namespace weft::meshtools {

/// A mesh or a geometry, as a command names it.
struct MeshFile {
  std::filesystem::path file{}, facets{};
  std::optional<double> size{};  ///< of a geometry's cells
};

/// A mesh file on its own, with no case. Making one is collective.
struct Loaded {
  Loaded(const Comm& comm, const MeshFile& source);

  /// With its curves, if it has any.
  const mesh::Mesh& finest() const { return curved ? *curved : straight.domain.mesh; }

  physics::LoadedMesh straight;
  std::optional<mesh::Mesh> curved;     ///< of order 2
  std::optional<cad::LengthUnit> unit;  ///< if the file states one; on the root
};

}  // namespace weft::meshtools
