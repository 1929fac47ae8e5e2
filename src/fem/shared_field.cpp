#include "fem/shared_field.hpp"

#include <cmath>
#include <mutex>
#include <string_view>

#include "base/point.hpp"
#include "kernels/jacobian.hpp"
#include "mesh/curvature.hpp"
#include "mesh/locate.hpp"
#include "mesh/quadrature.hpp"
#include "mesh/shape_functions.hpp"

namespace weft::fem {
namespace {

/// A point this deep in a cell is in no other.
constexpr double surely_inside = 1e-6;

mesh::Bounds box_round(std::span<const Point> nodes, bool is_affine) {
  const mesh::Bounds box = mesh::bounds_of(nodes);
  return box.widened((is_affine ? 1e-9 : 0.05) * box.extent());
}

Point mean_of(std::span<const Point> points) {
  Point sum{};
  for (const Point& point : points) sum = sum + 1.0 / count_of(points) * (point - points[0]);
  return points[0] + sum;
}

/// The position, less that of the first node, and the gradients of the reference coordinates.
std::pair<Point, Jacobian::Frame> map_at(Shape shape, std::span<const Point> nodes,
                                         const mesh::ShapeFunctions& functions) {
  Point offset{};
  Jacobian::Frame tangents{};
  for (int r = 1; r < count_of(nodes); ++r) {
    const Point arm = nodes[r] - nodes[0];
    offset = offset + functions.value[r] * arm;
    for (int axis = 0; axis < 3; ++axis) tangents[axis] = tangents[axis] + functions.gradient[r][axis] * arm;
  }
  if (dimension_of(shape) == 2) tangents[2] = {0, 0, 1};
  return {offset, Jacobian(tangents).inverse()};
}

Jacobian::Frame affine_inverse(Shape shape, std::span<const Point> nodes) {
  return Jacobian({nodes[1] - nodes[0], nodes[2] - nodes[0],
                   dimension_of(shape) == 3 ? nodes[3] - nodes[0] : Point{0, 0, 1}})
      .inverse();
}

Point times(const Jacobian::Frame& rows, const Point& vector) {
  return {dot(rows[0], vector), dot(rows[1], vector), dot(rows[2], vector)};
}

/// How far a point is inside its reference cell.
double depth_of(Shape shape, const ReferencePoint& at) {
  const auto [x, y, z] = at;
  switch (shape) {
    case Shape::triangle: return std::min({x, y, 1 - x - y});
    case Shape::tetrahedron: return std::min({x, y, z, 1 - x - y - z});
    case Shape::prism: return std::min({x, y, 1 - x - y, (1 - std::abs(z)) / 2});
    case Shape::pyramid: return std::min(z, (1 - z - std::max(std::abs(x), std::abs(y))) / 2);
    default: return (1 - size_of(at)) / 2;
  }
}

}  // namespace

SharedField::SharedField(const Comm& comm, const mesh::Mesh& mesh, int components,
                         std::span<const mesh::Bounds> regions)
    : comm_(comm), order_(mesh.order()), values_(components), ranges_(components, {0, 0}) {
  const CellValues layout(comm, mesh, 0);
  width_ = layout.nodes;
  Array<mesh::Bounds> boxes;
  for (const mesh::Block<Index>& block : mesh.cells()) {
    for (Index cell = 0; cell < block.size(); ++cell) {
      heads_.push_back({block.numbers[cell], block.shape,
                        is_affine(block.shape) && (order_ == 1 || !block.is_curved(cell))});
      for (const Index node : block[cell]) positions_.push_back(mesh.points[node]);
      positions_.resize(heads_.size() * width_, Point{});
      // Others' cells may stand a little off these, where one mesh is curved and the other is not.
      boxes.push_back(mesh.owns(block[cell]) ? box_round(nodes_of_cell(count_of(heads_) - 1), false)
                                             : mesh::bounds_of({}));
    }
  }
  if (comm.size() > 1) {
    const mesh::Recipients recipients(comm, boxes, regions);
    const Router& router = router_.emplace(comm, recipients.boxes, recipients.ranks);
    heads_ = router.send(heads_);
    positions_ = router.send(positions_, width_);
  }
  tree_ = mesh::BoxTree(tabulated(
      count_of(heads_), [&](Index cell) { return box_round(nodes_of_cell(cell), heads_[cell].is_affine); }));
}

std::span<const Point> SharedField::nodes_of_cell(Index cell) const {
  return std::span(positions_)
      .subspan(static_cast<std::size_t>(cell) * width_, nodes_of(heads_[cell].shape, order_));
}

void SharedField::set(int first, const CellValues& values) {
  std::vector<double> least;
  for (int k = 0; k < values.width; ++k) {
    Array<double>& own = values_[first + k] =
        tabulated(values.values.size() / values.width,
                  [&](std::size_t i) { return values.values[i * values.width + k]; });
    if (router_) own = router_->send(own, width_);
    expression::Interval range;
    for (Index cell = 0; cell < count_of(heads_); ++cell) {
      for (const double value :
           std::span(own).subspan(static_cast<std::size_t>(cell) * width_, nodes_of_cell(cell).size()))
        range = range.with(value);
    }
    least.insert(least.end(), {range.low, -range.high});
  }
  comm_.reduce(least, MPI_MIN);
  for (int k = 0; k < values.width; ++k) ranges_[first + k] = {least[2 * k], -least[2 * k + 1]};
}

std::pair<SharedField::Site, double> SharedField::site_in(Index cell, const Point& place) const {
  const Shape shape = heads_[cell].shape;
  const std::span<const Point> nodes = nodes_of_cell(cell);
  const Point target = place - nodes[0];
  ReferencePoint at =
      is_affine(shape) ? times(affine_inverse(shape, nodes), target) : reference_centroid(shape);
  // Newton's method, which is given up well outside the cell.
  for (int step = 0; !heads_[cell].is_affine; ++step) {
    if (step == 12 || !(depth_of(shape, at) > -0.5)) return {{cell, at}, -HUGE_VAL};
    const auto [offset, inverse] = map_at(shape, nodes, {shape, order_, at});
    const Point move = times(inverse, target - offset);
    at = at + move;
    if (shape == Shape::pyramid) at[2] = std::min(at[2], mesh::below_apex);
    if (size_of(move) < 1e-7) break;
  }
  return {{cell, at}, depth_of(shape, at)};
}

// On a face the deepest cell wins, and then the lowest number, so that no layout changes the choice.
SharedField::Site SharedField::locate(const Point& place, std::span<const Index> hints) const {
  Site best;
  double best_depth = -surely_inside;
  const auto is_better = [&](Index cell, double merit) {
    return merit > best_depth ||
           (merit == best_depth && best.cell >= 0 && heads_[cell].number < heads_[best.cell].number);
  };
  const auto goes_on = [&](Index cell) {
    if (const auto [site, depth] = site_in(cell, place); is_better(cell, depth))
      std::tie(best, best_depth) = std::pair(site, depth);
    return best_depth < surely_inside;
  };
  if (std::ranges::all_of(hints, goes_on)) tree_.search({place, place}, goes_on);
  if (best.cell >= 0) return best;

  best_depth = -HUGE_VAL;
  tree_.nearest(place, [&](Index cell) {
    const Shape shape = heads_[cell].shape;
    const std::span<const Point> nodes = nodes_of_cell(cell);
    const ReferencePoint at = mesh::point_in_cell(shape, order_, nodes, place).at;
    const double distance = length(place - nodes[0] - map_at(shape, nodes, {shape, order_, at}).first);
    if (is_better(cell, -distance)) std::tie(best, best_depth) = std::pair(Site{cell, at}, -distance);
    return distance;
  });
  return best;
}

// A batch has a cell's points one after the other, or a vector's length apart.
std::vector<SharedField::Site> SharedField::locate(const std::array<const double*, 3>& coordinates,
                                                   int count) const {
  std::vector<Site> sites(count);
  for (int i = 0, stride = 1; i < count; ++i) {
    std::array<Index, 1> hint{i >= stride ? sites[i - stride].cell : -1};
    sites[i] = locate({coordinates[0][i], coordinates[1][i], coordinates[2][i]},
                      std::span(hint).first(hint[0] < 0 ? 0 : 1));
    for (int other = 8; other >= 1 && sites[i].cell != hint[0]; other /= 2) {
      if (i >= other && sites[i - other].cell == sites[i].cell) stride = other;
    }
  }
  return sites;
}

double SharedField::value_at(const Site& site, int component, std::optional<int> axis) const {
  if (site.cell < 0 || values_[component].empty()) return 0;
  const Head& head = heads_[site.cell];
  if (axis >= dimension_of(head.shape)) return 0;
  const std::span<const Point> nodes = nodes_of_cell(site.cell);
  const double* values = &values_[component][static_cast<std::size_t>(site.cell) * width_];
  const mesh::ShapeFunctions functions(head.shape, order_, site.at);
  if (!axis) {
    double rise = 0;
    for (int r = 1; r < count_of(nodes); ++r) rise += functions.value[r] * (values[r] - values[0]);
    return values[0] + rise;
  }
  Point slopes{};
  for (int r = 1; r < count_of(nodes); ++r) slopes = slopes + (values[r] - values[0]) * functions.gradient[r];
  const Jacobian::Frame inverse =
      head.is_affine ? affine_inverse(head.shape, nodes) : map_at(head.shape, nodes, functions).second;
  return slopes[0] * inverse[0][*axis] + slopes[1] * inverse[1][*axis] + slopes[2] * inverse[2][*axis];
}

void SharedField::evaluate(const std::array<const double*, 3>& coordinates, int count, int component,
                           std::optional<int> axis, double* values) const {
  std::size_t key = count;
  for (const double* along : coordinates)
    key = key * 0x9e3779b97f4a7c15 +
          std::hash<std::string_view>()({reinterpret_cast<const char*>(along), count * sizeof(double)});
  const auto read = [&](std::span<const Site> sites) {
    for (int i = 0; i < count; ++i) values[i] = value_at(sites[i], component, axis);
  };
  {
    const std::shared_lock lock(batches_lock_);
    if (const auto known = batches_.find(key); known != batches_.end() && count_of(known->second) == count)
      return read(known->second);
  }
  std::vector<Site> sites = locate(coordinates, count);
  read(sites);
  const std::unique_lock lock(batches_lock_);
  if (const auto [entry, is_new] = batches_.try_emplace(key); !is_new) entry->second = std::move(sites);
}

void SharedField::bind(int component, std::optional<int> axis, expression::Field& field) const {
  field.evaluate = [=, this](const std::array<const double*, 3>& coordinates, int count, double* values) {
    evaluate(coordinates, count, component, axis, values);
  };
  field.range = [=, this](const Point& low, const Point& high) -> std::array<double, 2> {
    if (low == high) {
      const double value = value_at(locate(low, {}), component, axis);
      return {value, value};
    }
    return axis ? std::array{-HUGE_VAL, HUGE_VAL}
                : std::array{ranges_[component].low, ranges_[component].high};
  };
}

Index SharedField::twin_of(Shape shape, std::span<const Point> corners) const {
  const Point centre = mean_of(corners);
  Index twin = -1;
  double nearest = 1e-7 * length(corners[1] - corners[0]) + 1e-14 * size_of(centre);
  tree_.search({centre, centre}, [&](Index cell) {
    if (heads_[cell].shape != shape) return true;
    if (const double distance = length(mean_of(nodes_of_cell(cell).first(corners.size())) - centre);
        distance <= nearest)
      std::tie(twin, nearest) = std::pair(cell, distance);
    return true;
  });
  return twin;
}

Array<Index> SharedField::twins_of(const mesh::Mesh& other, const mesh::Block<Index>& block) const {
  return tabulated(block.size(), [&](Index cell) {
    mesh::NodePoints corners;
    for (int r = 0; r < block.corners(); ++r) corners[r] = other.points[block[cell][r]];
    return twin_of(block.shape, std::span(corners).first(block.corners()));
  });
}

bool SharedField::is_near(const Point& place) const {
  bool is_found = false;
  tree_.search({place, place}, [&](Index /*cell*/) { return !(is_found = true); });
  return is_found;
}

Array<double> SharedField::at_cells_of(const mesh::Mesh& other, int first, int count) const {
  Array<double> result;
  for (const mesh::Block<Index>& block : other.cells()) {
    for (const Index twin : twins_of(other, block)) {
      for (int k = 0; k < count; ++k)
        result.push_back(twin < 0 ? NAN : values_[first + k][static_cast<std::size_t>(twin) * width_]);
    }
  }
  return result;
}

Array<double> SharedField::at_nodes_of(const mesh::Mesh& other, int first, int count) const {
  Array<double> result = filled<double>(other.points.size() * count, NAN);
  for (const mesh::Block<Index>& block : other.cells()) {
    const NodeOrder& order = quadratic_nodes(block.shape);
    const Array<Index> twins = twins_of(other, block);
    for (Index cell = 0; cell < block.size(); ++cell) {
      if (twins[cell] < 0) continue;
      const std::span<const Point> corners = nodes_of_cell(twins[cell]).first(block.corners());
      std::array<int, max_corners> own_corner{};
      for (int r = 0; r < block.corners(); ++r) {
        const auto distance = [&](const Point& corner) {
          return size_of(corner - other.points[block[cell][r]]);
        };
        own_corner[r] = static_cast<int>(std::ranges::min_element(corners, {}, distance) - corners.begin());
      }
      for (int r = 0; const std::size_t node : block[cell]) {
        const CornerSet parents = mapped(order.parents[r++], own_corner);
        for (int k = 0; k < count; ++k) {
          const double* values = &values_[first + k][static_cast<std::size_t>(twins[cell]) * width_];
          double sum = 0;
          for (unsigned left = parents; left != 0; left &= left - 1) sum += values[std::countr_zero(left)];
          result[node * count + k] = order_ == 2 ? values[order.find(parents)] : sum / std::popcount(parents);
        }
      }
    }
  }
  return result;
}

}  // namespace weft::fem
