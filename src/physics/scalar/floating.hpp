#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "physics/scalar/problem.hpp"

namespace weft {

/// The bodies of a steady case with no value, transfer or reaction. Their u is known only up to a constant,
/// and exists only if what enters them also leaves. One vertex of each is held while solving. Every call is
/// collective.
class FloatingBodies {
 public:
  explicit FloatingBodies(const Problem& problem);

  /// The fixed vertices and the held ones.
  const Array<std::uint8_t>& fixed() const { return fixed_; }

  /// Spreads a small mismatch of the load over its body; refuses a real one, and a body with nothing on it.
  void balance(std::span<double> load);
  /// Refuses a solution that needed a source at a held vertex, and shifts the others to a mean of zero.
  void settle(const LinearSolver& solver, std::span<const double> load, std::span<double> u) const;

  // The parts of those two that any method needs. Results are by body, and 0 for one that does not float.

  /// Rising.
  const std::vector<Index>& floating() const { return floating_; }
  /// The mismatch of a load on the vertices, for each unit of volume.
  std::vector<double> excess(std::span<const double> load);
  /// The means, given the source that holding each body `needed`, and the `integral` of u over it.
  std::vector<double> levels(std::span<const double> needed, std::span<const double> load,
                             std::span<const double> integral) const;

 private:
  template <class Entry>
  std::vector<double> sums(Entry&& entry) const;
  std::string name_of(Index body) const;

  const Problem& problem_;
  std::vector<Index> floating_;
  std::vector<Index> has_condition_;  ///< by body
  Array<std::uint8_t> fixed_;
  Array<double> volumes_;  ///< of the vertices
  bool noticed_ = false;
};

}  // namespace weft
