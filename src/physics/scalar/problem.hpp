#pragma once

#include <optional>
#include <vector>

#include "assembly/resources.hpp"
#include "base/timer.hpp"
#include "casefile/case.hpp"
#include "mesh/locate.hpp"
#include "physics/meshing.hpp"
#include "physics/probes.hpp"
#include "physics/scalar/enclosure.hpp"
#include "physics/scalar/joined_mesh.hpp"
#include "physics/scalar/terms.hpp"
#include "physics/vertex_field.hpp"

namespace weft::physics {

/// How a scalar case wants its mesh read and spread, and the memory that it needs. `solved` is false if it
/// will only be assembled.
Distribution scalar_distribution(const casefile::Case& input, const assembly::Resources& resources,
                                 bool solved);

/// What ties a member of a coupled case to the others.
struct Links {
  /// Puts what they mean there in place of the stand-ins that depend on the region. Collective.
  std::function<void(const partition::DofMap&, std::vector<LabelSettings>&)> resolve{};
  /// Boxes round the other places where this rank may evaluate the member's formulas.
  std::vector<mesh::Bounds> regions{};
};

/// A Poisson or convection-diffusion case on its mesh, whatever discretises it.
struct Problem : JoinedMesh {
  /// Collective.
  Problem(const casefile::Case& the_input, LoadedMesh& loaded, const assembly::Resources& the_resources,
          Timings& the_timings, const Links& links = {});
  /// On the same mesh, for a case that differs only in its coefficients. Collective.
  Problem(const Problem& base, const casefile::Case& varied);
  Problem(const Problem&) = delete;
  Problem& operator=(const Problem&) = delete;

  bool symmetric() const { return !input.equation.convection; }
  /// Whether A or f depends on u, whatever discontinuity capturing does.
  bool flows_nonlinearly() const {
    return uses(terms.steady, expression::Variable::u) || !terms.carried.empty() ||
           loose_settings_use(expression::Variable::u);
  }
  bool nonlinear() const {
    return input.equation.capturing || flows_nonlinearly() || terms.stores_nonlinearly();
  }

  /// Whether a contact, a periodic boundary or a point source depends on a variable.
  bool loose_settings_use(expression::Variable variable) const;
  /// Likewise on the time, or on another field.
  bool loose_settings_change() const;

  /// A velocity that a file has on the mesh's own vertices, at the nodes of the geometry or of the domain; or
  /// nothing.
  Array<Point> flow_on(const partition::DofMap& dofs) const;

  const casefile::Case& input;
  const assembly::Resources& resources;
  Timings& timings;
  std::vector<LabelSettings> labels;
  std::optional<VertexField> flow;
  double level;  ///< see level.hpp
  Terms terms;
  mesh::Probes probes;
  std::vector<Enclosure> enclosures;
  bool is_coupled = false;  ///< whether a coefficient uses another field
  bool is_carried = false;  ///< whether the velocity does
};

}  // namespace weft::physics
