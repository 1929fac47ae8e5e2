#pragma once

#include "mesh/sides.hpp"
#include "physics/vector/held_components.hpp"

namespace weft::physics {

/// What a flow's faces are.
enum class Opening : std::uint8_t { none, wall, inlet, pressure_inlet, outlet, symmetry };

inline bool has_pressure(Opening opening) {
  return opening == Opening::pressure_inlet || opening == Opening::outlet;
}

bool wall_moves(const LabelSettings& wall);

/// Of each label. Refuses a condition on faces inside the fluid.
std::vector<Opening> openings_of(const casefile::Case& input, const mesh::Mesh& mesh,
                                 const std::vector<LabelSettings>& labels);

/// Gives each inlet of a flow its own rate exactly, although the walls have the nodes at its rim. One with a
/// `flow_rate` gets the developed profile, and one with a `velocity` is scaled. Every call is collective.
class Inlets {
 public:
  /// All of these must outlive it.
  Inlets(const casefile::Case& input, const partition::DofMap& dofs, const std::vector<LabelSettings>& labels,
         const HeldComponents& held, Simd simd);

  /// To a state that has the held values.
  void apply(double time, std::span<double> u) const;

 private:
  struct Inlet {
    const casefile::Patch* patch;
    std::vector<bool> has_label;
    std::vector<mesh::CellSide> sides{};  ///< that this rank owns
    Array<Index> nodes{};                 ///< the owned ones that it holds
    Array<Point> profile{};               ///< at those, if it has a rate
  };

  /// The inflow that its settings mean, or nothing if as much leaves as enters.
  std::optional<double> wanted_rate(const Inlet& inlet, double time) const;
  double rate_of(const Inlet& inlet, std::span<const double> u) const;

  const partition::DofMap& dofs_;
  Simd simd_;
  std::vector<Inlet> inlets_;
};

}  // namespace weft::physics
