#pragma once

#include "api/numbering.hpp"
#include "base/warnings.hpp"
#include "physics/meshing.hpp"

namespace weft::api {

/// A mesh that a caller has passed.
struct PassedMesh {
  mesh::MeshSlice slice;
  HeldVertices held;
};

/// Keeps a distributed mesh from one run to the next. A model changes its mesh, so each gets a copy.
class MeshStore {
 public:
  /// `passed` may be null, and must outlive this.
  MeshStore(const Comm& comm, const PassedMesh* passed, bool keeps)
      : comm_(comm), passed_(passed), keeps_(keeps) {}

  casefile::MeshFrom origin() const {
    using enum casefile::MeshFrom;
    return passed_ != nullptr ? the_caller : kept_ ? an_earlier_run : the_case;
  }

  /// Those that the kept mesh is split for, if it is this case's. Its run must have as many. Collective.
  std::optional<int> threads_of_kept(const casefile::Case& input) const;

  /// A `physics::MeshLoader`. Collective.
  physics::LoadedMesh operator()(const casefile::Case& input, Timings& timings,
                                 const physics::Distribution& distribution);

 private:
  Comm comm_;
  const PassedMesh* passed_;
  bool keeps_;
  std::string key_;  ///< of the kept one
  std::optional<physics::LoadedMesh> kept_;
  std::vector<Warning> warnings_;  ///< that reading it gave
};

}  // namespace weft::api
