#include "physics/scalar/nonlocal_terms.hpp"

#include <cmath>
#include <map>

#include "base/error.hpp"
#include "base/sort.hpp"
#include "base/text.hpp"
#include "expression/evaluator.hpp"
#include "kernels/basis.hpp"
#include "physics/scalar/diagnosis.hpp"
#include "physics/scalar/range.hpp"
#include "solve/algebra.hpp"

namespace weft::physics {

NonlocalTerms::NonlocalTerms(const Problem& problem, const partition::DofMap& dofs)
    : problem_(problem),
      dofs_(dofs),
      carriers_(problem.terms.carried.size()),
      radiosities_(problem.enclosures.size()) {
  for (const Junction& junction : problem.junctions) {
    joints_.emplace_back(dofs, junction.pairs, junction.nodes, problem.terms.steady, junction.law,
                         problem.resources.simd);
    if (!carriers_.empty() && !junction.law.offset.is(0)) {
      throw InputError(
          "{} has a jump, which a flow cannot carry where the capacity depends on u. Keep one of them.",
          junction.patch->place);
    }
    for (std::size_t part = 0; part < carriers_.size(); ++part)
      carriers_[part].emplace_back(dofs, junction.pairs, junction.nodes, problem.terms.carried[part].form,
                                   assembly::JointLaw(), problem.resources.simd);
  }
  if (!problem.input.points.empty()) locate_points();
  if (NodalFlows::suit(problem) && std::ranges::any_of(problem.labels, [](const LabelSettings& label) {
        return label.settings.contains("inlet");
      }))
    inlets_.emplace(problem, dofs);
}

void NonlocalTerms::locate_points() {
  const mesh::Mesh& mesh = dofs_.mesh;
  const std::vector<casefile::PointSource>& sources = problem_.input.points;
  std::vector<Point> places(sources.size());
  std::ranges::transform(sources, places.begin(), [&](const casefile::PointSource& source) {
    return point_of(source.at, mesh, source.place, "the point");
  });
  const mesh::Probes probes(dofs_.comm, mesh, places);
  for (Index i = 0; i < count_of(sources); ++i) {
    // A carrier may have a well where this field does not live.
    if (!probes.is_lost(i) || sources[i].settings.contains("recharge")) continue;
    throw InputError("{} at {} is in no cell of {}, which reaches from {} to {}, less any holes.",
                     sources[i].place, position_text(places[i], mesh.dimension), mesh.name,
                     position_text(mesh.bounds.low, mesh.dimension),
                     position_text(mesh.bounds.high, mesh.dimension));
  }
  const Array<int> owners = partition::owners_of(dofs_);
  struct Term {
    GlobalIndex id;
    PointShare share;
  };
  Array<Term> terms;
  Array<int> ranks;
  for (const auto& [point, shape, cell, at] : probes.places()) {
    const NodeWeights weights = basis_at(shape, mesh.order(), at).value;
    for (int r = 0; const Index node : mesh.blocks[shape][cell]) {
      terms.push_back({mesh.vertex_ids[node], {point, -1, weights[r++]}});
      ranks.push_back(owners[node]);
    }
  }
  std::multimap<GlobalIndex, PointShare> by_id;
  for (const Term& term : Router(dofs_.comm, ranks).send(terms)) by_id.emplace(term.id, term.share);
  for (Index row = 0; row < mesh.owned; ++row) {
    for (auto [share, end] = by_id.equal_range(mesh.vertex_ids[row]); share != end; ++share)
      points_.push_back({share->second.point, row, share->second.weight});
  }
  std::ranges::stable_sort(points_, {}, &PointShare::point);
}

std::vector<double> NonlocalTerms::of_points(const char* key, double time) const {
  std::vector<double> values(problem_.input.points.size());
  std::ranges::transform(problem_.input.points, values.begin(), [&](const casefile::PointSource& source) {
    return source.settings.contains(key)
               ? source.settings.at(key).scalar().substituted(expression::Variable::t, time).node().constant
               : 0;
  });
  return values;
}

// Where the flow leaves, an inlet has no term.
template <class Visit>
void NonlocalTerms::for_each_missed_inflow(const assembly::State& state, Visit&& visit) const {
  if (!inlets_) return;
  std::map<Index, std::vector<NodalFlows::Share>> of_label;
  for (const NodalFlows::Share& share : inlets_->at(state.time, state.u)) {
    if (problem_.labels[share.label].settings.contains("inlet") && share.apparent != 0)
      of_label[share.label].push_back(share);
  }
  for (const auto& entry : of_label) {
    const Index label = entry.first;
    const std::vector<NodalFlows::Share>& shares = entry.second;
    const Array<Index> rows = tabulated(shares.size(), [&](std::size_t i) { return shares[i].node; });
    const Array<double> values =
        expression::evaluate(problem_.labels[label].settings.at("inlet").scalar(),
                             permuted(dofs_.mesh.points, rows), state.time, problem_.resources.simd);
    for (std::size_t i = 0; i < rows.size(); ++i)
      visit(label, rows[i], shares[i].inflow - shares[i].apparent, values[i]);
  }
}

void NonlocalTerms::add(const assembly::State& state, std::span<double> matrix, std::span<double> load) {
  for (assembly::JointAssembler& joint : joints_) joint.add(state, matrix, load);
  // A linear problem has no u in its state, and only fixed walls in its enclosures.
  for (std::size_t i = 0; i < radiosities_.size() && problem_.nonlinear(); ++i)
    problem_.enclosures[i].irradiate(state, radiosities_[i], load);
  const std::vector<double> power = of_points("power", state.time);
  const std::vector<double> reaction = of_points("reaction", state.time);
  for (const auto [point, row, weight] : points_) {
    load[row] += weight * (power[point] - reaction[point] * problem_.level);
    matrix[dofs_.pattern.place_of(row, row)] += weight * reaction[point];
  }
  for_each_missed_inflow(state, [&](Index /*label*/, Index row, double inflow, double value) {
    load[row] += inflow * (value - problem_.level);
    matrix[dofs_.pattern.place_of(row, row)] += inflow;
  });
}

void NonlocalTerms::check(double time) const {
  for (const casefile::PointSource& source : problem_.input.points)
    check_settings(source.settings, {}, 0, {}, time, dofs_.mesh.dimension);
  for (std::size_t i = 0; i < joints_.size(); ++i) {
    const std::optional<Point>& place = joints_[i].invalid();
    if (!place) continue;
    throw InputError("{} is negative or not a number at {}{}. Bound the formula with min or max.",
                     problem_.junctions[i].setting->place, position_text(*place, dofs_.mesh.dimension),
                     problem_.input.time ? fmt::format(" at t = {:g}", time) : "");
  }
}

void NonlocalTerms::add_carried(std::size_t part, const assembly::State& state, std::span<double> matrix,
                                std::span<double> load) {
  for (assembly::JointAssembler& joint : carriers_[part]) joint.add(state, matrix, load);
}

void NonlocalTerms::add_supplies(const assembly::State& state, const Solution& solution, Supplies& supplies) {
  std::vector<double> powers = of_points("power", state.time);
  // The dilution by a carrier's sources is no loss, and what its sinks take out is one.
  if (!distinct_settings(problem_, {"recharge"}).empty()) {
    const Array<double> rates =
        solve::combination(1, of_points("recharge", state.time), -1, of_points("reaction", state.time));
    double gained = 0;
    for (const auto [point, row, weight] : points_) gained += weight * rates[point] * solution.u.values[row];
    powers.push_back(dofs_.comm.sum(gained));
    fem::Formulas gains;
    for (const LabelSettings& label : problem_.labels) {
      std::vector<expression::Expression>& own = gains.of_label.emplace_back();
      if (label.settings.contains("recharge"))
        own = {label.settings.at("recharge").scalar() * expression::Variable::u};
    }
    solve::add_scaled(
        supplies.of_label, 1,
        fem::integrate(dofs_.comm, {dofs_.mesh, solution.u.values, state.time, problem_.resources.simd},
                       gains, mesh::Accuracy::assembly));
  }
  if (inlets_) {
    std::vector<double> missed(supplies.of_label.size(), 0.0);
    for_each_missed_inflow(state, [&](Index label, Index row, double inflow, double value) {
      missed[label] += inflow * (value - problem_.level - solution.departure[row]);
    });
    dofs_.comm.reduce(missed, MPI_SUM);
    solve::add_scaled(supplies.of_label, 1, missed);
  }
  for (const double power : powers) {
    supplies.of_points += power;
    supplies.gross += std::abs(power);
  }
  for (std::size_t i = 0; i < joints_.size(); ++i) {
    if (!problem_.junctions[i].law.offset.is(0))
      supplies.gross += 2 * std::abs(dofs_.comm.sum(joints_[i].totals(state, solution.departure).flow));
  }
  for (std::size_t i = 0; i < radiosities_.size(); ++i) {
    Enclosure::Gains gains =
        problem_.enclosures[i].irradiate({state.time, solution.u.values}, radiosities_[i], {});
    dofs_.comm.reduce(gains.added, MPI_SUM);
    solve::add_scaled(supplies.of_label, 1, gains.added);
    // Most of what is emitted comes back, and counts only as the noise that it brings.
    supplies.gross += gains.gross + 1e-6 * gains.emitted;
    for (std::size_t label = 0; label < gains.added.size(); ++label)
      supplies.gross += problem_.enclosures[i].members()[label] ? std::abs(supplies.of_label[label]) : 0;
  }
}

std::vector<assembly::JointAssembler::Totals> NonlocalTerms::joint_totals(const assembly::State& state,
                                                                          std::span<const double> departure) {
  std::vector<assembly::JointAssembler::Totals> all;
  for (assembly::JointAssembler& joint : joints_) {
    const auto [flow, jump, area] = joint.totals(state, departure);
    std::array sums{flow, jump, area};
    dofs_.comm.reduce(sums, MPI_SUM);
    all.push_back({sums[0], sums[1], sums[2]});
  }
  return all;
}

}  // namespace weft::physics
