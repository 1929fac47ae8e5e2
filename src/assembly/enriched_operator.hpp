#pragma once

#include <functional>
#include <map>
#include <optional>

#include "assembly/enriched_sweep.hpp"
#include "assembly/joint_assembler.hpp"

namespace weft::assembly {

/// For each `LinearTerm`, a formula in x, y, z, u and, as `fem::gradient_of_u` names it, the gradient of u.
/// On a side, b is the flow of an inlet, by whose inflow the other terms are multiplied.
using LinearTerms = std::array<expression::Expression, term_count>;
/// The terms on the cells of a label, or on the facets of a label that lie on the cells of another.
using LinearForm = std::function<std::optional<LinearTerms>(Index label, Index cell_label)>;

/// A linear form on a dof map's space, or on a richer one, with no matrix. It runs on the SIMD lanes and the
/// threads. Every call is collective.
///
/// With a `width` of 1 + dimension, a node of order 2 that is no corner also has its shape function times
/// each component of x less the node's position. Those moments add the cubic terms on cells of any shape, and
/// need no further nodes. Vectors are [node][width].
class EnrichedOperator {
 public:
  struct Settings {
    int width = 1;
    mesh::Accuracy accuracy = mesh::Accuracy::assembly;
    bool is_stabilised = false;  ///< by diffusion along the streamlines
  };

  /// The dof map and u, which includes the ghosts, must outlive it.
  EnrichedOperator(const partition::DofMap& dofs, const LinearForm& form, std::span<const double> u,
                   Settings settings, Simd simd);

  /// Adds the terms of a joint on the same dof map, as they are for u.
  void add_joint(const JointAssembler& joint, const Lists<Index>& nodes);

  /// These have the owned rows. A joint's part of the load is its defect.
  Array<double> load() const;
  Array<double> product(std::span<const double> operand, bool transposed = false) const;
  /// [node][6]: see `EnrichedPass`.
  Array<double> diagonal() const;
  /// For each cell, over the blocks in turn. It is the sum of what the ranks that have the cell give.
  Array<double> energies(std::span<const double> operand) const;

 private:
  struct Programs {
    expression::Program of_operator, of_load;
  };
  struct Work {
    CellRun run;
    RunRule rule;
    const Programs* programs;
  };
  /// One of a joint's points. The weights of a jump and of a flux are in `joint_weights_`, for these
  /// unknowns.
  struct JointTerms {
    std::span<const Index> nodes;
    int split;
    std::size_t first_weight;
    JointPoint::Law law;
    std::array<JointPoint::Place, 2> places;
  };

  std::vector<Work> plan(std::vector<CellRun> runs, const LinearForm& form);
  Array<double> run(EnrichedPass pass, std::span<const double> operand) const;
  /// Calls `visit(node, component, its side's inflow, its weight in the jump, its weight in the flux)`.
  template <class Visit>
  void for_each_unknown(const JointTerms& point, Visit&& visit) const;
  void add_joints(EnrichedPass pass, std::span<const double> operand, std::span<double> sums) const;

  const partition::DofMap& dofs_;
  std::span<const double> u_;
  Settings settings_;
  Simd simd_;
  std::map<std::pair<Index, Index>, std::optional<Programs>> programs_;
  std::vector<std::vector<Work>> cells_;  ///< [thread]
  std::vector<Work> sides_;               ///< of this rank's own facets
  std::vector<JointTerms> joint_points_;
  Array<std::array<double, 2>>
      joint_weights_;  ///< the value and the outward flux of each node's shape function
};

}  // namespace weft::assembly
