#include "assembly/system_assembler.hpp"

#include <map>

#include "assembly/device/system_rows.hpp"
#include "base/parallel.hpp"
#include "base/timer.hpp"
#include "kernels/element.hpp"

namespace weft::assembly {
namespace {

/// Calls `visit(row, cell, node)` for the sweep's own rows of its cells, each counted from the sweep's first.
template <class Visit>
void for_each_own_node(const SystemSweep& sweep, Visit&& visit) {
  const mesh::Block<Index>& block = sweep.mesh.blocks[sweep.run.shape];
  for (Index cell = 0; cell < count_of(sweep.run.cells); ++cell) {
    for (Index node = 0; const Index row : block[sweep.run.cells[cell]]) {
      if (row >= sweep.first_node && row < sweep.end_node) visit(row - sweep.first_node, cell, node);
      ++node;
    }
  }
}

/// The `cell` and the `node` at which the sweep meets each of its rows. Going by rows spares a search for
/// each entry.
template <class Slot>
Lists<Slot> slots_by_row(const SystemSweep& sweep) {
  Lists<Slot> lists{Array<Index>(sweep.end_node - sweep.first_node + 2, 0), {}};
  for_each_own_node(sweep, [&](Index row, Index /*cell*/, Index /*node*/) { ++lists.starts[row + 2]; });
  std::partial_sum(lists.starts.begin(), lists.starts.end(), lists.starts.begin());
  lists.items.resize(lists.starts.back());
  for_each_own_node(sweep, [&](Index row, Index cell, Index node) {
    Slot& slot = lists.items[lists.starts[row + 1]++];
    slot.cell = cell;
    slot.node = node;
  });
  lists.starts.pop_back();
  return lists;
}

Array<std::uint32_t> places_of(const SystemSweep& sweep, const partition::Pattern& pattern,
                               std::span<std::uint8_t> is_touched) {
  struct Slot {
    Index cell, node;
  };
  const Lists<Slot> slots = slots_by_row<Slot>(sweep);
  const mesh::Block<Index>& block = sweep.mesh.blocks[sweep.run.shape];
  const std::size_t nodes = block.nodes();
  Array<std::uint32_t> places((sweep.run.cells.size() + 1) * nodes * nodes, 0);
  Array<std::uint32_t> of_column(sweep.mesh.points.size());
  for (Index row = 0; row < slots.size(); ++row) {
    if (slots[row].empty()) continue;
    pattern.for_each_entry(sweep.first_node + row, [&](Index column, std::size_t place) {
      of_column[column] = static_cast<std::uint32_t>(place);
    });
    for (const Slot& slot : slots[row])
      std::ranges::transform(
          block[sweep.run.cells[slot.cell]], &places[(slot.cell * nodes + slot.node) * nodes],
          [&](Index column) {
            return of_column[column] |
                   (std::exchange(is_touched[of_column[column]], 1) == 0 ? is_first_term : 0);
          });
  }
  return places;
}

QuadraticRowPlan row_plan_of(const SystemSweep& sweep, const partition::Pattern& pattern,
                             std::span<std::uint8_t> is_touched) {
  QuadraticRowPlan plan{slots_by_row<RowOfCell>(sweep), {}};
  const mesh::Block<Index>& block = sweep.mesh.blocks[sweep.run.shape];
  Array<Index> of_column(sweep.mesh.points.size());
  for (Index row = 0; row < plan.cells.size(); ++row) {
    if (plan.cells[row].empty()) continue;
    Index entries = 0;
    pattern.for_each_entry(sweep.first_node + row, [&](Index column, std::size_t place) {
      of_column[column] = entries++;
      plan.is_first.push_back(std::exchange(is_touched[place], 1) == 0 ? 1 : 0);
    });
    for (RowOfCell& slot :
         std::span(plan.cells.items).subspan(plan.cells.starts[row], plan.cells.length(row)))
      std::ranges::transform(block[sweep.run.cells[slot.cell]], slot.entries.begin(),
                             [&](Index column) { return of_column[column]; });
  }
  return plan;
}

bool has_uniform_material(const SystemForm& form, const mesh::Mesh& mesh, Index label) {
  const SystemCoefficients coefficients = form.coefficients_of(label, label);
  return info_of(form.law).is_linear && !mesh.axisymmetric &&
         std::ranges::none_of(std::span(coefficients).first(FIRST_LOAD), [](const expression::Expression& c) {
           return c.varies_in_space() || c.uses_field();
         });
}

/// The projection in the reference cell from the quadrature points of an order onto the shape functions of a
/// degree, as [node][point] for the nodes of that order.
std::vector<double> projection_of(Shape shape, int order, int degree) {
  const Rule& rule = rule_of(shape, order);
  const int nodes = nodes_of(shape, degree);
  std::vector rows(nodes, std::vector(nodes + rule.size, 0.0));
  for (int q = 0; q < rule.size; ++q) {
    const NodeWeights values = basis_at(shape, degree, rule.point[q]).value;
    for (int r = 0; r < nodes; ++r) {
      rows[r][nodes + q] = rule.weight[q] * values[r];
      for (int s = 0; s < nodes; ++s) rows[r][s] += rows[r][nodes + q] * values[s];
    }
  }
  // By Gauss and Jordan, since the mass matrix needs no pivoting.
  for (int pivot = 0; pivot < nodes; ++pivot) {
    for (int r = 0; r < nodes; ++r) {
      const double factor = r == pivot ? 0 : rows[r][pivot] / rows[pivot][pivot];
      for (int k = 0; k < nodes + rule.size; ++k) rows[r][k] -= factor * rows[pivot][k];
    }
  }
  std::vector<double> projection;
  for (int r = 0; r < nodes; ++r) {
    for (int q = 0; q < rule.size; ++q) projection.push_back(rows[r][nodes + q] / rows[r][r]);
  }
  for (int r = nodes; r < nodes_of(shape, order); ++r) {
    const CornerSet parents = quadratic_nodes(shape).parents[r];
    for (int q = 0; q < rule.size; ++q) {
      double sum = 0;
      for (int corner = 0; corner < nodes; ++corner)
        sum += has_corner(parents, corner) ? projection[corner * rule.size + q] : 0;
      projection.push_back(sum / std::popcount(parents));
    }
  }
  return projection;
}

}  // namespace

SystemAssembler::SystemAssembler(const partition::DofMap& dofs, const SystemForm& form,
                                 std::vector<SystemJoint> joints, const Resources& resources)
    : dofs_(dofs), resources_(resources), joints_(std::move(joints)), works_(dofs.tiling.threads()) {
  const std::vector<mesh::CellSide> sides =
      mesh::cell_sides(dofs.mesh, [&](const mesh::Block<Index>& block, Index facet) {
        return form.of_label[block.labels[facet]].has_value();
      });
  parallel_for_each(count_of(works_), [&](int thread) {
    const Index first = dofs.tiling.thread_start(thread);
    const Index end = dofs.tiling.thread_start(thread + 1);
    for (CellRun& run : cell_runs(dofs.mesh, first, end)) works_[thread].push_back({std::move(run)});
    for (CellRun& run : side_runs(dofs.mesh, sides, first, end)) works_[thread].push_back({std::move(run)});
  });
}

template <class Works, class Visit>
void SystemAssembler::for_each_sweep(Works& works, const SystemForm& form, double time,
                                     std::span<const double> u, Visit&& visit) const {
  parallel_for_each(count_of(works), [&](int thread) {
    std::map<std::pair<Index, Index>, expression::Program> programs;
    for (auto& work : works[thread]) {
      const auto [entry, is_new] = programs.try_emplace({work.run.label, work.run.cell_label});
      if (is_new)
        entry->second = expression::compile(form.coefficients_of(work.run.label, work.run.cell_label), time);
      visit(SystemSweep{form.law, dofs_.mesh, work.run, entry->second, u, dofs_.tiling.thread_start(thread),
                        dofs_.tiling.thread_start(thread + 1), resources_.simd,
                        has_uniform_material(form, dofs_.mesh, work.run.cell_label)},
            work);
    }
  });
}

Array<double> SystemAssembler::residual(const SystemForm& form, double time,
                                        std::span<const double> u) const {
  Array<double> sums =
      filled(static_cast<std::size_t>(dofs_.rows()) * components_of(form.law, dofs_.mesh.dimension), 0.0);
  // A linear solve starts from rest. All ranks agree on that, since the load alone is rounded differently.
  const bool is_at_rest = info_of(form.law).is_linear &&
                          !dofs_.comm.any(std::ranges::any_of(u, [](double value) { return value != 0; }));
  for_each_sweep(works_, form, time, is_at_rest ? u.first(0) : u,
                 [&](const SystemSweep& sweep, const Work& /*work*/) { add_residual(sweep, sums); });
  for (const SystemJoint& joint : joints_)
    joint.add(dofs_.mesh, form, time, u, resources_.simd, sums, nullptr);
  return sums;
}

Effort SystemAssembler::jacobian(const SystemForm& form, double time, std::span<const double> u,
                                 std::array<double*, 2> blocks) {
  const std::size_t size = components_of(form.law, dofs_.mesh.dimension);
  const BlockValues matrix{dofs_.pattern, blocks, size * size};
  const bool is_linear = info_of(form.law).is_linear;
  const Stopwatch watch;
  const bool on_device = is_linear && resources_.device() != nullptr;
  if (on_device) {
    assemble_system_rows(dofs_, form, time, resources_, matrix);
  } else {
    Array<std::uint8_t> is_touched =
        filled<std::uint8_t>(std::exchange(has_plans_, true) ? 0 : dofs_.pattern.size(), 0);
    // A joint couples nodes that share no cell.
    if (!joints_.empty())
      parallel_for(dofs_.pattern.size(),
                   [&](std::size_t place) { std::fill_n(matrix.at(place), matrix.area, 0.0); });
    for_each_sweep(works_, form, time, u, [&](const SystemSweep& sweep, Work& work) {
      if (is_linear && work.run.side >= 0) return;
      if (sweep.has_uniform_material && work.run.is_affine && dofs_.mesh.order() == 2) {
        if (work.rows.is_first.empty()) work.rows = row_plan_of(sweep, dofs_.pattern, is_touched);
        add_quadratic_rows(sweep, work.rows, matrix);
      } else {
        if (work.places.empty()) work.places = places_of(sweep, dofs_.pattern, is_touched);
        add_jacobian(sweep, work.places, matrix);
      }
    });
  }
  for (const SystemJoint& joint : joints_) joint.add(dofs_.mesh, form, time, u, resources_.simd, {}, &matrix);
  Effort effort;
  (on_device ? effort.device : effort.cpu) = Effort::Side{dofs_.rows(), watch.seconds()};
  return effort;
}

fem::CellValues SystemAssembler::derived(const SystemForm& form, double time, std::span<const double> u,
                                         Where where) const {
  fem::CellValues values(dofs_.comm, dofs_.mesh, info_of(form.law).derived);
  for_each_sweep(works_, form, time, u, [&](const SystemSweep& sweep, const Work& work) {
    if (work.run.side >= 0) return;
    find_derived(sweep,
                 where == Where::nodes ? std::vector<double>()
                                       : projection_of(work.run.shape, dofs_.mesh.order(),
                                                       where == Where::linear ? 1 : dofs_.mesh.order()),
                 values);
  });
  return values;
}

}  // namespace weft::assembly
