#include "flow/residual.hpp"

#include <algorithm>

#include "base/timer.hpp"

namespace weft::flow {
namespace {

std::span<Unknowns> in_fours(const Values& values) {
  return {reinterpret_cast<Unknowns*>(values.data()), values.size() / 4};
}

}  // namespace

FlowResidual::FlowResidual(const Dual& dual, const FlowModel& model, const assembly::Resources& resources)
    : dual_(dual),
      model_(model),
      simd_(resources.simd),
      state_memory_(resources.allocate(4 * dual.domain.mesh.points.size())),
      outflow_memory_(resources.allocate(4 * static_cast<std::size_t>(dual.domain.mesh.owned))),
      state_(in_fours(state_memory_)),
      outflow_(in_fours(outflow_memory_)),
      gradients_(state_.size()),
      workers_(dual.domain.tiling.threads()) {
  const partition::Domain& domain = dual.domain;
  const auto start = [&](Index vertex) {
    state_[vertex] = model.free_stream;
    gradients_[vertex] = {};
  };
  domain.for_each_row(start);
  for (Index ghost = domain.mesh.owned; ghost < count_of(state_); ++ghost) start(ghost);

  if (dual.scheme == FlowScheme::stabilised) diffusion_.emplace(dual);
  if (resources.device() != nullptr)
    device_.emplace(dual, model, *resources.device(), resources.device_memory());
  share(device_ ? domain.mesh.owned : 0);
  // The first pass pays for starting the kernels. The split starts even, and learns.
  const bool learns = resources.offloads() && domain.mesh.owned > 0;
  run();
  if (learns) split_.emplace(domain.tiling.tiles(), 1, 1);
}

template <class Task>
void FlowResidual::on_threads(Task&& task) {
  parallel_for_each(count_of(workers_), [&](int thread) { task(workers_[thread]); });
}

void FlowResidual::share(Index cut) {
  const partition::Domain& domain = dual_.domain;
  const partition::Pattern& pattern = dual_.pattern();
  const Index owned = domain.mesh.owned;
  effort_ = {{owned - cut, 0}, {cut, 0}};
  // Each side finds the gradients just beyond the cut for itself, which spares a round trip to the device.
  // A row's columns rise, and it is among them.
  parallel_for_each(count_of(workers_), [&](int thread) {
    Worker& worker = workers_[thread] = {};
    const Index first = domain.tiling.thread_start(thread);
    const Index last = domain.tiling.thread_start(thread + 1);
    const auto [begin, end] = piece_of(owned - cut, thread, count_of(workers_));
    worker.edges = cut == 0 ? OwnedEdges(dual_, first, last) : OwnedEdges(dual_, cut + begin, cut + end);
    worker.halo = halo_edges(dual_, first, last);
    if (!model_.second_order) return;
    const auto [seam_begin, seam_end] = piece_of(cut, thread, count_of(workers_));
    for (const auto& [from, to] :
         {std::pair(seam_begin, seam_end), {worker.edges.first, worker.edges.last}}) {
      for (Index row = from; row < to; ++row) {
        if (pattern.off_diagonal.length(row) > 0) {
          worker.rim.push_back(row);
        } else if (pattern.diagonal[row].back() >= cut) {
          worker.inner.push_back(row);
        }
      }
    }
  });
  if (!device_) return;
  Array<Index> wanted;
  for (Index row = 0; row < owned && model_.second_order; ++row) {
    if (pattern.diagonal[row].front() < cut) wanted.push_back(row);
  }
  device_->assign(cut, wanted);
}

std::span<const Unknowns> FlowResidual::evaluate() {
  if (split_) {
    const Index cut = dual_.domain.tiling.first_row[split_->cut()];
    if (cut != effort_.device.rows) share(cut);
  }
  run();
  if (split_) split_->learn(effort_.device.seconds, effort_.cpu.seconds);
  return outflow_;
}

// The ghosts' states travel behind the inner gradients, and their gradients behind the inner edges.
void FlowResidual::run() {
  const partition::Halo& halo = dual_.domain.halo;
  const FlowField flow = field();
  Exchange states = halo.start(state_);
  if (device_) {
    states.wait();
    device_->start(state_, outflow_);
  }
  const Stopwatch watch;
  on_threads([&](const Worker& worker) { find_gradients(flow, worker.inner); });
  states.wait();
  if (!halo.shared().empty()) on_threads([&](const Worker& worker) { find_gradients(flow, worker.rim); });

  Exchange gradients = halo.start(gradients_);
  on_threads([&](const Worker& worker) { sum_fluxes(flow, worker.edges, outflow_.data()); });
  effort_.cpu.seconds = watch.seconds();
  gradients.wait();
  if (device_) effort_.device.seconds = device_->finish();

  if (!halo.shared().empty())
    on_threads([&](const Worker& worker) { add_fluxes(flow, worker.halo, Ends::first, outflow_.data()); });
  add_other_fluxes(outflow_);
}

void FlowResidual::add_other_fluxes(std::span<Unknowns> outflow) const {
  if (diffusion_) diffusion_->add_fluxes(state_, outflow);
  add_boundary_fluxes(dual_, model_, state_, outflow);
}

void FlowResidual::differentiate(std::array<double*, 2> blocks, std::span<double> speeds) {
  const partition::Tiling& tiling = dual_.domain.tiling;
  parallel_for_each(tiling.threads(), [&](int thread) {
    differentiate_fluxes(field(), tiling.thread_start(thread), tiling.thread_start(thread + 1),
                         dual_.domain.mesh.dimension + 1, blocks, speeds.data());
  });
  if (diffusion_) diffusion_->differentiate(state_, blocks);
  differentiate_boundary_fluxes(dual_, model_, state_, blocks[0], speeds);
}

}  // namespace weft::flow
