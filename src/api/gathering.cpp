#include "api/gathering.hpp"

#include <cmath>
#include <numeric>

#include "api/arrays.hpp"
#include "mesh/cell.hpp"

namespace weft::api {
namespace {

GlobalIndex count_corners(const Comm& comm, const mesh::Mesh& mesh) {
  Array<std::uint8_t> is_corner(mesh.points.size(), 0);
  for (const mesh::Block<Index>& block : mesh.cells()) {
    for (Index cell = 0; cell < block.size(); ++cell) {
      for (const Index node : block[cell].first(block.corners())) is_corner[node] = 1;
    }
  }
  return comm.sum<GlobalIndex>(std::count(is_corner.begin(), is_corner.begin() + mesh.owned, 1));
}

/// For each cell of this rank: its shape, its label and the ids of its nodes, turned so that its volume is
/// positive.
Array<GlobalIndex> cell_rows(const mesh::Mesh& mesh, io::NodeConvention convention, std::size_t width) {
  Array<GlobalIndex> rows;
  for (const mesh::Block<Index>& block : mesh.cells()) {
    const NodeOrder& order = io::node_order(convention, block.shape);
    std::array<std::array<int, max_nodes>, 2> nodes{};
    for (int k = 0; k < block.nodes(); ++k) {
      nodes[0][k] = quadratic_nodes(block.shape).find(order.parents[k]);
      nodes[1][k] = quadratic_nodes(block.shape).find(mapped(order.parents[k], info(block.shape).mirror));
    }
    const std::size_t first = rows.size();
    rows.resize(first + block.size() * width);
    mesh::for_each_element(mesh, block, [&](int /*thread*/, const auto& cell) {
      const auto& own = nodes[cell.determinant(cell.centroid()) < 0 ? 1 : 0];
      GlobalIndex* row = &rows[first + cell.index() * width];
      row[0] = static_cast<GlobalIndex>(block.shape);
      row[1] = block.labels[cell.index()];
      for (int k = 0; k < cell.nodes; ++k) row[2 + k] = mesh.vertex_ids[cell.vertices()[own[k]]];
    });
  }
  return rows;
}

}  // namespace

Gathering::Gathering(const Comm& comm, const mesh::Mesh& mesh, const casefile::Case& input,
                     const PassedMesh* passed)
    : comm_(comm), mesh_(mesh), cells_(io::element_order(comm, mesh, mesh.dimension)) {
  const std::vector<GlobalIndex> ids = comm.all_gather(std::span(mesh.vertex_ids).first(mesh.owned));
  place_of_id_.resize(ids.size(), -1);
  if (passed != nullptr && !input.discretisation.discontinuous &&
      count_corners(comm, mesh) == comm.sum<GlobalIndex>(count_of(passed->held.corners))) {
    passed_points_ = comm.all_gather(passed->slice.points);
    for (Point& point : passed_points_) point = input.mesh.scale * point;
    const std::vector<GlobalIndex> numbers = comm.all_gather(input_numbers(comm, mesh, passed->held));
    for (std::size_t node = 0; node < ids.size(); ++node) place_of_id_[ids[node]] = numbers[node];
  }
  point_count_ = passed_points_.size();
  for (GlobalIndex& place : place_of_id_) {
    if (place < 0) place = static_cast<GlobalIndex>(point_count_++);
  }
  places_.reserve(ids.size());
  for (const GlobalIndex id : ids) places_.push_back(place_of_id_[id]);
}

template <class T>
std::vector<T> Gathering::on_points(std::span<const T> owned, std::size_t width, std::vector<T> all) const {
  const std::vector<T> rows = comm_.all_gather(owned.first(mesh_.owned * width));
  for (std::size_t node = 0; node < places_.size(); ++node)
    std::copy_n(&rows[node * width], width, &all[places_[node] * width]);
  return all;
}

std::vector<double> Gathering::coordinates() const {
  std::vector<Point> points = passed_points_;
  points.resize(point_count_);
  std::vector<double> table;
  table.reserve(point_count_ * mesh_.dimension);
  for (const Point& point : on_points<Point>(mesh_.points, 1, std::move(points)))
    table.insert(table.end(), point.begin(), point.begin() + mesh_.dimension);
  return table;
}

void Gathering::add_mesh(Result& result, io::NodeConvention convention) const {
  result.mesh = {mesh_.dimension, coordinates(), {}};
  int most_nodes = 0;
  for (const mesh::Block<Index>& block : mesh_.cells())
    most_nodes = std::max(most_nodes, block.size() > 0 ? block.nodes() : 0);
  const std::size_t width = 2 + comm_.max(most_nodes);
  const std::vector<GlobalIndex> rows =
      comm_.all_gather(cells_.arrange(cell_rows(mesh_, convention, width), width));

  std::vector<std::vector<std::int64_t>*> members(mesh_.groups.size());
  int nodes = 0;
  for (std::size_t at = 0; at < rows.size(); at += width) {
    if (const auto shape = static_cast<Shape>(rows[at]); at == 0 || rows[at] != rows[at - width]) {
      nodes = nodes_of(shape, mesh_.order());
      result.mesh.elements.push_back({element_type(shape, nodes)});
      result.mesh.elements.back().vertices.reserve((rows.size() - at) / width * nodes);
    }
    for (int k = 0; k < nodes; ++k)
      result.mesh.elements.back().vertices.push_back(place_of_id_[rows[at + 2 + k]]);
    const auto cell = static_cast<std::int64_t>(at / width);
    for (const Index group : mesh_.labels[rows[at + 1]].groups) {
      std::vector<std::int64_t>*& cells = members[group];
      if (cells == nullptr) cells = &result.regions[mesh_.groups[group].title()];
      if (cells->empty() || cells->back() != cell) cells->push_back(cell);
    }
  }
}

FieldArray Gathering::field(const io::Field& field) const {
  return {field.on_cells, field.width,
          field.on_cells ? comm_.all_gather(cells_.arrange(field.values, field.width))
                         : on_points<double>(field.values, field.width,
                                             std::vector<double>(point_count_ * field.width, NAN))};
}

SparseSystem Gathering::system(const partition::DofMap& dofs, std::span<const double> matrix,
                               std::span<const double> load) const {
  struct Entry {
    GlobalIndex row, column;
    double value;
  };
  const auto place_of = [&](Index node) { return place_of_id_[mesh_.vertex_ids[node]]; };
  std::vector<Entry> entries;
  entries.reserve(dofs.pattern.size());
  for (Index row = 0; row < dofs.rows(); ++row) {
    dofs.pattern.for_each_entry(row, [&](Index column, std::size_t place) {
      entries.push_back({place_of(row), place_of(column), matrix[place]});
    });
  }
  entries = comm_.all_gather(entries);
  std::vector<bool> is_node(point_count_, false);
  for (const GlobalIndex place : places_) is_node[place] = true;
  for (GlobalIndex place = 0; place < std::ssize(is_node); ++place) {
    if (!is_node[place]) entries.push_back({place, place, 1});
  }
  std::ranges::sort(entries, {}, [](const Entry& entry) { return std::pair(entry.row, entry.column); });

  SparseSystem whole{std::vector<std::int64_t>(point_count_ + 1, 0),
                     {},
                     {},
                     on_points<double>(load, 1, std::vector<double>(point_count_, 0.0))};
  for (const auto& [row, column, value] : entries) {
    ++whole.row_starts[row + 1];
    whole.columns.push_back(column);
    whole.values.push_back(value);
  }
  std::partial_sum(whole.row_starts.begin(), whole.row_starts.end(), whole.row_starts.begin());
  return whole;
}

}  // namespace weft::api
