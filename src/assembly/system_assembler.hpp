#pragma once

#include "assembly/assembler.hpp"
#include "assembly/quadratic_rows.hpp"
#include "assembly/resources.hpp"
#include "assembly/system_joint.hpp"
#include "partition/dof_map.hpp"

namespace weft::assembly {

/// The residual and the Jacobian of a vector field, whatever its law. As for a scalar, each row is computed
/// whole by its owner and in the mesh's order, so the bits depend on no layout. The dof map must outlive it.
class SystemAssembler {
 public:
  /// For the forms that have terms on the same facets as this one, and whose materials vary in the same
  /// regions.
  SystemAssembler(const partition::DofMap& dofs, const SystemForm& form, std::vector<SystemJoint> joints,
                  const Resources& resources);

  /// In the owned rows. u is [node][component], ghosts too. Collective.
  Array<double> residual(const SystemForm& form, double time, std::span<const double> u) const;
  /// Sets the blocks of a matrix on the dof map's pattern. A rank that drives a device has that assemble the
  /// cells of a linear law.
  Effort jacobian(const SystemForm& form, double time, std::span<const double> u,
                  std::array<double*, 2> blocks);

  enum class Where : std::uint8_t {
    nodes,
    projected,  ///< from the quadrature points, so that it has the same integrals against the shape functions
    linear      ///< likewise, onto the shape functions of order 1
  };
  /// What the law derives from u, in each cell. Collective.
  fem::CellValues derived(const SystemForm& form, double time, std::span<const double> u, Where where) const;

 private:
  struct Work {
    CellRun run;
    Array<std::uint32_t> places{};  ///< see `add_jacobian`
    QuadraticRowPlan rows{};        ///< in their place, for `add_quadratic_rows`
  };

  /// Calls `visit(sweep, work)` for each run, on its thread.
  template <class Works, class Visit>
  void for_each_sweep(Works& works, const SystemForm& form, double time, std::span<const double> u,
                      Visit&& visit) const;

  const partition::DofMap& dofs_;
  const Resources& resources_;
  std::vector<SystemJoint> joints_;
  std::vector<std::vector<Work>> works_;  ///< [thread]: the cells, and then the sides
  bool has_plans_ = false;
};

}  // namespace weft::assembly
