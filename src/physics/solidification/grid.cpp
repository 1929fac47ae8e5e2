#include "physics/solidification/grid.hpp"

#include <cmath>
#include <nlohmann/json.hpp>
#include <numeric>

#include "base/error.hpp"
#include "base/text.hpp"
#include "mesh/cell.hpp"
#include "mesh/tally.hpp"
#include "physics/mesh_summary.hpp"
#include "stars/lattice.hpp"
#include "stars/stars.hpp"

namespace weft::physics {
namespace {

// From the peak memory of runs of four million nodes. Much of it is for writing the mesh.
constexpr double lattice_node_bytes = 150;
constexpr double star_node_bytes = 560;

}  // namespace

bool is_square_lattice(const casefile::Case& input) {
  const std::optional<mesh::Box>& box = input.mesh.box;
  if (!box || dimension_of(box->shape) != 2 || input.mesh.refine > 0 || input.solidification.general_stars)
    return false;
  const auto spacing = [&](int d) { return box->size[d] / static_cast<double>(box->cells[d]); };
  return std::abs(spacing(0) - spacing(1)) <= 1e-12 * spacing(0);
}

NodeGrid::NodeGrid(const ModelInputs& inputs) : comm_(inputs.resources.comm), mesh_halo_(comm_) {
  const casefile::Case& input = inputs.input;
  Timings& timings = inputs.timings;
  if (is_square_lattice(input)) {
    lay_out_lattice(input, timings);
    return;
  }
  const auto cell_bytes = [](Shape shape) { return star_node_bytes / (is_simplex(shape) ? 2 : 1); };
  const partition::Domain& domain = loaded_.emplace(inputs.mesh({.cell_bytes = cell_bytes})).domain;
  if (domain.mesh.dimension != 2)
    throw InputError("{}: {} is 3D, and solidification takes only a 2D mesh.", input.mesh.place,
                     domain.mesh.name);
  memory_mb_ = loaded_->estimated_memory_mb;
  timings.measure(Phase::setup, [&] {
    mesh_halo_ = domain.halo;
    stencil_ = std::make_unique<stars::Stars>(domain);
    areas_ = mesh::node_volumes(domain.mesh);
  });
}

void NodeGrid::lay_out_lattice(const casefile::Case& input, Timings& timings) {
  mesh::Box box = input.mesh.box.value_or(mesh::Box{});
  box.size = input.mesh.scale * box.size;
  box.origin = input.mesh.scale * box.origin;
  box.size[2] = 0;
  const auto columns = static_cast<Index>(box.cells[0] + 1);
  const auto rows = static_cast<Index>(box.cells[1] + 1);
  const double spacing = box.size[0] / (columns - 1);
  if (!(spacing > 1e-30 && spacing < 1e30))
    throw InputError("{}: the spacing must be between 1e-30 and 1e30.", input.mesh.place);
  memory_mb_ = 60 * comm_.size() + lattice_node_bytes * columns * rows / (1 << 20);
  require_memory(comm_, input.mesh.place, mesh::cell_count(box), memory_mb_, "a smaller box", 1);

  const Share squares = stars::Lattice2d::slab(comm_, rows);
  slab_ = timings.measure(Phase::read, [&] { return mesh::box_layers(box, squares.first, squares.count); });
  timings.announce(Phase::read, fmt::format("the box: a lattice of {} x {} nodes", columns, rows));
  timings.measure(Phase::partition, [&] {
    stencil_ = std::make_unique<stars::Lattice2d>(comm_, columns, rows, spacing);
    std::vector<Index> above(slab_.points.size() - slab_.owned);
    std::iota(above.begin(), above.end(), 0);
    mesh_halo_ = {comm_, slab_.owned, std::vector(above.size(), comm_.rank() + 1), above};
    areas_.resize(slab_.owned);
#pragma omp parallel for
    for (Index node = 0; node < slab_.owned; ++node) {
      const auto share = [](GlobalIndex place, Index count) {
        return place == 0 || place == count - 1 ? 0.5 : 1;
      };
      areas_[node] =
          spacing * spacing * share(node % columns, columns) * share(squares.first + node / columns, rows);
    }
  });
  timings.announce(Phase::partition, counted(comm_.size(), "slab"));
}

Array<double> NodeGrid::field(std::span<const stars::NodeState> nodes,
                              double stars::NodeState::* member) const {
  Array<double> values(mesh().points.size());
#pragma omp parallel for
  for (std::size_t node = 0; node < nodes.size(); ++node) values[node] = nodes[node].*member;
  mesh_halo_.update(values);
  return values;
}

nlohmann::ordered_json NodeGrid::summary() const {
  const double owned = stencil_->owned;
  const double imbalance =
      loaded_ ? loaded_->balance.imbalance : comm_.max(owned) * comm_.size() / comm_.sum(owned);
  return {{"mesh", mesh_summary(comm_, mesh(), loaded_ ? loaded_->bodies.count : 1)},
          {"partition", {{"imbalance", imbalance}, {"replication", 0.0}}}};
}

}  // namespace weft::physics
