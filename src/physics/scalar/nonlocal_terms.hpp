#pragma once

#include <vector>

#include "physics/scalar/discretisation.hpp"
#include "physics/scalar/nodal_flows.hpp"

namespace weft::physics {

/// The terms of continuous elements that no single cell or facet can compute: joints, radiation within
/// enclosures, point sources, and what makes an inlet of a computed flow exact. They are added on the host,
/// to what an assembler has made. Every call is collective.
class NonlocalTerms {
 public:
  NonlocalTerms(const Problem& problem, const partition::DofMap& dofs);

  bool empty() const {
    return joints_.empty() && problem_.input.points.empty() && problem_.enclosures.empty() && !inlets_;
  }

  /// To A and f. A coefficient that is not valid spoils them.
  void add(const assembly::State& state, std::span<double> matrix, std::span<double> load);
  /// Refuses such a coefficient.
  void check(double time) const;

  /// To the matrix of one of the problem's carried parts.
  void add_carried(std::size_t part, const assembly::State& state, std::span<double> matrix,
                   std::span<double> load);

  void add_supplies(const assembly::State& state, const Solution& solution, Supplies& supplies);

  /// For each of the problem's junctions.
  std::vector<assembly::JointAssembler::Totals> joint_totals(const assembly::State& state,
                                                             std::span<const double> departure);

 private:
  /// A point source's share of an owned row.
  struct PointShare {
    Index point, row;
    double weight;
  };

  /// Calls `visit(label, row, inflow, value)` for the capacity that enters at each node of an inlet, beyond
  /// what its facets let in.
  template <class Visit>
  void for_each_missed_inflow(const assembly::State& state, Visit&& visit) const;
  void locate_points();
  /// Their "power", or the "reaction" by which a well's clean water dilutes u.
  std::vector<double> of_points(const char* key, double time) const;

  const Problem& problem_;
  const partition::DofMap& dofs_;
  std::vector<assembly::JointAssembler> joints_;
  std::vector<std::vector<assembly::JointAssembler>> carriers_;
  std::vector<std::vector<double>> radiosities_;
  std::vector<PointShare> points_;
  std::optional<NodalFlows> inlets_;
};

}  // namespace weft::physics
