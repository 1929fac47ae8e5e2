#include "physics/vector/free_modes.hpp"

#include <numeric>

#include "base/parallel.hpp"
#include "mesh/tally.hpp"

namespace weft::physics {
namespace {

/// A restraint that is weaker than this against the strongest is rounding.
constexpr double weakest_restraint = 1e-13;

template <class Weights>
double product_of(const Weights& a, const Weights& b) {
  return std::inner_product(a.begin(), a.end(), b.begin(), 0.0);
}

template <class Weights>
void add_multiple(Weights& sum, double factor, const Weights& term) {
  for (std::size_t k = 0; k < sum.size(); ++k) sum[k] += factor * term[k];
}

template <class Gram, class Weights>
double form_of(const Gram& gram, const Weights& a, const Weights& b) {
  double sum = 0;
  for (std::size_t k = 0; k < a.size(); ++k) sum += a[k] * product_of(gram[k], b);
  return sum;
}

template <class Gram, class Weights>
void add_square(Gram& gram, double factor, const Weights& row) {
  for (std::size_t k = 0; k < row.size(); ++k) add_multiple(gram[k], factor * row[k], row);
}

/// Sums some tables of numbers over the ranks.
template <class Table>
void add_over_ranks(const Comm& comm, std::vector<Table>& tables) {
  std::span<double> numbers(reinterpret_cast<double*>(tables.data()),
                            tables.size() * sizeof(Table) / sizeof(double));
  comm.reduce(numbers, MPI_SUM);
}

/// By Gram and Schmidt in the matrix's own form, with the strongest first.
template <class Gram, class Weights = typename Gram::value_type>
std::vector<Weights> null_space_of(const Gram& gram, std::size_t count) {
  std::vector<Weights> open(count, Weights{});
  double trace = 1;
  for (std::size_t k = 0; k < count; ++k) {
    open[k][k] = 1;
    trace += gram[k][k];
  }
  const auto strength = [&](const Weights& mode) { return form_of(gram, mode, mode); };
  while (!open.empty()) {
    const auto strongest = std::ranges::max_element(open, {}, strength);
    const Weights pivot = *strongest;
    if (strength(pivot) <= weakest_restraint * trace) break;
    open.erase(strongest);
    for (Weights& mode : open) add_multiple(mode, -form_of(gram, mode, pivot) / strength(pivot), pivot);
  }
  return open;
}

}  // namespace

FreeModes::FreeModes(const JoinedMesh& joined, int components, std::vector<Candidate> candidates,
                     std::span<const std::uint8_t> held, const std::function<bool(Index label)>& anchors)
    : joined_(joined), dofs_(joined.geometry()), size_(components), candidates_(std::move(candidates)) {
  find_bodies();
  std::vector<Index> is_anchored(bodies_.size(), 0);
  for (const mesh::Block<Index>& block : dofs_.mesh.facets()) {
    for (Index facet = 0; facet < block.size() && anchors; ++facet)
      is_anchored[body_of_[block[facet][0]]] |= anchors(block.labels[facet]) ? 1 : 0;
  }
  dofs_.comm.reduce(is_anchored, MPI_MAX);
  for (std::size_t body = 0; const Gram& gram : restraints(held)) {
    if (is_anchored[body] == 0) bodies_[body].modes = null_space_of(gram, candidates_.size());
    has_any_ |= !bodies_[body++].modes.empty();
  }
  if (has_any_) make_orthonormal();
}

void FreeModes::find_bodies() {
  const mesh::Mesh& mesh = dofs_.mesh;
  body_of_ = filled(mesh.points.size(), 0);
  for (const mesh::Block<Index>& block : joined_.domain.mesh.cells()) {
    for (Index cell = 0; cell < block.size() && joined_.bodies.count > 1; ++cell) {
      for (const Index node : mesh.blocks[block.shape][cell])
        body_of_[node] = joined_.bodies.of_vertex[block[cell][0]];
    }
  }
  dofs_.halo.update(body_of_);
  // For each body, its lowest coordinates and the negatives of its highest.
  std::vector<double> limits(std::size_t{6} * joined_.bodies.count, HUGE_VAL);
  for (Index node = 0; node < mesh.owned; ++node) {
    double* own = &limits[std::size_t{6} * body_of_[node]];
    for (int k = 0; k < 6; ++k) own[k] = std::min(own[k], (k < 3 ? 1 : -1) * mesh.points[node][k % 3]);
  }
  dofs_.comm.reduce(limits, MPI_MIN);
  for (std::size_t first = 0; first < limits.size(); first += 6) {
    const mesh::Bounds box{{limits[first], limits[first + 1], limits[first + 2]},
                           {-limits[first + 3], -limits[first + 4], -limits[first + 5]}};
    bodies_.push_back({0.5 * (box.low + box.high), box.extent()});
  }
}

FreeModes::Weights FreeModes::at(const Point& place, Index body, int component) const {
  Weights values{};
  const Point relative = 1 / bodies_[body].size * (place - bodies_[body].centre);
  for (std::size_t k = 0; k < candidates_.size(); ++k) values[k] = candidates_[k](relative)[component];
  return values;
}

// A periodic mode has at the image of any point what it has at that point, turned.
std::vector<FreeModes::Gram> FreeModes::restraints(std::span<const std::uint8_t> held) const {
  std::vector<Gram> grams(bodies_.size(), Gram{});
  for (std::size_t i = 0; i < dofs_.rows() * size_; ++i) {
    if (held[i] != 0) add_square(grams[body_of_[i / size_]], 1, at(i));
  }
  const int dimension = dofs_.mesh.dimension;
  for (const Junction& junction : joined_.junctions) {
    for (const Index node : junction.nodes.items) {
      const Point& place = dofs_.mesh.points[node];
      for (int d = 0; d < dimension; ++d) {
        Weights miss = at(junction.motion(place), body_of_[node], d);
        for (int e = 0; e < dimension; ++e) {
          Point axis{};
          axis[e] = 1;
          add_multiple(miss, -junction.motion.turned(axis)[d], at(place, body_of_[node], e));
        }
        add_square(grams[body_of_[node]], 1, miss);
      }
    }
  }
  add_over_ranks(dofs_.comm, grams);
  return grams;
}

void FreeModes::make_orthonormal() {
  volumes_ = mesh::node_volumes(dofs_.mesh);
  std::vector<Gram> masses(bodies_.size(), Gram{});
  for (std::size_t i = 0; i < dofs_.rows() * size_; ++i)
    add_square(masses[body_of_[i / size_]], volumes_[i / size_], at(i));
  add_over_ranks(dofs_.comm, masses);
  for (std::size_t body = 0; body < bodies_.size(); ++body) {
    std::vector<Weights>& modes = bodies_[body].modes;
    for (auto mode = modes.begin(); mode != modes.end(); ++mode) {
      for (const Weights& earlier : std::span(modes.begin(), mode))
        add_multiple(*mode, -form_of(masses[body], *mode, earlier), earlier);
      const double norm = std::sqrt(form_of(masses[body], *mode, *mode));
      for (double& weight : *mode) weight /= norm;
    }
  }
}

// Each mode in turn is pinned where it is largest, and taken out of the later ones there.
void FreeModes::pin(std::span<std::uint8_t> given) const {
  if (!has_any_) return;
  std::vector<Body> open = bodies_;
  const auto id_of = [&](std::size_t i) {
    return static_cast<GlobalIndex>(dofs_.mesh.vertex_ids[i / size_] * size_ + i % size_);
  };
  for (std::size_t k = 0; std::ranges::any_of(open, [&](const Body& body) { return k < body.modes.size(); });
       ++k) {
    const Array<double> sizes = tabulated(dofs_.rows() * size_, [&](std::size_t i) {
      const std::vector<Weights>& modes = open[body_of_[i / size_]].modes;
      return k < modes.size() && given[i] == 0 ? std::abs(product_of(modes[k], at(i))) : 0;
    });
    std::vector<double> largest(open.size(), 0.0);
    for (std::size_t i = 0; i < sizes.size(); ++i)
      largest[body_of_[i / size_]] = std::max(largest[body_of_[i / size_]], sizes[i]);
    dofs_.comm.reduce(largest, MPI_MAX);
    std::vector<GlobalIndex> lowest(open.size(), std::numeric_limits<GlobalIndex>::max());
    for (std::size_t i = 0; i < sizes.size(); ++i) {
      const Index body = body_of_[i / size_];
      if (sizes[i] > 0.9 * largest[body]) lowest[body] = std::min(lowest[body], id_of(i));
    }
    dofs_.comm.reduce(lowest, MPI_MIN);
    const auto is_pin = [&](std::size_t i) { return id_of(i) == lowest[body_of_[i / size_]]; };
    for (std::size_t i = 0; i < given.size(); ++i) given[i] |= is_pin(i) ? 1 : 0;
    for (std::size_t body = 0;
         const Weights& there : sums([&](std::size_t i) { return is_pin(i) ? 1.0 : 0.0; })) {
      std::vector<Weights>& modes = open[body++].modes;
      for (std::size_t later = k + 1; later < modes.size(); ++later)
        add_multiple(modes[later], -product_of(modes[later], there) / product_of(modes[k], there), modes[k]);
    }
  }
}

std::vector<FreeModes::Weights> FreeModes::sums(const std::function<double(std::size_t)>& weight) const {
  std::vector<Weights> totals(bodies_.size(), Weights{});
  for (std::size_t i = 0; i < dofs_.rows() * size_; ++i) {
    if (const double factor = weight(i); factor != 0)
      add_multiple(totals[body_of_[i / size_]], factor, at(i));
  }
  add_over_ranks(dofs_.comm, totals);
  return totals;
}

void FreeModes::subtract(const std::vector<Weights>& sums, const std::function<double(Index)>& factor,
                         std::span<double> vector) const {
  std::vector<Weights> parts(bodies_.size(), Weights{});
  for (std::size_t body = 0; body < bodies_.size(); ++body) {
    for (const Weights& mode : bodies_[body].modes)
      add_multiple(parts[body], product_of(mode, sums[body]), mode);
  }
  parallel_for(vector.size(), [&](std::size_t i) {
    vector[i] -= factor(static_cast<Index>(i / size_)) * product_of(parts[body_of_[i / size_]], at(i));
  });
}

void FreeModes::spread_mismatch(std::span<double> load) const {
  if (has_any_)
    subtract(sums([&](std::size_t i) { return load[i]; }), [&](Index node) { return volumes_[node]; }, load);
}

void FreeModes::centre(std::span<double> u) const {
  if (has_any_)
    subtract(
        sums([&](std::size_t i) { return volumes_[i / size_] * u[i]; }), [](Index /*node*/) { return 1.0; },
        u);
}

FreeModes::Imbalance FreeModes::imbalance(std::span<const double> load) const {
  const std::vector<Weights> works = sums([&](std::size_t i) { return load[i]; });
  std::vector<double> gross(bodies_.size(), 0.0);
  for (std::size_t i = 0; i < load.size(); ++i)
    gross[body_of_[i / size_]] +=
        std::ranges::any_of(at(i), [](double value) { return value != 0; }) ? std::abs(load[i]) : 0;
  dofs_.comm.reduce(gross, MPI_SUM);
  Imbalance worst;
  int modes = 0;
  for (Index body = 0; body < count_of(bodies_); ++body) {
    // The part of the works that lies in the modes, by plain lengths of their weights.
    std::vector<Weights> basis;
    Weights free{};
    for (Weights mode : bodies_[body].modes) {
      for (const Weights& earlier : basis)
        add_multiple(mode, -product_of(mode, earlier) / product_of(earlier, earlier), earlier);
      add_multiple(free, product_of(mode, works[body]) / product_of(mode, mode), basis.emplace_back(mode));
    }
    modes += count_of(basis);
    const double part = gross[body] > 0 ? std::sqrt(product_of(free, free)) / gross[body] : 0;
    if (!basis.empty() && part >= worst.part)
      worst = {part, body, bodies_[body].centre, bodies_[body].size, {free.begin(), free.end()}};
  }
  worst.modes = modes;
  return worst;
}

std::vector<Array<double>> FreeModes::candidates() const {
  std::vector<Array<double>> all;
  all.reserve(candidates_.size());
  for (const Candidate& candidate : candidates_) {
    Array<double>& vector = all.emplace_back(dofs_.rows() * size_);
    parallel_for(dofs_.rows(), [&](Index node) {
      const Body& body = bodies_[body_of_[node]];
      std::copy_n(candidate(1 / body.size * (dofs_.mesh.points[node] - body.centre)).begin(), size_,
                  &vector[node * size_]);
    });
  }
  return all;
}

}  // namespace weft::physics
