#pragma once

#include <vector>

#include "physics/scalar/schemes.hpp"

namespace weft::physics {

/// Chooses the lengths of the steps from their local errors. Those are of a first-order result while the
/// steps are of second order, which makes the error of the whole run proportional to the tolerance.
class StepControl {
 public:
  /// `melts` says that some field has a latent heat.
  StepControl(const casefile::TimeSettings& settings, bool melts) : settings_(settings), melts_(melts) {}

  /// The length to try, with `remaining` to go until a time on which a step must end.
  double length(double remaining);

  /// A field's local `error`, over what it may be. `moved` is how far its state has come, `ahead` how far it
  /// will have, and `noise` an error of u that only the solver makes. That at a node may be `node_slack`
  /// times larger.
  double excess(const Movement& error, const Movement& moved, const Movement& ahead, double noise,
                double node_slack) const;
  /// Judges a step by the largest of those, and sets the next length.
  bool accepts(const Step& step, double ratio);
  /// After a step whose equations could not be solved. Returns false if such failures keep the run from
  /// getting on.
  bool cut(const Step& step);

  /// The first step, and the first after a jump of the data, may be the start of a square root of t, whose
  /// relative error no shorter step mends.
  void expect_singularity(double remaining) { shortest_ = 1e-6 * remaining; }

  /// A body that leaves its rest has at first moved next to nothing, and every error is large against that.
  /// So a rough long step says how far it will have moved by some horizon, and errors that will not matter
  /// then are let pass.
  bool wants_look_ahead(double time) const { return time >= horizon_; }
  void set_horizon(double horizon) { horizon_ = horizon; }

  double longest() const { return settings_.end / 20; }

  /// Calls `visit(name, number)` for all that a checkpoint keeps.
  template <class Self, class Visit>
  static void for_each_number(Self& self, Visit&& visit) {
    visit("next_step", self.proposal_);
    visit("was_rejected", self.rejected_);
    visit("horizon", self.horizon_);
  }

 private:
  const casefile::TimeSettings& settings_;
  bool melts_;
  double proposal_ = 0;
  double shortest_ = 0;  ///< such a step passes whatever its error
  double horizon_ = 0;
  bool rejected_ = false;  ///< the last step
  int failures_ = 0;
  double first_failure_ = 0;  ///< the time of the first of those
};

}  // namespace weft::physics
