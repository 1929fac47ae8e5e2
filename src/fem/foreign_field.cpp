#include "fem/foreign_field.hpp"

#include <algorithm>
#include <cmath>
#include <string_view>

#include "base/error.hpp"
#include "kernels/basis.hpp"
#include "kernels/jacobian.hpp"
#include "mesh/curvature.hpp"
#include "mesh/locate.hpp"

namespace weft::fem {
namespace {

/// A place is on a cell's side if a corner's weight there is no further than this from 0.
constexpr double on_the_side = 1e-10;
/// Smaller batches are not worth keeping.
constexpr int least_kept_batch = 32;

/// The elements of second order that are, one for one, those of a block.
const mesh::SecondOrderBlock* second_order_of(const mesh::MeshSlice& slice,
                                              const mesh::Block<GlobalIndex>& block) {
  for (const mesh::SecondOrderBlock& kind : slice.second_order) {
    if (kind.shape == block.shape && std::ssize(kind.nodes) == GlobalIndex{block.size()} * kind.order.size)
      return &kind;
  }
  return nullptr;
}

/// Puts a vector at the nodes of a file's element into Weft's order, with the nodes that it lacks.
mesh::NodePoints completed(Shape shape, const NodeOrder& order, std::span<const Point> listed) {
  const mesh::NodePoints displacements = mesh::displacements_of(shape, order, listed);
  mesh::NodePoints nodes{};
  for (int k = 0; k < nodes_of(shape, 2); ++k) {
    const CornerSet parents = quadratic_nodes(shape).parents[k];
    for (unsigned left = parents; left != 0; left &= left - 1)
      nodes[k] = nodes[k] + 1.0 / std::popcount(parents) * listed[std::countr_zero(left)];
    nodes[k] = nodes[k] + displacements[k];
  }
  return nodes;
}

}  // namespace

ForeignField::ForeignField(const Comm& comm, mesh::FieldSlice slice, std::span<const mesh::Bounds> regions,
                           const mesh::Bounds& whole)
    : dimension_(slice.mesh.dimension), components_(slice.components), whole_(whole) {
  const Cells cells = cells_of(comm, slice);
  if (!comm.any(!cells.heads.empty()))
    throw InputError("{}: the field has a value in no cell.", slice.mesh.name);
  slice = {};
  Array<Point> positions, values;
  for (Index cell = 0; cell < count_of(cells.heads); ++cell) {
    for (const Node& node : nodes_of_cell(cells, cell)) {
      positions.push_back(node.position);
      values.push_back(node.value);
    }
  }
  extent_ = mesh::bounds_of(comm, positions);
  values_ = mesh::bounds_of(comm, values);

  std::vector<mesh::Bounds> wanted;
  for (const mesh::Bounds& region : regions) {
    if (region.meets(region)) wanted.push_back({flattened(region.low), flattened(region.high)});
  }
  fetch(comm, cells, wanted);

  // Whatever is nearest to a place in a region is no further away than what is nearest to the closest of some
  // samples, plus the way to that sample.
  constexpr int steps = 8;
  for (mesh::Bounds& region : wanted) {
    const Point stride = 1.0 / steps * (region.high - region.low);
    double furthest = 0;
    for (int i = 0; i < steps * steps * steps; ++i) {
      const std::array place{i % steps, i / steps % steps, i / steps / steps};
      Point sample = region.low;
      for (int d = 0; d < 3; ++d) sample[d] += (place[d] + 0.5) * stride[d];
      furthest = std::max(furthest,
                          cells_.heads.empty() ? HUGE_VAL : length(nearest(sample).second.position - sample));
    }
    region = region.widened(furthest + length(stride) / 2);
  }
  if (comm.size() > 1 || count_of(cells_.heads) < count_of(cells.heads)) fetch(comm, cells, wanted);
}

ForeignField::Cells ForeignField::cells_of(const Comm& comm, const mesh::FieldSlice& slice) {
  const std::span blocks = slice.mesh.blocks.of_dimension(dimension_);
  Array<GlobalIndex> vertices, numbers;
  for (const mesh::Block<GlobalIndex>& block : blocks) {
    const mesh::SecondOrderBlock* kind = second_order_of(slice.mesh, block);
    std::ranges::copy(kind != nullptr ? kind->nodes : block.vertices, std::back_inserter(vertices));
    std::ranges::copy(block.numbers, std::back_inserter(numbers));
    if (block.size() > 0) width_ = std::max(width_, nodes_of(block.shape, kind != nullptr ? 2 : 1));
  }
  width_ = comm.max(width_);
  const Array<Point> points = Lookup(comm, slice.mesh.points.size(), vertices)(slice.mesh.points);
  const Array<Point> values =
      Lookup(comm, slice.values.size(), slice.on_cells ? numbers : vertices)(slice.values);

  Cells cells;
  for (std::size_t first = 0, cell = 0; const mesh::Block<GlobalIndex>&block : blocks) {
    const mesh::SecondOrderBlock* kind = second_order_of(slice.mesh, block);
    const int listed = kind != nullptr ? kind->order.size : block.corners();
    const int order = kind != nullptr ? 2 : 1;
    for (Index i = 0; i < block.size(); ++i, ++cell, first += listed) {
      const auto at_nodes = [&](const Array<Point>& vectors) {
        const std::span own = std::span(vectors).subspan(first, listed);
        if (kind != nullptr) return completed(block.shape, kind->order, own);
        mesh::NodePoints nodes;
        std::ranges::copy(own, nodes.begin());
        return nodes;
      };
      const mesh::NodePoints positions = at_nodes(points);
      const mesh::NodePoints own = slice.on_cells ? mesh::NodePoints() : at_nodes(values);
      const std::size_t start = cells.nodes.size();
      bool is_given = true;
      for (int r = 0; r < nodes_of(block.shape, order); ++r) {
        cells.nodes.push_back({flattened(positions[r]), slice.on_cells ? values[cell] : own[r]});
        is_given &= !std::isnan(cells.nodes.back().value[0]);
      }
      cells.nodes.resize(start + (is_given ? width_ : 0), {});
      if (is_given) cells.heads.push_back({block.numbers[i], block.shape, order});
    }
  }
  return cells;
}

std::span<const ForeignField::Node> ForeignField::nodes_of_cell(const Cells& cells, Index cell) const {
  const Head& head = cells.heads[cell];
  return std::span(cells.nodes)
      .subspan(static_cast<std::size_t>(cell) * width_, nodes_of(head.shape, head.order));
}

// A curve may bulge beyond its nodes.
mesh::Bounds ForeignField::box_of(const Cells& cells, Index cell) const {
  mesh::Bounds box = mesh::bounds_of({});
  for (const Node& node : nodes_of_cell(cells, cell)) box.include(node.position);
  return box.widened((cells.heads[cell].order == 1 ? on_the_side : 0.05) * box.extent());
}

void ForeignField::fetch(const Comm& comm, const Cells& cells, std::span<const mesh::Bounds> regions) {
  const auto boxes_of = [&](const Cells& some) {
    return tabulated(count_of(some.heads), [&](Index cell) { return box_of(some, cell); });
  };
  const mesh::Recipients recipients(comm, boxes_of(cells), regions);
  const Router router(comm, recipients.boxes, recipients.ranks);
  cells_ = {router.send(cells.heads), router.send(cells.nodes, width_)};
  tree_ = mesh::BoxTree(boxes_of(cells_));
}

ForeignField::Reading ForeignField::read(Index cell, const Point& place) const {
  const auto [number, shape, order] = cells_.heads[cell];
  const std::span<const Node> nodes = nodes_of_cell(cells_, cell);
  mesh::NodePoints positions;
  std::ranges::transform(nodes, positions.begin(), &Node::position);
  const mesh::CellPoint found =
      mesh::point_in_cell(shape, order, std::span(positions).first(nodes.size()), place);
  const NodeWeights weights = basis_at(shape, order, found.at).value;
  Point value = nodes[0].value;
  Point position = nodes[0].position;
  for (int r = 1; r < count_of(nodes); ++r) {
    value = value + weights[r] * (nodes[r].value - nodes[0].value);
    position = position + weights[r] * (nodes[r].position - nodes[0].position);
  }
  return {value, position, found.depth};
}

std::pair<Index, ForeignField::Reading> ForeignField::nearest(const Point& place) const {
  std::pair<Index, Reading> best{-1, {}};
  double least = HUGE_VAL;
  tree_.nearest(place, [&](Index cell) {
    const Reading reading = read(cell, box_of(cells_, cell).nearest_to(place));
    const double distance = length(reading.position - place);
    if (distance < least ||
        (distance == least && cells_.heads[cell].number < cells_.heads[best.first].number)) {
      best = {cell, reading};
      least = distance;
    }
    return least;
  });
  return best;
}

std::array<double, 4> ForeignField::corner_weights(std::span<const Node> nodes, const Point& place) const {
  const auto edge = [&](int r) { return nodes[r].position - nodes[0].position; };
  const Jacobian::Frame inverse =
      Jacobian({edge(1), edge(2), dimension_ == 2 ? Point{0, 0, 1} : edge(3)}).inverse();
  std::array<double, 4> weights{1, 1, 1, 1};
  for (int r = 1; r <= dimension_; ++r)
    weights[0] -= weights[r] = dot(inverse[r - 1], place - nodes[0].position);
  return weights;
}

Point ForeignField::at(Point place) const {
  place = flattened(place);
  std::vector<std::pair<GlobalIndex, Point>> on_sides;
  std::optional<Reading> within;
  tree_.search({place, place}, [&](Index cell) {
    const Head& head = cells_.heads[cell];
    const std::span<const Node> nodes = nodes_of_cell(cells_, cell);
    Reading reading{nodes[0].value, place, 0};
    if (is_simplex(head.shape)) {
      const std::array<double, 4> weights = corner_weights(nodes, place);
      reading.depth = std::ranges::min(weights);
      for (int r = 1; r <= dimension_; ++r)
        reading.value = reading.value + weights[r] * (nodes[r].value - nodes[0].value);
    }
    if (!is_simplex(head.shape) || (head.order == 2 && reading.depth > -0.5)) reading = read(cell, place);
    if (length(reading.position - place) > 0 &&
        length(reading.position - place) > 1e-6 * box_of(cells_, cell).extent())
      return true;
    // Parts that were meshed apart may overlap, and a node of one is then just inside its own.
    if (reading.depth > on_the_side && (!within || reading.depth < within->depth)) within = reading;
    if (std::abs(reading.depth) <= on_the_side) on_sides.emplace_back(head.number, reading.value);
    return true;
  });
  if (within) return within->value;
  if (on_sides.empty()) return cells_.heads.empty() ? values_.low : nearest(place).second.value;
  std::ranges::sort(on_sides);
  Point mean = on_sides[0].second;
  for (const auto& [number, value] : on_sides)
    mean = mean + 1.0 / count_of(on_sides) * (value - on_sides[0].second);
  return mean;
}

bool ForeignField::is_far_from(Point place) const {
  place = flattened(place);
  bool is_within = false;
  tree_.search({place, place}, [&](Index cell) {
    is_within = is_simplex(cells_.heads[cell].shape) &&
                std::ranges::min(corner_weights(nodes_of_cell(cells_, cell), place)) > -1e-6;
    return !is_within;
  });
  if (is_within) return false;
  const auto [cell, reading] = nearest(place);
  return cell < 0 || length(reading.position - place) >
                         std::min(0.1 * box_of(cells_, cell).extent(), 0.02 * extent_.extent());
}

void ForeignField::evaluate(const std::array<const double*, 3>& coordinates, int count, int component,
                            double* values) const {
  const auto at_point = [&](int i) { return at({coordinates[0][i], coordinates[1][i], coordinates[2][i]}); };
  if (count < least_kept_batch) {
    for (int i = 0; i < count; ++i) values[i] = at_point(i)[component];
    return;
  }
  std::size_t key = 0;
  for (const double* axis : coordinates)
    key = key * 0x9e3779b97f4a7c15 +
          std::hash<std::string_view>()({reinterpret_cast<const char*>(axis), count * sizeof(double)});
  std::unique_lock lock(batches_lock_);
  auto batch = batches_.find(key);
  if (batch == batches_.end()) {
    lock.unlock();
    std::vector<double> found(static_cast<std::size_t>(components_) * count);
    for (int i = 0; i < count; ++i) {
      const Point value = at_point(i);
      for (int k = 0; k < components_; ++k) found[k * count + i] = value[k];
    }
    lock.lock();
    batch = batches_.emplace(key, std::move(found)).first;
  }
  std::copy_n(&batch->second[component * count], count, values);
}

// All ranks must agree on the range over the whole mesh.
std::array<double, 2> ForeignField::range(const mesh::Bounds& region, int component) const {
  mesh::Bounds found = mesh::bounds_of({});
  if (region.low == region.high) {
    found.include(at(region.low));
  } else if (region.nearest_to(whole_.low) != whole_.low || region.nearest_to(whole_.high) != whole_.high) {
    tree_.search({flattened(region.low), flattened(region.high)}, [&](Index cell) {
      for (const Node& node : nodes_of_cell(cells_, cell)) found.include(node.value);
      return true;
    });
  }
  if (!found.meets(found)) found = values_;
  return {found.low[component], found.high[component]};
}

void ForeignField::bind(const std::shared_ptr<const ForeignField>& data, int component,
                        expression::Field& field) {
  field.evaluate = [data, component](const std::array<const double*, 3>& coordinates, int count,
                                     double* values) {
    data->evaluate(coordinates, count, component, values);
  };
  field.range = [data, component](const Point& low, const Point& high) {
    return data->range({low, high}, component);
  };
}

}  // namespace weft::fem
