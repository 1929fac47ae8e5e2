#include "physics/named_report.hpp"

#include <set>

#include "base/warnings.hpp"
#include "physics/patches.hpp"
#include "physics/scalar/terms.hpp"

namespace weft::physics {
namespace {

expression::Expression by_gradient(const expression::Expression& formula, int axis) {
  return formula.derivative(fem::gradient_of_u(axis).node().variable);
}

}  // namespace

NamedReport::NamedReport(const casefile::Report& report, const partition::DofMap& dofs,
                         const FormulaOf& formula_of)
    : report_(&report),
      dofs_(&dofs),
      labels_(report.over ? labels_to_report(dofs.mesh, *report.over, report.place) : std::vector<Index>()),
      on_facets_(!labels_.empty() && !dofs.mesh.is_cell_label(labels_[0])),
      formulas_{2, std::vector<std::vector<expression::Expression>>(dofs.mesh.labels.size())} {
  const mesh::Mesh& mesh = dofs.mesh;
  const auto refuse_absent = [&] {
    throw InputError(
        "{} uses a field that does not live {}. Name a region or a boundary where all its fields do.",
        report.formula.place,
        report.over ? fmt::format("on all of \"{}\"", *report.over) : "where the others do");
  };
  const auto is_named = [&](Index label) { return std::ranges::binary_search(labels_, label); };
  for (Index label = 0; label < count_of(mesh.labels); ++label) {
    if (!mesh.is_cell_label(label) || !(labels_.empty() || on_facets_ || is_named(label))) continue;
    if (const auto formula = formula_of ? formula_of(label) : report.formula.scalar()) {
      formulas_.of_label[label] = {*formula, 1.0};
      is_plain_ &= formula->node().arguments.empty();
    } else if (is_named(label)) {
      refuse_absent();
    }
  }
  sides_ = mesh::cell_sides(mesh, [&](const mesh::Block<Index>& block, Index facet) {
    return mesh.owns(block[facet]) && is_named(block.labels[facet]);
  });
  const auto count_facets = [&] {
    std::set<std::pair<Shape, Index>> facets;
    for (const mesh::CellSide& side : sides_) facets.emplace(side.shape, side.facet);
    return facets.size();
  };
  if (!formula_of) return;
  const std::size_t all = count_facets();
  std::erase_if(sides_,
                [&](const mesh::CellSide& side) { return formulas_.of_label[side.cell_label].empty(); });
  if (dofs.comm.any(count_facets() < all) ||
      std::ranges::all_of(formulas_.of_label, [](const auto& own) { return own.empty(); }))
    refuse_absent();
}

// An inner facet has the mean of its two cells.
std::array<double, 2> NamedReport::integrals(const fem::Snapshot& snapshot) const {
  std::array<double, 2> sums{};
  if (!on_facets_) {
    for (std::size_t i = 0; const double part : fem::integrate(dofs_->comm, snapshot, formulas_, accuracy()))
      sums[i++ % 2] += part;
    return sums;
  }
  fem::sample_sides(snapshot, sides_, formulas_, [&](const fem::SideSample& sample) {
    const auto shares_facet = [&](const mesh::CellSide* other) {
      return other->shape == sample.side.shape && other->facet == sample.side.facet;
    };
    const bool has_twin = (&sample.side != &sides_.front() && shares_facet(&sample.side - 1)) ||
                          (&sample.side != &sides_.back() && shares_facet(&sample.side + 1));
    const double area = length(sample.area) / (has_twin ? 2 : 1);
    sums = {sums[0] + area * sample.values[0], sums[1] + area};
  });
  dofs_->comm.reduce(sums, MPI_SUM);
  return sums;
}

expression::Interval NamedReport::extremes(const fem::Snapshot& snapshot) const {
  if (!on_facets_) return fem::extremes(dofs_->comm, snapshot, formulas_, !is_plain_);
  expression::Interval range;
  const auto take = [&](const fem::SideSample& sample) {
    range = range.with(fem::range_of_sample(sample.values[0]));
  };
  fem::sample_sides(snapshot, sides_, formulas_, take, fem::SidePoints::nodes);
  if (!is_plain_) fem::sample_sides(snapshot, sides_, formulas_, take);
  return {dofs_->comm.min(range.low), dofs_->comm.max(range.high)};
}

double NamedReport::value(const fem::Snapshot& snapshot) const {
  if (report_->kind == casefile::Report::Kind::min) return extremes(snapshot).low;
  if (report_->kind == casefile::Report::Kind::max) return extremes(snapshot).high;
  const auto [integral, measure] = integrals(snapshot);
  return report_->kind == casefile::Report::Kind::mean ? integral / measure : integral;
}

void NamedReport::warn_if_invalid(double value) const {
  if (!std::isfinite(value))
    warn("invalid_report", "{} is not a finite number everywhere. Bound the formula with min or max.",
         report_->formula.place);
}

expression::Expression NamedReport::density(const fem::Snapshot& snapshot) const {
  return report_->formula.scalar() /
         (report_->kind == casefile::Report::Kind::mean ? integrals(snapshot)[1] : 1.0);
}

assembly::LinearForm NamedReport::where_it_counts(const assembly::LinearTerms& terms) const {
  return [terms, this](Index label, Index cell_label) {
    const bool counts = on_facets_ ? std::ranges::binary_search(labels_, label) : label == cell_label;
    return counts && !formulas_.of_label[cell_label].empty() ? std::optional(terms) : std::nullopt;
  };
}

assembly::LinearForm NamedReport::derivative(const fem::Snapshot& snapshot) const {
  const expression::Expression formula = density(snapshot);
  assembly::LinearTerms terms;
  terms[assembly::term_f] = finite_part(formula.derivative(expression::Variable::u));
  for (int d = 0; d < dofs_->mesh.dimension; ++d)
    terms[assembly::term_flux + d] = finite_part(by_gradient(formula, d));
  return where_it_counts(terms);
}

std::optional<assembly::LinearForm> NamedReport::curvature(const fem::Snapshot& snapshot) const {
  const expression::Expression formula = density(snapshot);
  assembly::LinearTerms terms;
  for (int d = 0; d < dofs_->mesh.dimension; ++d) {
    for (int e = d; e < dofs_->mesh.dimension; ++e)
      terms[assembly::term_k + symmetric_place(d, e)] =
          finite_part(0.5 * by_gradient(by_gradient(formula, d), e));
  }
  if (std::ranges::all_of(terms, [](const expression::Expression& term) { return term.is(0); })) return {};
  return where_it_counts(terms);
}

}  // namespace weft::physics
