#pragma once

#include "assembly/system_form.hpp"
#include "fem/joint.hpp"

namespace weft::assembly {

/// Ties a vector field across a joint by Nitsche's method, with its law's own flux F:
///
///     -{F(u) n} . [w] - [u] . {F'(w) n} + (penalty + inflow) [u] . [w]
///
/// Only a linear law has the second term, which keeps it symmetric. Vectors on the second side are turned
/// with it.
struct SystemJoint {
  std::span<const fem::Joint::Pair> pairs;
  const Lists<Index>* nodes;  ///< of each pair, in the dof map's numbers
  fem::RigidMotion motion;
  std::array<expression::Expression, 4> jump;  ///< of each component, from the first side to the second

  /// Adds to the owned rows of either or both.
  void add(const mesh::Mesh& mesh, const SystemForm& form, double time, std::span<const double> u, Simd simd,
           std::span<double> residual, const BlockValues* jacobian) const;
};

}  // namespace weft::assembly
