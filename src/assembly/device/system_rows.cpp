#include "assembly/device/system_rows.hpp"

#include "assembly/device/source.hpp"
#include "base/sort.hpp"
#include "device/device.hpp"
#include "expression/evaluator.hpp"
#include "mesh/cell.hpp"

namespace weft::assembly {
namespace {

// clang-format off
constexpr std::string_view elastic_text =
#include "scalars.text"
#include "laws.text"
#include "jacobian.text"
#include "system.text"
#include "elasticity.text"
#include "system_rows.text"
    ;
// clang-format on

std::string system_source(const mesh::Mesh& mesh, Shape shape) {
  return fmt::format(
      "#pragma OPENCL EXTENSION cl_khr_fp64 : enable\n#pragma OPENCL FP_CONTRACT OFF\n"
      "#define DIMENSION {}\n#define NODES {}\n#define POINTS {}\n#define AXISYMMETRIC {:d}\n{}{}",
      mesh.dimension, nodes_of(shape, mesh.order()), rule_of(shape, mesh.order()).size, mesh.axisymmetric,
      rule_table(shape, mesh.order()), elastic_text);
}

/// The coefficients that enter the matrix, at the points of some cells.
Array<double> materials_of(const mesh::Mesh& mesh, const CellRun& run, const SystemForm& form, double time,
                           Simd simd) {
  const std::size_t points = rule_of(run.shape, mesh.order()).size;
  Array<Point> places(run.cells.size() * points);
  with_element(run.shape, mesh.order(), [&]<class E>(E /*element*/) {
    parallel_for(run.cells.size(), [&](std::size_t i) {
      const mesh::Cell<E> cell(mesh, run.cells[i]);
      for (int q = 0; q < E::points; ++q) places[i * points + q] = cell.position(E::rule().basis[q]);
    });
  });
  Array<double> materials(places.size() * FIRST_LOAD);
  for (int which = 0; which < FIRST_LOAD; ++which) {
    const Array<double> values =
        expression::evaluate(form.coefficients_of(run.label, run.label)[which], places, time, simd);
    parallel_for(values.size(), [&](std::size_t i) { materials[i * FIRST_LOAD + which] = values[i]; });
  }
  return materials;
}

/// Some consecutive rows. Their blocks are those of the diagonal part, and then the others.
class RowPiece {
 public:
  RowPiece(const partition::DofMap& dofs, Index first, Index end) : dofs_(dofs), first_(first), end_(end) {}

  std::size_t blocks(int part) const { return lists(part).starts[end_] - lists(part).starts[first_]; }

  void add(const CellRun& run, const Array<double>& materials, device::Device& device,
           const device::Buffer& points, const device::Buffer& matrix) const {
    const mesh::Block<Index>& block = dofs_.mesh.blocks[run.shape];
    const Array<Index> cells = permuted(block.vertices, run.cells, block.nodes());
    const Lists<Index> slots =
        bucket_sort<Index>(count_of(cells), end_ - first_, [&](Index slot, auto&& put) {
          if (cells[slot] >= first_ && cells[slot] < end_) put(cells[slot] - first_, slot);
        });
    const Array<Index> places = tabulated(slots.items.size() * block.nodes(), [&](std::size_t i) {
      const Index slot = slots.items[i / block.nodes()];
      return place_of(cells[slot], cells[slot - slot % block.nodes() + i % block.nodes()]);
    });
    device.queue(0).launch_items(
        device.kernel(system_source(dofs_.mesh, run.shape), "add_rows", false), end_ - first_,
        {end_ - first_, device.upload(slots.starts), device.upload(slots.items), device.upload(places),
         device.upload(cells), points, device.upload(materials), matrix});
  }

  void fetch(device::Device& device, const device::Buffer& from, const BlockValues& matrix) const {
    for (const int part : {0, 1}) {
      const std::span values(matrix.parts[part] + lists(part).starts[first_] * matrix.area,
                             blocks(part) * matrix.area);
      if (!values.empty())
        device.queue(0).read(from, part * blocks(0) * matrix.area * sizeof(double),
                             std::as_writable_bytes(values));
    }
    device.queue(0).finish();
  }

 private:
  const Lists<Index>& lists(int part) const {
    return part == 0 ? dofs_.pattern.diagonal : dofs_.pattern.off_diagonal;
  }

  Index place_of(Index row, Index column) const {
    const std::size_t place = dofs_.pattern.place_of(row, column);
    return static_cast<Index>(column < dofs_.rows()
                                  ? place - lists(0).starts[first_]
                                  : place - lists(0).items.size() - lists(1).starts[first_] + blocks(0));
  }

  const partition::DofMap& dofs_;
  Index first_, end_;
};

}  // namespace

void assemble_system_rows(const partition::DofMap& dofs, const SystemForm& form, double time,
                          const Resources& resources, const BlockValues& matrix) {
  device::Device& device = *resources.device();
  if (dofs.rows() == 0) return;
  // The lists and the coefficients take about as much as the blocks.
  const std::size_t room = std::min(resources.device_memory() / 4, device.info().largest_buffer / 2);
  const int pieces = static_cast<int>(
      std::min<std::size_t>(dofs.rows(), 1 + dofs.pattern.size() * matrix.area * sizeof(double) / room));
  const device::Buffer points = device.upload(dofs.mesh.points);
  for (int which = 0; which < pieces; ++which) {
    const auto [first, end] = piece_of(dofs.rows(), which, pieces);
    const RowPiece piece(dofs, first, end);
    const std::size_t bytes = (piece.blocks(0) + piece.blocks(1)) * matrix.area * sizeof(double);
    const device::Buffer blocks = device.allocate(bytes);
    device.queue(0).clear(blocks, bytes);
    for (const CellRun& run : cell_runs(dofs.mesh, first, end))
      piece.add(run, materials_of(dofs.mesh, run, form, time, resources.simd), device, points, blocks);
    piece.fetch(device, blocks, matrix);
  }
}

}  // namespace weft::assembly
