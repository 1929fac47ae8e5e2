#include "api/equations.hpp"

#include "solve/algebra.hpp"
#include "solve/constraints.hpp"

namespace weft::api {

Array<double> assemble_steady(physics::ContinuousGalerkin& system, std::span<const double> u, FixedRows fixed,
                              std::span<double> matrix) {
  const partition::DofMap& dofs = system.dofs();
  Array<double> load(dofs.rows());
  system.assemble_equations({0, u}, matrix, load);
  if (fixed == FixedRows::ignored) return load;

  Array<double> values(dofs.ghosted_size(), 0.0);
  system.dirichlet()->apply(0, values);
  solve::Constraints constraints(dofs, system.dirichlet()->mask());
  constraints.remove_from(matrix);
  load = constraints.right_side(load, values);
  dofs.for_each_row([&](Index row) {
    if (constraints.fixes(row)) load[row] = matrix[solve::diagonal_place(dofs.pattern, row)] * values[row];
  });
  return load;
}

}  // namespace weft::api
