// The refinement of Gilbert, Madduri, Boman and Rajamanickam's Jet (2023), in which all nodes move at once,
// so that each rank can work on its own and exchange only its ghosts.
#include "partition/cut_refinement.hpp"

#include <cmath>
#include <numeric>

#include "partition/metis.hpp"

namespace weft::partition {
namespace {

constexpr int smoothing_rounds = 14;
constexpr int most_balancing_rounds = 16;
constexpr double first_loss_ratio = 0.6;  ///< It falls to 0 over the rounds.

/// A part that is over its size by more than this gives nodes away.
constexpr double tolerance = 0.01;

/// It gives those first that are tied most to a neighbour, against their own part.
constexpr std::array least_ties{1.0, 0.8, 0.6, 0.4, 0.0};

class Refiner {
 public:
  Refiner(const ClusterGraph& graph, std::span<const double> sizes, Array<int>& parts,
          std::span<const double> loads)
      : graph_(graph),
        parts_(parts),
        targets_(sizes.size()),
        loads_(sizes.size(), 0.0),
        changes_(sizes.size(), 0.0),
        ties_(sizes.size(), 0),
        near_cut_(graph.owned(), 1),
        moved_in_(graph.owned(), -2),
        offers_(parts.size()) {
    for (Index node = 0; node < graph.owned(); ++node)
      changes_[parts[node]] += static_cast<double>(graph.weights[node]);
    publish();
    const auto sum = [](const auto& values) { return std::accumulate(values.begin(), values.end(), 0.0); };
    const double total = sum(loads_);
    std::ranges::transform(sizes, targets_.begin(),
                           [unit = total / sum(sizes)](double size) { return size * unit; });
    if (loads.empty()) return;
    std::ranges::transform(loads, loads_.begin(),
                           [unit = total / sum(loads)](double load) { return load * unit; });
  }

  double imbalance() const {
    double most = 0;
    for (int part = 0; part < count_of(loads_); ++part) most = std::max(most, fullness(part) - 1);
    return most;
  }

  /// Each node offers to join the part that it is tied to most, even at a loss of up to `loss_ratio` times
  /// its own ties. It goes if that is no loss once its neighbours with better offers have gone.
  void smooth(double loss_ratio) {
    ++round_;
    std::ranges::fill(offers_, Offer{});
    for_each_near_cut([&](Index node) {
      const int from = parts_[node];
      const auto [to, tie, own] =
          best_move(node, [&](int part) { return fullness(part) < 1 + 2 * tolerance; });
      const bool rests = moved_in_[node] == round_ - 1 || fullness(from) < 1 - 4 * tolerance;
      if (to >= 0 && !rests && static_cast<double>(own - tie) <= loss_ratio * static_cast<double>(own))
        offers_[node] = {to, tie - own};
    });
    graph_.halo.update(offers_);

    std::vector<Index> going;
    for_each_near_cut([&](Index node) {
      if (offers_[node].to >= 0 && gain_after_better_offers(node) >= 0) going.push_back(node);
    });
    for (const Index node : going) move(node, offers_[node].to);
    publish();
  }

  /// Each part that is too full draws lots among its cheapest nodes, and gives this `share` of its excess to
  /// emptier neighbours.
  void balance(double share) {
    struct Candidate {
      Index node;
      int to;
      std::size_t grade;
    };
    std::vector<Candidate> candidates;
    std::vector<double> on_offer(loads_.size() * least_ties.size(), 0.0);  // [part][grade]
    for_each_near_cut([&](Index node) {
      const int from = parts_[node];
      if (fullness(from) <= 1 + tolerance) return;
      const auto weight = static_cast<double>(graph_.weights[node]);
      const Move best = best_move(node, [&](int part) {
        return fullness(part, weight) < fullness(from, -weight / 2) - tolerance / 2;
      });
      if (best.to < 0) return;
      const auto grade = static_cast<std::size_t>(std::ranges::count_if(least_ties, [&](double least) {
        return static_cast<double>(best.tie) < least * static_cast<double>(best.own);
      }));
      candidates.push_back({node, best.to, grade});
      on_offer[from * least_ties.size() + grade] += weight;
    });
    graph_.comm.reduce(on_offer, MPI_SUM);

    ++draw_;
    for (const auto [node, to, grade] : candidates) {
      const int from = parts_[node];
      const double* offered = &on_offer[from * least_ties.size()];
      const double wanted = share * (loads_[from] - (1 + tolerance / 2) * targets_[from]) -
                            std::accumulate(offered, offered + grade, 0.0);
      if (hashed_random(graph_.ids[node], draw_) * offered[grade] < wanted) move(node, to);
    }
    publish();
  }

 private:
  struct Offer {
    int to = -1;
    GlobalIndex gain = 0;
  };

  struct Move {
    int to;
    GlobalIndex tie, own;  ///< the weight of the node's edges to that part, and to its own
  };

  double fullness(int part, double more = 0) const { return (loads_[part] + more) / targets_[part]; }

  template <class Visit>
  void for_each_near_cut(Visit&& visit) {
    for (Index node = 0; node < graph_.owned(); ++node) {
      if (near_cut_[node] != 0) visit(node);
    }
  }

  template <class Accepts>
  Move best_move(Index node, Accepts&& accepts) {
    const int from = parts_[node];
    bool is_inside = true;
    for (const auto [other, weight] : graph_.edges[node]) {
      ties_[parts_[other]] += weight;
      is_inside &= parts_[other] == from && other < graph_.owned();
    }
    near_cut_[node] = is_inside ? 0 : 1;
    Move best{-1, 0, std::exchange(ties_[from], 0)};
    for (const ClusterGraph::Edge& edge :
         is_inside ? std::span<const ClusterGraph::Edge>() : graph_.edges[node]) {
      const int part = parts_[edge.to];
      const GlobalIndex tie = std::exchange(ties_[part], 0);
      if (tie > 0 && std::pair(tie, part) > std::pair(best.tie, best.to) && accepts(part))
        best = {part, tie, best.own};
    }
    return best;
  }

  GlobalIndex gain_after_better_offers(Index node) const {
    const auto rank_of = [&](Index one) { return std::pair(offers_[one].gain, graph_.ids[one]); };
    GlobalIndex gain = 0;
    for (const auto [other, weight] : graph_.edges[node]) {
      const int part =
          offers_[other].to >= 0 && rank_of(other) > rank_of(node) ? offers_[other].to : parts_[other];
      gain += (part == offers_[node].to ? weight : 0) - (part == parts_[node] ? weight : 0);
    }
    return gain;
  }

  void move(Index node, int to) {
    changes_[std::exchange(parts_[node], to)] -= static_cast<double>(graph_.weights[node]);
    changes_[to] += static_cast<double>(graph_.weights[node]);
    moved_in_[node] = round_;
    for (const ClusterGraph::Edge& edge : graph_.edges[node]) {
      if (edge.to < graph_.owned()) near_cut_[edge.to] = 1;
    }
  }

  void publish() {
    Exchange ghosts = graph_.halo.start(parts_);
    graph_.comm.reduce(changes_, MPI_SUM);
    ghosts.wait();
    for (std::size_t part = 0; part < loads_.size(); ++part) loads_[part] += std::exchange(changes_[part], 0);
  }

  const ClusterGraph& graph_;
  Array<int>& parts_;
  std::vector<double> targets_, loads_, changes_;
  std::vector<GlobalIndex> ties_;  ///< of the node at hand to each part
  Array<std::uint8_t> near_cut_;
  Array<int> moved_in_;  ///< the last round in which each node moved
  Array<Offer> offers_;
  int round_ = 0, draw_ = 0;
};

}  // namespace

void refine_cuts(const ClusterGraph& graph, std::span<const double> sizes, Array<int>& parts,
                 std::span<const double> loads) {
  if (sizes.size() == 1 || !is_fine_enough(graph.total, sizes)) return;
  Refiner refiner(graph, sizes, parts, loads);
  for (int round = 0; round < smoothing_rounds; ++round) {
    if (refiner.imbalance() > tolerance) refiner.balance(1);
    refiner.smooth(first_loss_ratio * (smoothing_rounds - 1 - round) / smoothing_rounds);
  }
}

// Several parts may give to the same neighbour at once, so each gives only half, and a round may still do
// harm.
bool even_out(const ClusterGraph& graph, std::span<const double> sizes, Array<int>& parts,
              std::span<const double> loads) {
  Array<int> trial = parts;
  Refiner refiner(graph, sizes, trial, loads);
  const double first = refiner.imbalance();
  double least = first;
  for (int round = 0; round < most_balancing_rounds && least > 1.5 * tolerance; ++round) {
    refiner.balance(0.5);
    if (refiner.imbalance() > least) continue;
    least = refiner.imbalance();
    parts = trial;
  }
  return least < first;
}

}  // namespace weft::partition
