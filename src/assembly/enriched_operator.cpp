#include "assembly/enriched_operator.hpp"

#include "base/parallel.hpp"

namespace weft::assembly {

EnrichedOperator::EnrichedOperator(const partition::DofMap& dofs, const LinearForm& form,
                                   std::span<const double> u, Settings settings, Simd simd)
    : dofs_(dofs), u_(u), settings_(settings), simd_(simd) {
  const mesh::Mesh& mesh = dofs.mesh;
  std::vector<std::vector<CellRun>> runs(dofs.tiling.threads());
  parallel_for_each(count_of(runs), [&](int thread) {
    runs[thread] = cell_runs(mesh, dofs.tiling.thread_start(thread), dofs.tiling.thread_start(thread + 1));
  });
  for (std::vector<CellRun>& of_thread : runs) cells_.push_back(plan(std::move(of_thread), form));
  const std::vector<mesh::CellSide> sides = mesh::cell_sides(
      mesh, [&](const mesh::Block<Index>& block, Index facet) { return mesh.owns(block[facet]); });
  sides_ = plan(side_runs(mesh, sides, 0, dofs.rows()), form);
}

std::vector<EnrichedOperator::Work> EnrichedOperator::plan(std::vector<CellRun> runs,
                                                           const LinearForm& form) {
  std::vector<Work> works;
  for (CellRun& run : runs) {
    const auto [entry, is_new] = programs_.try_emplace({run.label, run.cell_label});
    if (const std::optional<LinearTerms> terms = is_new ? form(run.label, run.cell_label) : std::nullopt) {
      LinearTerms of_operator = *terms;
      LinearTerms of_load = *terms;
      std::ranges::fill(std::span(of_operator).subspan(term_f), 0.0);
      std::ranges::fill(std::span(of_load).first(term_b), 0.0);
      of_load[term_c] = 0.0;
      entry->second = {expression::compile(of_operator, 0), expression::compile(of_load, 0)};
    }
    const std::optional<Programs>& programs = entry->second;
    if (!programs) continue;
    RunRule rule(run, dofs_.mesh.order(), settings_.accuracy);
    works.push_back({std::move(run), std::move(rule), &*programs});
  }
  return works;
}

void EnrichedOperator::add_joint(const JointAssembler& joint, const Lists<Index>& nodes) {
  joint.for_each_point({0, u_}, [&](const JointPoint& point) {
    const std::span<const Index> own = nodes[point.pair];
    joint_points_.push_back({own, point.split, joint_weights_.size(), point.law, point.places});
    for (int r = 0; r < count_of(own); ++r) {
      const int side = r < point.split ? 0 : 1;
      joint_weights_.push_back(
          {(*point.values[side])[r - side * point.split], (*point.fluxes[side])[r - side * point.split]});
    }
  });
}

template <class Visit>
void EnrichedOperator::for_each_unknown(const JointTerms& point, Visit&& visit) const {
  for (int r = 0; r < count_of(point.nodes); ++r) {
    const int side = r < point.split ? 0 : 1;
    const JointPoint::Place& place = point.places[side];
    const double sign = side == 0 ? 1 : -1;
    const auto [value, flux] = joint_weights_[point.first_weight + r];
    const Point lever = place.position - dofs_.mesh.points[point.nodes[r]];
    visit(point.nodes[r], 0, place.inflow, sign * value, sign * place.share * flux);
    for (int d = 0; d + 1 < settings_.width; ++d)
      visit(point.nodes[r], 1 + d, place.inflow, sign * value * lever[d],
            sign * place.share * (flux * lever[d] - value * place.conormal[d]));
  }
}

// See `JointAssembler` for the form.
void EnrichedOperator::add_joints(EnrichedPass pass, std::span<const double> operand,
                                  std::span<double> sums) const {
  const std::size_t width = settings_.width;
  for (const JointTerms& point : joint_points_) {
    const auto [weight, conductance, layer, offset] = point.law;
    if (pass == EnrichedPass::diagonal) {
      std::array<double, 3> jumps{};
      for_each_unknown(point, [&, penalty = weight * conductance](std::size_t node, int k, double /*inflow*/,
                                                                  double jump, double /*flux*/) {
        const int i = width == 1 ? 0 : k - 1;
        if (i >= 0) jumps[i] = jump;
        for (int j = 0; j <= i; ++j) sums[6 * node + symmetric_place(i, j)] += penalty * jumps[i] * jumps[j];
      });
      continue;
    }
    double jump = pass == EnrichedPass::load ? -offset : 0;
    double flux = 0;
    double upwinded = 0;
    for_each_unknown(point, [&](std::size_t node, int k, double inflow, double in_jump, double in_flux) {
      const double value = pass != EnrichedPass::load ? operand[node * width + k]
                           : k == 0                   ? u_[point.nodes[0]] - u_[node]
                                                      : 0;
      jump += in_jump * value;
      flux += in_flux * value;
      upwinded += inflow * in_jump * value;
    });
    const double numerical = conductance * (jump + layer * flux);
    for_each_unknown(point, [&, w = weight, d = layer](std::size_t node, int k, double inflow, double in_jump,
                                                       double in_flux) {
      const double carried = pass == EnrichedPass::transposed ? upwinded : inflow * jump;
      sums[node * width + k] += w * ((numerical + carried) * in_jump + d * (numerical - flux) * in_flux);
    });
  }
}

Array<double> EnrichedOperator::run(EnrichedPass pass, std::span<const double> operand) const {
  const mesh::Mesh& mesh = dofs_.mesh;
  const bool by_cell = pass == EnrichedPass::energy;
  const std::size_t each = pass == EnrichedPass::diagonal ? 6 : settings_.width;
  std::array<std::size_t, all_shapes.size()> first_cell{};
  std::size_t cells = 0;
  for (const mesh::Block<Index>& block : mesh.cells())
    first_cell[static_cast<int>(block.shape)] = std::exchange(cells, cells + block.size());
  Array<double> sums = filled(by_cell ? cells : mesh.points.size() * each, 0.0);
  const auto sweep = [&](const std::vector<Work>& works, Index first, Index end) {
    for (const auto& [cell_run, rule, programs] : works) {
      sweep_enriched({mesh, cell_run, rule,
                      pass == EnrichedPass::load ? programs->of_load : programs->of_operator, pass,
                      settings_.width, settings_.is_stabilised, u_, operand, first, end,
                      sums.data() + (by_cell ? first_cell[static_cast<int>(cell_run.shape)] : 0), simd_});
    }
  };
  parallel_for_each(count_of(cells_), [&](int thread) {
    sweep(cells_[thread], dofs_.tiling.thread_start(thread), dofs_.tiling.thread_start(thread + 1));
  });
  for (const mesh::Block<Index>& block : mesh.cells()) {
    for (Index cell = 0; cell < block.size() && by_cell; ++cell) {
      if (!mesh.owns(block[cell])) sums[first_cell[static_cast<int>(block.shape)] + cell] = 0;
    }
  }
  // A term on a side may reach nodes off it, whose owners need not have that facet.
  sweep(sides_, 0, count_of(mesh.points));
  if (by_cell) return sums;
  dofs_.halo.add_to_owners(sums, each);
  add_joints(pass, operand, sums);
  sums.resize(dofs_.rows() * each);
  return sums;
}

Array<double> EnrichedOperator::load() const { return run(EnrichedPass::load, {}); }

Array<double> EnrichedOperator::product(std::span<const double> operand, bool transposed) const {
  return run(transposed ? EnrichedPass::transposed : EnrichedPass::product, operand);
}

Array<double> EnrichedOperator::diagonal() const { return run(EnrichedPass::diagonal, {}); }

Array<double> EnrichedOperator::energies(std::span<const double> operand) const {
  return run(EnrichedPass::energy, operand);
}

}  // namespace weft::assembly
