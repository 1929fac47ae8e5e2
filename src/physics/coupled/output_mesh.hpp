#pragma once

#include <map>

#include "physics/coupled/member.hpp"
#include "physics/meshing.hpp"

namespace weft::physics {

/// The one mesh on which a coupled case writes all its fields. It has every cell, the highest order, and is
/// parted wherever a field may jump. Every call is collective.
class OutputMesh {
 public:
  /// The members must outlive it.
  OutputMesh(LoadedMesh whole, std::span<Member* const> members);

  const partition::DofMap& dofs() const {
    return borrowed_ != nullptr ? *borrowed_ : quadratic_ ? *quadratic_ : whole_.domain;
  }
  double estimated_memory_mb() const { return whole_.estimated_memory_mb; }
  /// The summary's "mesh" and "partition".
  nlohmann::ordered_json summary(const casefile::Case& coupled) const;

  // A member's values here. They are NaN where it does not live.

  Array<double> at_nodes(const Member& member, const fem::CellValues& values);
  /// Of some components of a field that is [node][stride].
  Array<double> at_nodes(const Member& member, std::span<const double> field, int stride = 1, int first = 0,
                         int width = 1);
  /// Of one that is [cell][width].
  Array<double> at_cells(const Member& member, Array<double> field, int width);

  /// The other way, for a number at each node.
  Array<double> at_nodes_of(const Member& member, std::span<const double> field) const;

 private:
  fem::SharedField& ferry_of(const Member& member);

  LoadedMesh whole_;
  GlobalIndex vertices_;  ///< before it was parted
  Index bodies_, groups_;
  std::optional<partition::DofMap> quadratic_;
  const partition::DofMap* borrowed_ = nullptr;  ///< of a member that has all this
  std::map<const Member*, fem::SharedField> ferries_;
};

}  // namespace weft::physics
