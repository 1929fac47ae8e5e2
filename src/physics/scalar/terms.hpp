#pragma once

#include <map>
#include <string_view>
#include <vector>

#include "assembly/weak_form.hpp"
#include "casefile/case.hpp"
#include "mesh/mesh.hpp"
#include "physics/patches.hpp"
#include "physics/scalar/enthalpy.hpp"

namespace weft::physics {

/// A part of some materials' enthalpy that the equations take at the nodes.
struct NodalTerm {
  assembly::WeakForm form;  ///< has the part's factor
  HeatPart part;
};

/// The equation as dH/dt + A u = f, with M = dH/du. A source or flux that falls as u rises is linearised
/// about the last iterate, as in Newton's method; any other dependence of A and f on u is taken from that
/// iterate.
struct Terms {
  assembly::WeakForm steady;  ///< A and f

  /// M and, if that depends on u, H as its load. Both are in the variable `rate`, which leaves u to SUPG's
  /// weights.
  assembly::WeakForm mass;

  /// The rest of H, which is taken at the nodes. The load of each form is their weights.
  std::vector<NodalTerm> lumped{};

  /// All of H in that shape, whether or not it is lumped.
  std::vector<NodalTerm> contents{};

  /// A u - f also has the matrix of each form times the part's heat, less its load. Quadrature would not add
  /// up capacity(u) grad u to the enthalpy's gradient, so these replace that part of the convection.
  std::vector<NodalTerm> carried{};

  /// With convection, the heat that a unit of volume carries, by the integrands of `steady`.
  std::map<int, expression::Expression> enthalpies{};

  bool stores_nonlinearly() const;
  bool has_sharp_part() const;
};

/// Refuses vectors and matrices that do not suit the mesh's dimension, and an inlet inside it.
Terms make_terms(const casefile::Case& input, const mesh::Mesh& mesh,
                 const std::vector<LabelSettings>& labels, double level);

/// Whether the equation itself depends on a variable, whatever discontinuity capturing does.
bool uses(const assembly::WeakForm& form, expression::Variable variable);

/// Whether it depends on t, on another field, or on u by either of its names.
bool varies(const assembly::WeakForm& form);

/// One entry of the tensor that a diffusivity stands for.
expression::Expression diffusivity_entry(const casefile::Setting& diffusivity, int row, int column);

/// What a label's settings add for each unit of volume or area: source less reaction, or flux, transfer and
/// radiation.
expression::Expression supply(const casefile::Settings& settings);

/// Something that a coefficient must satisfy wherever it is used.
struct Requirement {
  expression::Expression holds;
  std::string_view complaint;
};
std::vector<Requirement> requirements(std::string_view key, const casefile::Setting& setting, int dimension);

/// 0 where a derivative is infinite or no number, as at the foot of a square root.
expression::Expression finite_part(const expression::Expression& value);

/// `value`, or NaN where a setting breaks its requirements. That spoils the matrix, which is cheap to notice
/// afterwards, so the hot loop needs no checks of its own.
expression::Expression guarded(expression::Expression value, const casefile::Settings& settings,
                               std::string_view key, int dimension);

}  // namespace weft::physics
