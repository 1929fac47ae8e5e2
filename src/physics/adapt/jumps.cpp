#include "physics/adapt/jumps.hpp"

#include "base/warnings.hpp"
#include "expression/evaluator.hpp"

namespace weft::physics {
namespace {

using expression::Expression, expression::Operation;

/// The comparisons and floors of a setting that may jump.
std::vector<Expression> switches_of(const casefile::Setting& setting) {
  std::vector<Expression> switches;
  for (const Expression& formula : setting.values) {
    formula.for_each_part([&, jumps = formula.may_jump()](const Expression& part) {
      const Operation operation = part.node().operation;
      const bool has_gradient = std::ranges::any_of(
          std::array{0, 1, 2}, [&](int axis) { return part.uses(fem::gradient_of_u(axis).node().variable); });
      if (jumps && !has_gradient &&
          (operation == Operation::less || operation == Operation::less_equal ||
           operation == Operation::floor))
        switches.push_back(part);
      return jumps;
    });
  }
  return switches;
}

/// Whether a switch differs among the corners of this rank's elements with a label, each as the element has
/// it.
bool cuts_elements(const fem::Snapshot& snapshot, const Expression& formula, Index label) {
  const mesh::Mesh& mesh = snapshot.mesh;
  for (const mesh::Block<Index>& block : mesh.blocks) {
    Array<Point> points;
    Array<double> values;
    for (Index element = 0; element < block.size(); ++element) {
      if (block.labels[element] != label) continue;
      const std::span<const Index> corners = block[element].first(block.corners());
      const Point centre = mesh::mean_over(mesh.points, corners);
      for (const Index corner : corners) {
        points.push_back(mesh.points[corner] + 1e-4 * (centre - mesh.points[corner]));
        values.push_back(snapshot.u[corner]);
      }
    }
    const Array<double> states = expression::evaluate(formula, points, 0, snapshot.simd, values);
    for (std::size_t i = 0; i < states.size(); ++i) {
      if (states[i] != states[i - i % block.corners()]) return true;
    }
  }
  return false;
}

std::vector<const casefile::Setting*> formulas_of(const casefile::Case& input) {
  std::vector<const casefile::Setting*> all;
  for (const casefile::Settings* settings : input.all_settings()) {
    for (const auto& [key, setting] : *settings) all.push_back(&setting);
  }
  for (const casefile::Report& report : input.reports) all.push_back(&report.formula);
  return all;
}

}  // namespace

void warn_of_jumps_in_cells(const Linearisation& equations) {
  const Problem& problem = equations.system.problem;
  const fem::Snapshot snapshot = equations.snapshot();
  const auto check = [&](const casefile::Setting& setting, Index label) {
    const std::vector<Expression> switches = switches_of(setting);
    if (switches.empty() ||
        !problem.domain.comm.any(std::ranges::any_of(
            switches, [&](const Expression& one) { return cuts_elements(snapshot, one, label); })))
      return;
    warn("estimate_in_doubt",
         "{} jumps inside some cells, and the error that this makes is not estimated. Mesh the jump, or make "
         "it a ramp.",
         setting.place);
  };
  for (Index label = 0; label < count_of(problem.labels); ++label) {
    for (const auto& [key, setting] : problem.labels[label].settings) {
      if (key != "value") check(setting, label);
    }
  }
  for (const casefile::Report& report : problem.input.reports) {
    if (report.kind == casefile::Report::Kind::min || report.kind == casefile::Report::Kind::max ||
        !report.formula.scalar().may_jump())
      continue;
    const std::vector<Index> over =
        report.over ? labels_to_report(snapshot.mesh, *report.over, report.place) : std::vector<Index>();
    for (Index label = 0; label < count_of(problem.labels); ++label) {
      if (over.empty() ? snapshot.mesh.is_cell_label(label) : std::ranges::binary_search(over, label))
        check(report.formula, label);
    }
  }
}

void warn_of_moving_jumps(const casefile::Case& input, const casefile::Sensitivity& sensitivity) {
  const std::vector<const casefile::Setting*> own = formulas_of(input);
  const std::vector<const casefile::Setting*> varied =
      formulas_of(*sensitivity.varied.at(sensitivity.varied[0] ? 0 : 1));
  const auto numbers_of = [](const casefile::Setting* setting) {
    return expression::compile(switches_of(*setting), 0).constants;
  };
  for (std::size_t i = 0; i < std::min(own.size(), varied.size()); ++i) {
    if (numbers_of(own[i]) != numbers_of(varied[i]))
      warn("estimate_in_doubt",
           "{} moves a jump of {}, and its sensitivities leave that out. Make the jump a ramp.",
           sensitivity.parameter, own[i]->place);
  }
}

}  // namespace weft::physics
