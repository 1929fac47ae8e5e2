#pragma once

#include <vector>

#include "assembly/weak_form.hpp"
#include "mesh/sides.hpp"
#include "physics/patches.hpp"
#include "radiation/view_factors.hpp"

namespace weft::physics {

/// Boundaries that radiate to each other. Their weak form has what they emit and what the surroundings would
/// send them, and this adds what they get from each other instead, as a load. Every call is collective.
class Enclosure {
 public:
  Enclosure(const casefile::Enclosure& settings, const partition::DofMap& dofs,
            const std::vector<LabelSettings>& labels, Simd simd);

  /// For each label, whether its facets belong.
  const std::vector<bool>& members() const { return members_; }

  /// Adds to the owned rows, unless `load` is empty, and returns what each label's own facets take in.
  /// `memory` lets the next call start from this one's radiosities.
  std::vector<double> irradiate(const assembly::State& state, std::vector<double>& memory,
                                std::span<double> load) const;

 private:
  /// This rank's facets of one shape and label, with their quadrature points.
  struct Run {
    Shape shape;
    Index label;
    Array<Index> facets{}, faces{};  ///< their places in the mesh and among those of all ranks
    Array<Point> points{};
    Array<double> weights{};
  };

  std::vector<radiation::Face> gather_faces();
  radiation::ViewFactors view_factors(std::span<const radiation::Face> faces) const;

  const partition::DofMap& dofs_;
  const std::vector<LabelSettings>& labels_;
  Simd simd_;
  std::vector<bool> members_;
  std::vector<Run> runs_;
  std::vector<double> areas_;
  radiation::ViewFactors views_;
};

}  // namespace weft::physics
