#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "base/array.hpp"
#include "cad/gmsh_program.hpp"

namespace weft::cad {

/// Gluing changes the tags, so an entity is known again by these.
struct Moments {
  double measure = 0;
  Point centre{};
};

/// By Gmsh's tags.
using Measures = std::map<int, Moments>;

/// The tags of each physical group's entities, by its number.
using Groups = std::map<int, std::set<int>>;

/// The parts are the solids, or the surfaces of a flat geometry. The faces bound them.
struct Entities {
  Measures parts, faces;
};

double total(const Measures& measures);

/// What Gmsh finds in a geometry. Without OpenCASCADE it lists no entities.
struct Survey {
  Survey(const GmshProgram& gmsh, const Source& source);

  int dimension = 0;
  Point extent{};
  bool has_regions = false;          ///< as physical groups of a script
  Groups boundaries;                 ///< likewise
  std::map<int, std::string> names;  ///< of the parts' products
  Entities given, glued;
  int loose_surfaces = 0;  ///< that bound no solid

  /// The parts that gluing would split or merge, since they overlap others.
  std::vector<int> overlapping() const;

  /// The script's boundaries by their tags once glued. None if that would split one of their faces or merge
  /// two.
  std::optional<Groups> glued_boundaries() const;

 private:
  bool are_alike(const Moments& a, const Moments& b) const;
};

}  // namespace weft::cad
