#pragma once

#include <string_view>
#include <vector>

#include "assembly/weak_form.hpp"
#include "case/case.hpp"
#include "mesh/mesh.hpp"
#include "physics/patches.hpp"

namespace weft {

/// The equation as M du/dt + A u = f. A source or flux that falls as u rises is linearised about the last
/// iterate, as in Newton's method; any other dependence on u is taken from that iterate.
struct Terms {
  WeakForm steady;  ///< A and f
  WeakForm mass;    ///< M
};

/// Refuses vectors and matrices that do not suit the mesh's dimension.
Terms make_terms(const Equation& equation, const Mesh& mesh, const std::vector<LabelSettings>& labels,
                 bool transient);

/// Whether the equation itself depends on a variable, whatever discontinuity capturing does.
bool uses(const WeakForm& form, Variable variable);

/// One entry of the tensor that a diffusivity stands for.
Expression diffusivity_entry(const Setting& diffusivity, int row, int column);

/// What a label's settings add for each unit of volume or area: source less reaction, or flux and transfer.
Expression supply(const Settings& settings);

/// Something that a coefficient must satisfy wherever it is used.
struct Requirement {
  Expression holds;
  std::string_view complaint;
};
std::vector<Requirement> requirements(std::string_view key, const Setting& setting, int dimension);

}  // namespace weft
