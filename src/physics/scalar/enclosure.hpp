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
  /// The same faces with other settings.
  Enclosure(const Enclosure& base, const std::vector<LabelSettings>& labels)
      : dofs_(base.dofs_),
        labels_(labels),
        simd_(base.simd_),
        members_(base.members_),
        runs_(base.runs_),
        areas_(base.areas_),
        views_(base.views_) {}

  /// For each label, whether its facets belong.
  const std::vector<bool>& members() const { return members_; }

  /// For each label, over this rank's own facets.
  struct Gains {
    std::vector<double> added;  ///< to the load, which is nothing where u is fixed
    std::vector<double> net;    ///< what they absorb, less what they emit
    double gross = 0;           ///< the same without its sign, face by face, over all ranks' faces
    double emitted = 0;         ///< likewise
  };

  /// Adds to the owned rows, unless `load` is empty. `memory` lets the next call start from this one's
  /// radiosities.
  Gains irradiate(const assembly::State& state, std::vector<double>& memory, std::span<double> load) const;

  /// A face emits point by point, but is irradiated evenly, which evens out u along it. That is right in a
  /// wide cavity, and false across a gap that is narrower than the faces.
  struct Dissipation {
    double between_faces = 0;   ///< heat flow times the fall of u
    double in_narrow_gaps = 0;  ///< the same along the faces, weighted by their narrowness
  };
  Dissipation dissipation(const assembly::State& state) const;

 private:
  /// This rank's facets of one shape and label, with their quadrature points.
  struct Run {
    Shape shape;
    Index label;
    bool is_fixed;                   ///< by a value
    Array<Index> facets{}, faces{};  ///< their places in the mesh and among those of all ranks
    Array<Point> points{};
    Array<double> weights{};
  };

  /// At the quadrature points of a run. The last two have the weights in them.
  struct Samples {
    Array<double> u, absorbing, emitted;
  };
  /// For each face of all ranks.
  struct Exchange {
    std::vector<Samples> samples;  ///< but these are for this rank's runs
    std::vector<double> absorbing, emitted, losses;
  };

  Exchange exchange(const assembly::State& state, std::vector<double>& memory) const;
  /// Calls `take(run, its samples, point, face, the face's nodes)`.
  template <class Take>
  void for_each_point(const std::vector<Samples>& samples, Take&& take) const;
  Samples sample(const Run& run, const assembly::State& state) const;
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
