#include "physics/scalar/nodal_flows.hpp"

#include <map>

#include "assembly/enriched_operator.hpp"

namespace weft::physics {

NodalFlows::NodalFlows(const Discretisation& system) : system_(system), flows_{3, {}} {
  const mesh::Mesh& mesh = system.dofs().mesh;
  for (const LabelSettings& label : system.problem.labels) {
    std::vector<expression::Expression>& flow = flows_.of_label.emplace_back();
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

// A node that several labels have goes to those that the flow plainly crosses.
const std::vector<NodalFlows::Share>& NodalFlows::at(const Solution& solution) const {
  const auto changes = [](const auto& flow) {
    return std::ranges::any_of(flow, &expression::Expression::changes);
  };
  if (shares_ && std::ranges::none_of(flows_.of_label, changes)) return *shares_;
  const partition::DofMap& dofs = system_.dofs();
  const Simd simd = system_.problem.resources.simd;
  const auto form = [&](Index label, Index cell_label) -> std::optional<assembly::LinearTerms> {
    if (label != cell_label || flows_.of_label[label].empty()) return {};
    assembly::LinearTerms terms;
    for (int d = 0; d < 3; ++d)
      terms[assembly::term_flux + d] =
          flows_.of_label[label][d].substituted(expression::Variable::t, solution.time);
    return terms;
  };
  const Array<double> outflows = assembly::EnrichedOperator(dofs, form, solution.u.values, {}, simd).load();

  std::map<Index, std::map<Index, double>> crossings;  // by node and label
  fem::sample_sides({dofs.mesh, solution.u.values, solution.time, simd}, sides_, flows_,
                    [&](const fem::SideSample& sample) {
                      const double crossing =
                          std::abs(dot({sample.values[0], sample.values[1], sample.values[2]}, sample.area));
                      for (int r = 0; const Index node : sample.side.cell_nodes(dofs.mesh)) {
                        const double weight = std::abs(sample.basis.value[r++]) * crossing;
                        if (node < dofs.rows() && weight > 0) crossings[node][sample.side.label] += weight;
                      }
                    });
  std::vector<Share>& shares = shares_.emplace();
  for (const auto& [node, of_label] : crossings) {
    const double most = std::ranges::max(of_label | std::views::values);
    const auto counted = [&](double weight) { return weight > 0.3 * most ? weight : 0; };
    double sum = 0;
    for (const auto& [label, weight] : of_label) sum += counted(weight);
    for (const auto& [label, weight] : of_label)
      shares.push_back({node, label, -outflows[node] * counted(weight) / sum});
  }
  return shares;
}

}  // namespace weft::physics
