#pragma once

#include <optional>
#include <span>

#include "assembly/resources.hpp"
#include "assembly/split.hpp"
#include "flow/device_loops.hpp"
#include "flow/edge_diffusion.hpp"
#include "flow/loops.hpp"

namespace weft::flow {

/// The net outflow of each dual cell, on a rank's threads, its device or both. Every call is collective.
class FlowResidual {
 public:
  FlowResidual(const Dual& dual, const FlowModel& model, const assembly::Resources& resources);

  /// Set its owned vertices, then call `evaluate`, which sets the ghosts. It starts as the free stream.
  std::span<Unknowns> state() { return state_; }
  std::span<const Unknowns> state() const { return state_; }
  /// The result lasts until the next call.
  std::span<const Unknowns> evaluate();

  /// Adds what the edge loop leaves out, for the state that was last evaluated: the boundaries' fluxes and
  /// those of the stabilised scheme.
  void add_other_fluxes(std::span<Unknowns> outflow) const;

  /// Sets the blocks of the first-order Jacobian at the state that was last evaluated, as
  /// `differentiate_fluxes` does, with the other fluxes.
  void differentiate(std::array<double*, 2> blocks, std::span<double> speeds);

  const Dual& dual() const { return dual_; }
  /// Of the last evaluation.
  const assembly::Effort& effort() const { return effort_; }
  FlowField field() { return {dual_, model_.beta, state_.data(), gradients_.data(), simd_}; }

 private:
  /// One thread's work. Its halo edges may be those of the device's vertices.
  struct Worker {
    Array<Index> inner,
        rim;  ///< the vertices whose gradients it finds: those without ghosts round them, and with
    OwnedEdges edges;
    EdgeList halo;
  };

  /// The device takes the vertices before `cut`, and the threads the rest.
  void share(Index cut);
  void run();
  template <class Task>
  void on_threads(Task&& task);

  const Dual& dual_;
  FlowModel model_;
  std::optional<EdgeDiffusion> diffusion_;
  Simd simd_;
  Values state_memory_, outflow_memory_;
  std::span<Unknowns> state_, outflow_;
  Array<HalfGradient> gradients_;
  std::vector<Worker> workers_;
  std::optional<DeviceLoops> device_;
  std::optional<assembly::Split> split_;
  assembly::Effort effort_;
};

}  // namespace weft::flow
