#pragma once

#include "casefile/case.hpp"
#include "physics/coupled/symbols.hpp"
#include "physics/model.hpp"

namespace weft::physics {

// Each member of a coupled case has a mesh of its own, which is spread over all ranks. Every call is
// collective.

/// A member as it is run.
struct MemberPlan {
  casefile::Case input;
  bool is_curved;  ///< whether its cells follow the mesh's nodes of second order
};

/// A carrier conserves what it carries only against its own shape functions, and on the same cells. So it
/// gets at least the order of that, and is straight if that is.
std::vector<MemberPlan> plan_members(const casefile::Case& coupled, const Symbols& symbols);

/// The case's mesh. It refuses one on which all members together do not fit in memory.
LoadedMesh load_whole(const ModelInputs& inputs, std::span<const MemberPlan> members);

/// The part of that in which a member lives, parted at its contacts. An outer boundary that has no condition
/// is taken out of those.
LoadedMesh mesh_of_member(const LoadedMesh& whole, MemberPlan& member, Timings& timings);

/// A box round all that a rank evaluates on a mesh, whatever its cells' curves.
mesh::Bounds reach_of(const mesh::Mesh& mesh);

}  // namespace weft::physics
