#pragma once

#include "physics/coupled/member.hpp"
#include "physics/scalar/continuous.hpp"
#include "physics/scalar/floating.hpp"
#include "physics/scalar/setup.hpp"
#include "physics/scalar/stage.hpp"

namespace weft::physics {

/// A Poisson or convection-diffusion field among others. Its state is the departure of u from its level. Its
/// equations are its steady ones, but while a time stepper lends it those of a stage.
class ScalarMember final : public Member {
 public:
  ScalarMember(const casefile::Case& the_input, LoadedMesh mesh, const assembly::Resources& resources,
               Timings& timings, const Links& links);

  ScalarSetup setup;
  ContinuousGalerkin& system;

  /// Until `leave_stage`. Its state becomes that of the stage's solution.
  void enter_stage(StageEquations& equations);
  void leave_stage() { lent_ = nullptr; }
  /// Makes a time stepper's solution its own.
  void adopt(const Solution& solution);
  const Solution& solution() const { return solution_; }
  /// Takes the values of a checkpoint, which is on its own nodes, in place of its initial ones.
  void resume_from(const io::Checkpoint& checkpoint) { checkpoint_ = &checkpoint; }

  const JoinedMesh& joined() const override { return setup.problem; }
  const std::vector<LabelSettings>& labels() const override { return setup.problem.labels; }
  const partition::IndexMap& map() const override { return dofs(); }
  std::vector<double> scales(std::span<const double> values) const override;
  const Array<std::uint8_t>& given() const override { return given_; }
  bool floats() const { return lent_ == nullptr && floating_.any(); }
  void set_time(double time) override;
  void judge() override;
  void check() override { setup.check({}); }

  solve::Convergence convergence() const override { return solution_.convergence; }
  nlohmann::ordered_json summary(const mesh::Probes& probes) override;
  std::vector<io::Field> fields(OutputMesh& output) override;
  Columns columns(const mesh::Probes& probes) override {
    return {{input.name, probes.read(solution_.u.values)}};
  }

 private:
  StageEquations& equations() { return lent_ != nullptr ? *lent_ : steady_; }
  void take_state_of(const Solution& solution);

  void take_first_state() override;
  void solve_own(int max_iterations) override;
  Array<double> own_defect() override;
  void linearise_own() override;
  Array<double> own_correction(std::span<const double> defect, double reduction) override;
  Array<double> with_given(Array<double> state) const override;
  bool has_live_given() const override { return has_live({"value"}); }
  void show(fem::SharedField& shared, int components) override;
  int first_derived() const override { return 1; }

  Array<std::uint8_t> given_;
  FloatingBodies floating_;
  Solution solution_;
  Stage stage_;
  StageEquations steady_{system, stage_, solution_, &floating_};
  StageEquations* lent_ = nullptr;
  const io::Checkpoint* checkpoint_ = nullptr;
  double largest_ = 0;  ///< of its departure in time so far
};

}  // namespace weft::physics
