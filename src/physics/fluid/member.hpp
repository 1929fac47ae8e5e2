#pragma once

#include "physics/fluid/crossings.hpp"
#include "physics/fluid/pressure_inlets.hpp"
#include "physics/fluid/regime.hpp"
#include "physics/vector/member.hpp"

namespace weft::physics {

/// The velocity and the pressure of a steady flow, by kernels/navier_stokes.h. The state has the pressure
/// less that of an outlet. Continuation divides the viscosity by its strength.
class FluidMember final : public VectorMember {
 public:
  FluidMember(const casefile::Case& the_input, LoadedMesh mesh, const assembly::Resources& resources,
              Timings& timings, const Links& links);

  std::vector<double> scales(std::span<const double> values) const override;
  bool has_strength() const override { return true; }
  void set_strength(double strength) override;
  std::string why_unsolved(double strength) const override;
  void record(const solve::CoupledSystem::Outcome& outcome) override;
  void check() override;
  void judge() override;

  nlohmann::ordered_json summary(const mesh::Probes& probes) override;
  std::vector<io::Field> fields(OutputMesh& output) override;
  Columns columns(const mesh::Probes& probes) override;

 private:
  assembly::SystemCoefficients fluid_of(const casefile::Settings& settings) const;
  void find_level();
  /// The means of the density and the viscosity.
  std::array<double, 2> mean_properties() const;
  Regime regime() const;
  std::vector<Crossing> crossings() const { return crossings_of(dofs(), state(), levels()); }
  void refuse_impossible_velocities() const;
  void warn_of_backflow() const;
  void warn_of_openings(const Regime& flow) const;
  void warn_of_coarse_cells(const Regime& flow) const;
  /// What the state leaves out of the pressure, at each node.
  Array<double> levels() const;
  Array<double> pressures() const;

  void take_first_state() override;
  void solve_own(int max_iterations) override;
  Array<double> with_given(Array<double> state) const override;
  bool has_live_given() const override { return has_live({"velocity"}); }
  void show(fem::SharedField& shared, int components) override;
  int first_derived() const override { return casefile::Symbol::carrying_velocity; }

  std::vector<Opening> openings_;
  double level_ = 0;
  assembly::SystemForm full_form_;  ///< at strength 1
  std::unique_ptr<Inlets> inlets_;
  decltype(PressureInlets::free) free_inlets_;
  std::array<double, 2> properties_{};  ///< their means at the start
  double diameter_ = 0;
  int iterations_ = 0;  ///< of Newton's method
};

}  // namespace weft::physics
