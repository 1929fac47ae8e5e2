#pragma once

#include <functional>

#include "physics/scalar/joined_mesh.hpp"

namespace weft::physics {

/// What a vector field's equations leave undetermined in each body: the rigid motions that nothing holds, or
/// the level of a pressure. One unknown is pinned for each while solving. Every call is collective.
class FreeModes {
 public:
  using Values = std::array<double, 4>;  ///< of the components
  /// A candidate at a place, which is relative to the body's centre and size.
  using Candidate = std::function<Values(const Point& place)>;

  /// The modes are those sums of the `candidates` that vanish where `held` says, and that suit the periodic
  /// boundaries. A body with a facet whose label `anchors` it has none.
  FreeModes(const JoinedMesh& joined, int components, std::vector<Candidate> candidates,
            std::span<const std::uint8_t> held, const std::function<bool(Index label)>& anchors = {});

  bool any() const { return has_any_; }
  /// In that node's body. Not collective.
  bool any_at(Index node) const { return !bodies_[body_of_[node]].modes.empty(); }
  /// Marks the pinned unknowns, ghosts too.
  void pin(std::span<std::uint8_t> given) const;

  /// The mode on which a load does the most work, over what it might.
  struct Imbalance {
    double part = 0;
    Index body = 0;
    Point centre{};              ///< of that body
    double size = 0;             ///< likewise
    std::vector<double> work{};  ///< of the load, on each candidate's part in the body's modes
    int modes = 0;               ///< of all bodies
  };
  Imbalance imbalance(std::span<const double> load) const;
  /// Takes that work out of a load, evenly over the volume.
  void spread_mismatch(std::span<double> load) const;
  /// Takes the modes out of a field, ghosts too.
  void centre(std::span<double> u) const;

  /// Every candidate at the owned nodes.
  std::vector<Array<double>> candidates() const;

 private:
  static constexpr int most = 6;
  using Weights = std::array<double, most>;  ///< of the candidates
  using Gram = std::array<Weights, most>;

  struct Body {
    Point centre{};
    double size = 0;
    std::vector<Weights> modes{};  ///< orthonormal over its volume
  };

  void find_bodies();
  /// Each candidate's value in one component.
  Weights at(const Point& place, Index body, int component) const;
  Weights at(std::size_t unknown) const {
    return at(dofs_.mesh.points[unknown / size_], body_of_[unknown / size_],
              static_cast<int>(unknown % size_));
  }
  std::vector<Gram> restraints(std::span<const std::uint8_t> held) const;
  /// For each body, the sum of `weight(unknown)` times the candidates there.
  std::vector<Weights> sums(const std::function<double(std::size_t unknown)>& weight) const;
  /// Subtracts `factor(node)` times the part of the modes that some such sums stand for.
  void subtract(const std::vector<Weights>& sums, const std::function<double(Index node)>& factor,
                std::span<double> vector) const;
  void make_orthonormal();

  const JoinedMesh& joined_;
  const partition::DofMap& dofs_;
  std::size_t size_;
  std::vector<Candidate> candidates_;
  Array<Index> body_of_;  ///< each node
  std::vector<Body> bodies_;
  Array<double> volumes_;  ///< of the owned nodes
  bool has_any_ = false;
};

}  // namespace weft::physics
