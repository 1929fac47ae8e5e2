#include "mesh/tally.hpp"

#include <algorithm>
#include <numbers>
#include <numeric>
#include <ranges>
#include <set>

#include "mesh/cell.hpp"

namespace weft::mesh {
namespace {

void combine_ranks(const Comm& comm, std::vector<Tally>& tallies) {
  const auto combine = [&](double Tally::* member, MPI_Op operation) {
    std::vector<double> values(tallies.size());
    std::ranges::transform(tallies, values.begin(), member);
    comm.reduce(values, operation);
    for (std::size_t i = 0; i < values.size(); ++i) tallies[i].*member = values[i];
  };
  for (const auto member : {&Tally::elements, &Tally::measure, &Tally::integral}) combine(member, MPI_SUM);
  combine(&Tally::min, MPI_MIN);
  combine(&Tally::max, MPI_MAX);
}

template <class E>
[[gnu::flatten]] Tally tally_run(const Mesh& mesh, std::span<const double> field, Index first, Index last) {
  Tally run;
  for (Index index = first; index < last; ++index) {
    const Cell<E> element(mesh, index);
    if (!mesh.owns(element.vertices())) continue;
    const auto shares = element.shares();
    Tally one{.elements = 1};
#pragma GCC unroll 4
    for (int r = 0; r < E::nodes; ++r) {
      one.measure += shares[r];
      if (field.empty()) continue;
      const double value = field[element.vertices()[r]];
      one.integral += shares[r] * value;
      one.min = std::min(one.min, value);
      one.max = std::max(one.max, value);
    }
    run.add(one);
  }
  return run;
}

constexpr double regular_measure(Shape shape) {
  switch (shape) {
    case Shape::triangle:
    case Shape::prism: return std::numbers::sqrt3 / 4;
    case Shape::tetrahedron: return std::numbers::sqrt2 / 12;
    case Shape::pyramid: return std::numbers::sqrt2 / 6;
    default: return 1;
  }
}

template <class E>
double quality_of(const Cell<E>& cell) {
  constexpr Shape S = E::shape;
  double squares = 0;
  int edges = 0;
  for (int k = 0; k < info(S).side_count; ++k) {
    const Side& side = info(S).sides[k];
    for (int r = 0; r < corners_of(side.shape); ++r, ++edges) {
      const Point edge =
          cell.node(side.corners[r]) - cell.node(side.corners[(r + 1) % corners_of(side.shape)]);
      squares += dot(edge, edge);
    }
  }
  return std::min(1.0, cell.measure() / (regular_measure(S) * std::pow(squares / edges, cell.axes / 2.0)));
}

}  // namespace

void Tally::add(const Tally& other) {
  elements += other.elements;
  measure += other.measure;
  integral += other.integral;
  min = std::min(min, other.min);
  max = std::max(max, other.max);
}

Tallies tally(const Comm& comm, const Mesh& mesh, std::span<const double> field) {
  std::vector<std::vector<Tally>> of_thread(thread_count(), std::vector<Tally>(mesh.labels.size()));
  for (const Block<Index>& block : mesh.blocks) {
    for_each_run(block, [&]<class E>(int thread, E /*element*/, Index first, Index last) {
      of_thread[thread][block.labels[first]].add(tally_run<E>(mesh, field, first, last));
    });
  }
  return grouped_tallies(comm, mesh, of_thread);
}

Tallies grouped_tallies(const Comm& comm, const Mesh& mesh,
                        const std::vector<std::vector<Tally>>& of_thread) {
  Tallies result;
  result.labels.resize(mesh.labels.size());
  for (const std::vector<Tally>& tallies : of_thread) {
    for (std::size_t label = 0; label < tallies.size(); ++label) result.labels[label].add(tallies[label]);
  }
  combine_ranks(comm, result.labels);

  for (Index label = 0; label < count_of(mesh.labels); ++label) {
    const bool of_cells = mesh.is_cell_label(label);
    if (of_cells) result.cells.add(result.labels[label]);
    std::set<std::string> titles;  // Groups may share a name.
    for (const Index group : mesh.labels[label].groups) titles.insert(mesh.groups[group].title());
    for (const std::string& title : titles)
      (of_cells ? result.regions : result.boundaries)[title].add(result.labels[label]);
  }
  return result;
}

double reproducible_measure(const Comm& comm, const Mesh& mesh, std::span<const Index> labels) {
  std::vector<std::vector<double>> measures(thread_count());
  for (const Block<Index>& block : mesh.blocks) {
    for_each_element(mesh, block, [&](int thread, const auto& element) {
      if (!mesh.owns(element.vertices()) ||
          !std::ranges::binary_search(labels, block.labels[element.index()]))
        return;
      measures[thread].push_back(element.measure());
    });
  }
  auto all = measures | std::views::join;
  return reproducible_sum(comm, std::vector(all.begin(), all.end()));
}

Array<double> node_volumes(const Mesh& mesh) {
  Array<double> volumes(mesh.points.size(), 0.0);
  for (const Block<Index>& block : mesh.cells()) {
    with_element(block.shape, block.order, [&]<class E>(E /*element*/) {
      for (Index index = 0; index < block.size(); ++index) {
        const Cell<E> cell(mesh, index);
        const auto shares = cell.shares();
        for (int r = 0; r < E::nodes; ++r) volumes[cell.vertices()[r]] += shares[r];
      }
    });
  }
  volumes.resize(mesh.owned);
  return volumes;
}

LabelWeights::LabelWeights(const Mesh& mesh) : of_label_(mesh.labels.size()) {
  Array<Index> places =
      filled(mesh.points.size(), -1);  // among the weights of the label that last had the node
  for (const Block<Index>& block : mesh.cells()) {
    with_element(block.shape, block.order, [&]<class E>(E /*element*/) {
      for (Index index = 0; index < block.size(); ++index) {
        if (!mesh.owns(block[index])) continue;
        Array<Weight>& weights = of_label_[block.labels[index]];
        const auto shares = Cell<E>(mesh, index).shares();
        for (int r = 0; const Index node : block[index]) {
          Index& place = places[node];
          if (place < 0 || place >= count_of(weights) || weights[place].node != node) {
            place = count_of(weights);
            weights.push_back({node, 0});
          }
          weights[place].value += shares[r++];
        }
      }
    });
  }
}

std::vector<double> LabelWeights::integrals(const Comm& comm, std::span<const double> field) const {
  std::vector<double> sums(of_label_.size());
  std::ranges::transform(of_label_, sums.begin(), [&](const Array<Weight>& weights) {
    return std::transform_reduce(weights.begin(), weights.end(), 0.0, std::plus{},
                                 [&](const Weight& one) { return one.value * field[one.node]; });
  });
  comm.reduce(sums, MPI_SUM);
  return sums;
}

Quality cell_quality(const Comm& comm, const Mesh& mesh) {
  Quality quality{.worst = 2, .mean = 0, .worst_cell = {}};
  double cells = 0;
  for (const Block<Index>& block : mesh.cells()) {
    Array<double> each(block.size());
    for_each_element(mesh, block,
                     [&](int /*thread*/, const auto& cell) { each[cell.index()] = quality_of(cell); });
    for (Index cell = 0; cell < block.size(); ++cell) {
      if (!mesh.owns(block[cell])) continue;
      ++cells;
      quality.mean += each[cell];
      if (each[cell] < quality.worst) quality = {each[cell], quality.mean, describe(mesh, block.shape, cell)};
    }
  }
  const double worst = comm.min(quality.worst);
  if (comm.min(quality.worst == worst ? comm.rank() : comm.size()) != comm.rank()) quality.worst_cell.clear();
  const std::vector<char> text = comm.all_gather(quality.worst_cell);
  return {worst, comm.sum(quality.mean) / comm.sum(cells), {text.begin(), text.end()}};
}

}  // namespace weft::mesh
