#pragma once

#include <functional>
#include <optional>

#include "assembly/weak_form.hpp"
#include "base/simd.hpp"
#include "fem/joint.hpp"
#include "kernels/basis.hpp"

namespace weft::assembly {

/// Across a joint, [u] = u_first - u_second + `offset` is `resistance` times the flux from the first side to
/// the second.
struct JointLaw {
  expression::Expression resistance;  ///< may be 0 or infinite. Its u is the mean of the two sides'
  expression::Expression offset{};
};

/// What the form below has at one point of a joint.
struct JointPoint {
  struct Law {
    double weight, conductance, layer, offset;  ///< the second is 1 / (R + d), and the third d
  };
  /// On one of the two sides.
  struct Place {
    Point position, conormal;  ///< K n
    double share;              ///< of its flux in q
    double inflow;             ///< of the flow that crosses into it
  };

  Index pair;
  int split;  ///< how many nodes the first cell has
  Law law;
  std::array<Place, 2> places;
  std::array<const NodeWeights*, 2> values, fluxes;  ///< of each shape function; the flux is outward
};

/// The terms that join two surfaces, by Nitsche's method as Juntunen and Stenberg (2009) extend it to a
/// resistance R:
///
///     ([u] + d q(u)) ([w] + d q(w)) / (R + d) - d q(u) q(w)
///
/// q is a weighted mean of the two cells' own fluxes, and R + d is at least the resistance of a thin layer of
/// those cells. A larger R has d = 0, which is plain Galerkin. A flow that crosses the joint is upwinded.
/// Both sides are integrated at the same points, so what leaves one enters the other.
class JointAssembler {
 public:
  /// The joint's `nodes` are in the dof map's numbers. All must outlive the assembler.
  JointAssembler(const partition::DofMap& dofs, std::span<const fem::Joint::Pair> pairs,
                 const Lists<Index>& nodes, const WeakForm& form, JointLaw law, Simd simd);

  void add(const State& state, std::span<double> matrix, std::span<double> load);

  /// A place where the resistance was negative or no number in the last `add`, which has then spoilt the
  /// matrix.
  const std::optional<Point>& invalid() const { return invalid_; }

  struct Totals {
    double flow = 0;  ///< by diffusion, from the first side to the second
    double jump = 0;  ///< the integral of [u]
    double area = 0;
  };
  /// Over this rank's own pairs, for a u that may differ from the state's by a constant.
  Totals totals(const State& state, std::span<const double> u);

  void for_each_point(const State& state, const std::function<void(const JointPoint&)>& visit) const;

 private:
  /// A linear function of u.
  struct Functional {
    Array<double> weights;  ///< for the nodes of each pair
    double constant = 0;
  };

  void update(const State& state);

  const partition::DofMap& dofs_;
  std::span<const fem::Joint::Pair> pairs_;
  const Lists<Index>& nodes_;
  const WeakForm& form_;
  JointLaw law_;
  Simd simd_;
  bool varies_;
  Array<Index> rows_;  ///< the owned ones that it touches

  // Of the last update. Only those rows of the matrix and the load are set.
  Array<double> matrix_, load_;
  Functional flow_, jump_;
  double area_ = 0;
  std::optional<Point> invalid_;
};

}  // namespace weft::assembly
