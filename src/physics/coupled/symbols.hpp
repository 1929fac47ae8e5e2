#pragma once

#include <map>

#include "casefile/case.hpp"
#include "physics/patches.hpp"

namespace weft::physics {

/// The stand-ins of a coupled case's formulas for its members, and what they mean in each region.
class Symbols {
 public:
  using Kind = casefile::Symbol::Kind;

  /// The case must outlive it.
  explicit Symbols(const casefile::Case& coupled);

  /// Those that a formula or a setting has.
  std::vector<const casefile::Symbol*> in(const expression::Expression& formula) const;
  std::vector<const casefile::Symbol*> in(const casefile::Setting& setting) const;

  /// The value of a member's component, or its derivative.
  expression::Expression value_of(int member, int component = 0, std::optional<int> axis = {}) const;

  /// Learns where a member lives, and its materials. Collective.
  void add_member(const casefile::Case& member, const partition::DofMap& dofs);

  /// The settings of a member in some cells of any of the case's meshes; null if it does not live there.
  const casefile::Settings* material_of(int member, const mesh::Label& label) const;

  /// A formula with the dissipations, the fluxes and the velocities of those cells written out in values.
  expression::Expression resolved(const expression::Expression& formula, const mesh::Label& label) const {
    return resolved(formula, label, 0);
  }

  /// Does that for all of a member's settings. Refuses a value in cells where its field does not live.
  void resolve(int member, const mesh::Mesh& mesh, std::vector<LabelSettings>& labels) const;

  /// Whether all the values in a formula are there.
  bool is_defined(const expression::Expression& formula, const mesh::Label& label) const {
    return first_absent(formula, label) == nullptr;
  }

  /// Throws the error for a symbol whose member is not `where` a setting is.
  [[noreturn]] void refuse_absent(const casefile::Setting& setting, const casefile::Symbol& symbol,
                                  std::string_view where) const;

 private:
  expression::Expression resolved(const expression::Expression& formula, const mesh::Label& label,
                                  int depth) const;
  expression::Expression flux_of(int member, const casefile::Settings& material, int axis) const;
  const casefile::Symbol* first_absent(const expression::Expression& formula, const mesh::Label& label) const;
  void carry_by_flux(int carrier, const mesh::Label& label, casefile::Settings& settings) const;
  void resolve_material(int member, const mesh::Mesh& mesh, const mesh::Label& label,
                        casefile::Settings& settings) const;

  const casefile::Case& coupled_;
  std::map<const expression::Field*, const casefile::Symbol*> of_field_;
  std::vector<std::map<std::vector<Index>, casefile::Settings>>
      materials_;  ///< by member, and by the cells' groups
  int dimension_ = 0;
};

/// The members whose flux or velocity carries a member.
std::vector<int> carriers_of(const casefile::Case& member, const Symbols& symbols);

}  // namespace weft::physics
