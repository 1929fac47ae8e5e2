#pragma once

#include <span>
#include <string>
#include <vector>

#include "physics/scalar/discretisation.hpp"

namespace weft::physics {

/// The bodies of a steady case that pose a pure Neumann problem: they have no value, inlet, transfer or
/// reaction. Their u is known only up to a constant, and exists only if what enters them also leaves. A
/// spring holds one unknown of each while solving. Every call is collective.
class FloatingBodies {
 public:
  /// There are none unless the equations to be solved are `steady`.
  FloatingBodies(const Discretisation& discretisation, bool steady);

  bool any() const { return !floating_.empty(); }

  /// The owned unknowns that have a spring.
  const std::vector<std::size_t>& anchors() const { return anchors_; }

  /// Adds the springs, and spreads a small mismatch of the load over its body. Refuses a real one, and a body
  /// with nothing on it.
  void hold(solve::SparseMatrix& matrix, std::span<double> load);

  /// Refuses a solution that pulls on a spring, and shifts the others to a mean of zero.
  void settle(std::span<const double> departure, Array<double>& u) const;

  // For equations that are linearised about such a solution.
  /// At each owned unknown, its body's net of a load over its volume, or 0 if that does not float. Some must.
  Array<double> mismatch_of(std::span<const double> load) const;
  /// Takes each body's net out of a load evenly.
  void spread_mismatch(std::span<double> load) const;
  /// Shifts each body's values to a mean of zero, ghosts too.
  void centre(Array<double>& u) const;

 private:
  void find_floating();
  void balance(std::span<double> load);

  /// Of `entry(unknown)` over each body.
  template <class Entry>
  std::vector<double> sums(Entry&& entry) const;
  std::string name_of(Index body) const;

  const Problem& problem_;
  const partition::DofMap& dofs_;
  std::vector<Index> floating_;
  Constants constants_;
  std::vector<std::size_t> anchors_;
  std::vector<double> springs_;  ///< of those

  // By body.
  std::vector<Index> has_condition_;
  std::vector<double> volumes_;
  std::vector<double> gross_;  ///< all that enters and leaves

  /// What enters and leaves the same unknown cancels in the load, as on a layer of discontinuous cells, and
  /// leaves rounding that must be judged against this.
  double least_gross_ = 0;
  bool noticed_ = false;
};

}  // namespace weft::physics
