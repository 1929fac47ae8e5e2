#include "physics/scalar/nodal_flows.hpp"

#include <map>

#include "assembly/enriched_operator.hpp"
#include "physics/scalar/range.hpp"

namespace weft::physics {

bool NodalFlows::suit(const Problem& problem) {
  return problem.is_carried && problem.terms.carried.empty() &&
         distinct_settings(problem, {"unsteady_carrier"}).empty();
}

NodalFlows::NodalFlows(const Problem& problem, const partition::DofMap& dofs)
    : dofs_(dofs), simd_(problem.resources.simd), flows_{3, {}} {
  const mesh::Mesh& mesh = dofs.mesh;
  for (const LabelSettings& label : problem.labels) {
    std::vector<expression::Expression>& flow = flows_.of_label.emplace_back();
    recharges_.push_back(label.settings.contains("recharge") ? label.settings.at("recharge").scalar() : 0.0);
    if (!label.settings.contains("velocity")) continue;
    flow.resize(3);
    for (int d = 0; d < mesh.dimension; ++d)
      flow[d] = label.settings.at("capacity").scalar() * label.settings.at("velocity").values[d];
  }
  const std::vector<mesh::CellSide> all =
      mesh::cell_sides(mesh, [](const mesh::Block<Index>& /*block*/, Index /*facet*/) { return true; });
  for (std::size_t i = 0; i < all.size(); ++i) {
    const auto is_twin = [&](std::size_t j) {
      return j < all.size() && all[j].shape == all[i].shape && all[j].facet == all[i].facet;
    };
    if (!is_twin(i - 1) && !is_twin(i + 1)) sides_.push_back(all[i]);
  }
}

// The nodes that a label has alone show whether it is open. At a node of several, each open one gets what the
// velocity carries through its facets, and they share the rest in that proportion, or by area if there is
// none. So a wall gets nothing.
const std::vector<NodalFlows::Share>& NodalFlows::at(double time, std::span<const double> u) const {
  const auto changes = [](const auto& flow) {
    return std::ranges::any_of(flow, &expression::Expression::changes);
  };
  if (shares_ && std::ranges::none_of(flows_.of_label, changes)) return *shares_;
  const auto form = [&](Index label, Index cell_label) -> std::optional<assembly::LinearTerms> {
    if (label != cell_label || flows_.of_label[label].empty()) return {};
    assembly::LinearTerms terms;
    terms[assembly::term_f] = recharges_[label].substituted(expression::Variable::t, time);
    for (int d = 0; d < 3; ++d)
      terms[assembly::term_flux + d] = flows_.of_label[label][d].substituted(expression::Variable::t, time);
    return terms;
  };
  const Array<double> outflows = assembly::EnrichedOperator(dofs_, form, u, {}, simd_).load();

  struct Patch {
    double area = 0, crossing = 0, inflow = 0, apparent = 0;
  };
  std::map<Index, std::map<Index, Patch>> patches;  // by node and label
  fem::sample_sides({dofs_.mesh, u, time, simd_}, sides_, flows_, [&](const fem::SideSample& sample) {
    const double inflow = -dot({sample.values[0], sample.values[1], sample.values[2]}, sample.area);
    for (int r = 0; const Index node : sample.side.cell_nodes(dofs_.mesh)) {
      const double value = sample.basis.value[r++];
      if (node >= dofs_.rows() || value == 0) continue;
      Patch& own = patches[node][sample.side.label];
      own = {own.area + std::abs(value) * length(sample.area), own.crossing + std::abs(value * inflow),
             own.inflow + value * inflow, own.apparent + value * std::max(inflow, 0.0)};
    }
  });
  std::vector<double> alone(2 * flows_.of_label.size(),
                            0.0);  // the flow of each label's own nodes, and what seems to cross there
  for (const auto& [node, of_label] : patches) {
    if (of_label.size() > 1) continue;
    alone[2 * of_label.begin()->first] += std::abs(outflows[node]);
    alone[2 * of_label.begin()->first + 1] += of_label.begin()->second.crossing;
  }
  dofs_.comm.reduce(alone, MPI_SUM);
  const auto openness = [&](Index label) {
    return alone[2 * label] >= 0.1 * alone[2 * label + 1] ? 1.0 : 0.0;
  };
  std::vector<Share>& shares = shares_.emplace();
  for (const auto& [node, of_label] : patches) {
    const bool is_closed =
        std::ranges::none_of(of_label | std::views::keys, [&](Index label) { return openness(label) == 1; });
    double rest = is_closed ? 0 : -outflows[node];
    double weights = 0;
    const auto weight_of = [&](Index label, const Patch& patch) {
      return openness(label) * (patch.crossing + 1e-100 * patch.area);
    };
    for (const auto& [label, patch] : of_label) {
      rest -= openness(label) * patch.inflow;
      weights += weight_of(label, patch);
    }
    for (const auto& [label, patch] : of_label)
      shares.push_back(
          {node, label,
           openness(label) * patch.inflow + (is_closed ? 0 : rest * weight_of(label, patch) / weights),
           patch.apparent});
  }
  return shares;
}

}  // namespace weft::physics
