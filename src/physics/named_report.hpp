#pragma once

#include "assembly/enriched_operator.hpp"
#include "casefile/case.hpp"
#include "fem/sampling.hpp"

namespace weft::physics {

/// A `[report.NAME]` on a mesh. Both must outlive it, and every call is collective.
class NamedReport {
 public:
  /// For a label of cells, what the report's formula is there, or nothing if they do not count.
  using FormulaOf = std::function<std::optional<expression::Expression>(Index label)>;

  /// Refuses a group that the mesh does not have.
  NamedReport(const casefile::Report& report, const partition::DofMap& dofs,
              const FormulaOf& formula_of = {});

  const casefile::Report& report() const { return *report_; }
  bool is_extreme() const {
    return report_->kind == casefile::Report::Kind::min || report_->kind == casefile::Report::Kind::max;
  }
  double value(const fem::Snapshot& snapshot) const;
  void warn_if_invalid(double value) const;

  /// The derivative of a mean or an integral by u, as a load.
  assembly::LinearForm derivative(const fem::Snapshot& snapshot) const;
  /// Half of its second derivative by the gradient of u, as a diffusivity; nothing if that is 0.
  std::optional<assembly::LinearForm> curvature(const fem::Snapshot& snapshot) const;
  /// The rule by which cells are integrated.
  mesh::Accuracy accuracy() const { return is_plain_ ? mesh::Accuracy::assembly : mesh::Accuracy::fine; }

 private:
  /// The integrals of the formula and of 1.
  std::array<double, 2> integrals(const fem::Snapshot& snapshot) const;
  /// Of a mean or an integral, over a unit of measure.
  expression::Expression density(const fem::Snapshot& snapshot) const;
  assembly::LinearForm where_it_counts(const assembly::LinearTerms& terms) const;
  expression::Interval extremes(const fem::Snapshot& snapshot) const;

  const casefile::Report* report_;
  const partition::DofMap* dofs_;
  std::vector<Index> labels_;  ///< that it is over; none for all cells
  bool on_facets_;
  bool is_plain_ = true;    ///< whether its formula is one variable, field or number
  fem::Formulas formulas_;  ///< its own, and 1
  std::vector<mesh::CellSide> sides_;
};

}  // namespace weft::physics
