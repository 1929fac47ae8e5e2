#pragma once

#include <memory>

#include "assembly/assembler.hpp"
#include "base/simd.hpp"
#include "mesh/sides.hpp"
#include "partition/dof_map.hpp"

namespace weft::assembly {

/// Adds Danckwerts's condition to what another assembler makes: max(0, -b . n) (u - g) w on the facets whose
/// integrand has `INLET`, with g its source. That needs the flow b of the cell behind each facet, which the
/// kernels of facets do not see.
class InletAssembler final : public Assembler {
 public:
  /// For the forms that have their inlets on the same labels as `form`.
  InletAssembler(std::unique_ptr<Assembler> others, const partition::DofMap& dofs, const WeakForm& form,
                 Simd simd);

  Effort assemble(const WeakForm& form, const State& state, std::span<double> matrix,
                  std::span<double> load) override;

  /// For each label, the integral of max(0, -b . n) (g - operand) over this rank's own facets.
  std::vector<double> inflows(const WeakForm& form, const State& state,
                              std::span<const double> operand) const;

 private:
  /// Calls `take(label, nodes, shape functions, weighted inflow, g)` at each quadrature point.
  template <class Take>
  void for_each_point(const WeakForm& form, const State& state, Take&& take) const;

  std::unique_ptr<Assembler> others_;
  const partition::DofMap& dofs_;
  Simd simd_;
  std::vector<mesh::CellSide> faces_;
};

/// Whether a label's facets are inlets.
bool is_inlet(const WeakForm& form, Index label);

}  // namespace weft::assembly
