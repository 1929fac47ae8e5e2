#pragma once

#include "physics/coupled/coupled_case.hpp"
#include "physics/scalar/coupling.hpp"
#include "physics/scalar/transient.hpp"

namespace weft::physics {

/// The members of a transient case at its present time. Those with no time derivative are solved again only
/// when something asks for them and their data have changed. Every call is collective.
class CoupledStages final : public Coupling {
 public:
  /// Finds the state at the start, or that of a checkpoint. Refuses a flow that would change in time.
  CoupledStages(CoupledCase& coupled, const io::Checkpoint* checkpoint);

  /// The members with a time derivative.
  const std::vector<ScalarMember*>& stepped() const { return stepped_; }
  std::vector<TimeStepper::Start> starts() const;

  void solve(std::span<StageEquations> fields, int max_iterations,
             const std::function<void(std::size_t)>& solved) override;
  solve::FieldVectors corrections(std::span<StageEquations> fields, solve::FieldVectors defects) override;
  void show(double time, std::span<const Solution* const> solutions) override;
  std::vector<const casefile::Setting*> steady_data() const override;

  /// Brings some members up to what was last shown, with all that they depend on.
  void update(std::span<Member* const> wanted);
  /// Likewise all, and warns of what is doubtful in those that have changed.
  void conclude();
  int iterations() const;

 private:
  void start_members(double time);
  void set_time(double time);

  CoupledCase& coupled_;
  std::vector<ScalarMember*> stepped_;
  std::vector<io::Checkpoint> checkpoints_;  ///< on their nodes
  std::vector<Group> stage_groups_;          ///< of those, and of the steady ones that they depend on
  std::vector<Group> steady_groups_;         ///< of all steady ones that may change
};

/// A member that follows neither t nor a time derivative.
bool is_constant(const Member& member, std::span<Member* const> all);

/// Refuses a flow that is not that, unless it says that it is `steady`.
void refuse_transient_flow(std::span<Member* const> all);

/// Takes a coupled case to its end. Returns the summary's "time".
nlohmann::ordered_json integrate_in_time(CoupledCase& coupled, CoupledStages& stages, RunContext& context);

}  // namespace weft::physics
