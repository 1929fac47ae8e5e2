#include "physics/scalar/flows.hpp"

#include <algorithm>
#include <cmath>

#include "physics/scalar/contacts.hpp"
#include "solve/algebra.hpp"

namespace weft::physics {
namespace {

/// What is sampled where a flow crosses, after the three components of its velocity.
enum CarriedValue : std::uint8_t { carried_heat = 3, carried_capacity, carried_u, carried_values };

}  // namespace

Flows::Flows(const Discretisation& system) : system_(system), problem_(system.problem) {
  if (system.dirichlet() == nullptr) return;
  dirichlet_.emplace(system);
  if (problem_.input.equation.convection) find_crossings();
  if (NodalFlows::suit(problem_)) nodal_.emplace(problem_, system.dofs());
}

void Flows::find_crossings() {
  const mesh::Mesh& mesh = system_.dofs().mesh;
  flow_ = problem_.flow_on(system_.dofs());
  carried_ = {carried_values, std::vector<std::vector<expression::Expression>>(mesh.labels.size())};
  bool changes = false;
  for (Index label = 0; label < count_of(mesh.labels); ++label) {
    const casefile::Settings& settings = problem_.labels[label].settings;
    if (!settings.contains("velocity")) continue;
    std::vector<expression::Expression>& formulas = carried_.of_label[label] = settings.at("velocity").values;
    changes |= std::ranges::any_of(formulas, [](const expression::Expression& one) { return one.changes(); });
    formulas.resize(mesh.dimension);
    formulas.resize(3);
    formulas.insert(formulas.end(), {problem_.terms.enthalpies.at(problem_.terms.steady.of_label[label]),
                                     settings.at("capacity").scalar(), expression::Variable::u});
  }

  for (Index label = 0; label < count_of(mesh.labels); ++label) {
    for (const Index group : mesh.labels[label].groups) {
      if (!mesh.labels[label].outer) continue;
      std::vector<Index>& labels =
          crossings_.try_emplace(mesh.groups[group].title(), Crossing{{}, 1}).first->second.labels;
      if (labels.empty() || labels.back() != label) labels.push_back(label);
    }
  }
  for (const casefile::Contact& contact : problem_.input.contacts) {
    if (contact.only_measures)
      crossings_[contact.name] = {labels_called(mesh, mesh.dimension - 1, contact.name), -1};
  }
  std::vector<bool> wanted(mesh.labels.size(), false);
  for (const auto& [title, crossing] : crossings_) {
    for (const Index label : crossing.labels) wanted[label] = true;
  }
  crossed_sides_ = mesh::cell_sides(mesh, [&](const mesh::Block<Index>& block, Index facet) {
    return mesh.labels[block.labels[facet]].outer && wanted[block.labels[facet]] && mesh.owns(block[facet]);
  });
  for (const casefile::Contact& contact : problem_.input.contacts) {
    if (contact.only_measures)
      std::ranges::copy(sides_of(contact, system_.dofs())[0], std::back_inserter(crossed_sides_));
  }
  if (changes || !problem_.input.time) return;

  // Every step would otherwise visit all the walls.
  std::vector<bool> is_crossed(crossed_sides_.size(), false);
  sample_flow({system_.zero()}, [&](const fem::SideSample& sample, const Point& velocity) {
    if (std::abs(dot(velocity, sample.area)) > 1e-12 * length(velocity) * length(sample.area))
      is_crossed[&sample.side - crossed_sides_.data()] = true;
  });
  std::vector<mesh::CellSide> kept;
  for (std::size_t i = 0; i < is_crossed.size(); ++i) {
    if (is_crossed[i]) kept.push_back(crossed_sides_[i]);
  }
  crossed_sides_ = std::move(kept);
}

void Flows::sample_flow(const Solution& solution,
                        const std::function<void(const fem::SideSample&, const Point&)>& take) const {
  fem::sample_sides(
      {system_.dofs().mesh, solution.u.values, solution.time, problem_.resources.simd}, crossed_sides_,
      carried_,
      [&](const fem::SideSample& sample) {
        take(sample, {sample.values[0], sample.values[1], sample.values[2]});
      },
      fem::SidePoints::quadrature, flow_);
}

void Flows::add_advected(const Solution& solution, nlohmann::ordered_json& summary) const {
  // For each label: the heat that enters, the capacity that does, that times u, and the capacity that would
  // at right angles.
  enum Sum : std::uint8_t { heat, capacity, weighted_u, crosswise, kinds };
  std::vector<double> sums(kinds * problem_.labels.size(), 0.0);
  sample_flow(solution, [&](const fem::SideSample& sample, const Point& velocity) {
    const double inflow = -dot(velocity, sample.area);
    double* own = &sums[std::size_t{kinds} * sample.side.label];
    own[heat] += inflow * sample.values[carried_heat];
    own[capacity] += inflow * sample.values[carried_capacity];
    own[weighted_u] += inflow * sample.values[carried_capacity] * sample.values[carried_u];
    own[crosswise] += length(velocity) * length(sample.area) * sample.values[carried_capacity];
  });
  if (nodal_) {
    for (std::size_t i = 0; i < sums.size(); ++i) sums[i] = i % kinds == crosswise ? sums[i] : 0;
    for (const auto& [node, label, inflow, apparent] : nodal_->at(solution.time, solution.u.values)) {
      double* own = &sums[std::size_t{kinds} * label];
      own[capacity] += inflow;
      own[heat] = own[weighted_u] += inflow * solution.u.values[node];
    }
  }
  system_.dofs().comm.reduce(sums, MPI_SUM);

  summary["advected"] = summary["bulk"] = nlohmann::ordered_json::object();
  for (const auto& [title, crossing] : crossings_) {
    std::array<double, kinds> total{};
    for (const Index label : crossing.labels) {
      for (int k = 0; k < kinds; ++k) total[k] += sums[kinds * label + k];
    }
    summary["advected"][title] = crossing.sign * total[heat];
    summary["bulk"][title] =
        std::abs(total[capacity]) > 1e-3 * total[crosswise] ? total[weighted_u] / total[capacity] : NAN;
  }
}

nlohmann::ordered_json Flows::inflows(const Solution& solution) const {
  const mesh::Mesh& mesh = problem_.domain.mesh;
  const std::vector<casefile::Patch>& patches = problem_.input.boundaries;
  std::vector<double> of_label =
      solution.supplied.empty() ? system_.supplies(solution).of_label : solution.supplied;
  if (dirichlet_) solve::add_scaled(of_label, 1, dirichlet_->of(solution));
  std::vector<double> of_boundary(patches.size(), 0.0);
  std::map<std::string, bool> insulated;
  for (Index label = 0; label < count_of(of_label); ++label) {
    if (mesh.is_cell_label(label)) continue;
    const std::vector<int>& boundaries = problem_.labels[label].boundaries;
    for (const int boundary : boundaries) of_boundary[boundary] += of_label[label];
    for (const Index group : mesh.labels[label].groups) {
      insulated.try_emplace(mesh.groups[group].title(), true).first->second &=
          boundaries.empty() && mesh.labels[label].outer && mesh.labels[label].role != mesh::Role::joined;
    }
  }
  nlohmann::ordered_json result = nlohmann::ordered_json::object();
  for (std::size_t i = 0; i < of_boundary.size(); ++i) {
    if (!patches[i].settings.empty()) result[patches[i].name] = of_boundary[i];
  }
  for (const auto& [title, is_insulated] : insulated) {
    if (is_insulated) result.emplace(title, 0.0);
  }
  return result;
}

void Flows::add_absorbed(const Solution& solution, nlohmann::ordered_json& summary) const {
  for (std::size_t i = 0; i < problem_.enclosures.size(); ++i) {
    std::vector<int> fixed = problem_.input.enclosures[i].boundaries;
    std::erase_if(
        fixed, [&](int boundary) { return !problem_.input.boundaries[boundary].settings.contains("value"); });
    if (fixed.empty()) continue;
    std::vector<double> radiosities;
    std::vector<double> gains =
        problem_.enclosures[i].irradiate({solution.time, solution.u.values}, radiosities, {}).net;
    system_.dofs().comm.reduce(gains, MPI_SUM);
    for (const int boundary : fixed) {
      double sum = 0;
      for (std::size_t label = 0; label < gains.size(); ++label)
        sum += std::ranges::count(problem_.labels[label].boundaries, boundary) > 0 ? gains[label] : 0;
      summary["absorbed"][problem_.input.boundaries[boundary].name] = sum;
    }
  }
}

nlohmann::ordered_json Flows::of(const Solution& solution) const {
  const casefile::Case& input = problem_.input;
  nlohmann::ordered_json summary{{"inflow", inflows(solution)}};
  if (!carried_.of_label.empty()) add_advected(solution, summary);
  add_absorbed(solution, summary);
  const std::vector<assembly::JointAssembler::Totals> totals = system_.joint_totals(solution);
  auto next = totals.begin();
  for (const casefile::Contact& contact : input.contacts) {
    const auto [flow, jump, area] = *next++;
    if (!contact.only_measures)
      summary["contacts"][contact.name] = {{"flow", flow}, {"jump", jump / area}, {"area", area}};
    if (std::ranges::any_of(input.boundaries, [&](const casefile::Patch& one) {
          return one.name == contact.name && one.settings.empty();
        }))
      summary["through"][contact.name] = flow;
  }
  for (const casefile::Periodic& periodic : input.periodics) {
    summary["inflow"][periodic.from] = -next->flow;
    summary["inflow"][periodic.to] = (next++)->flow;
  }
  return summary;
}

}  // namespace weft::physics
