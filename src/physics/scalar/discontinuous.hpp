#pragma once

#include <optional>

#include "dg/assembler.hpp"
#include "dg/two_level.hpp"
#include "physics/scalar/continuous.hpp"
#include "physics/scalar/discontinuous_storage.hpp"

namespace weft::physics {

/// Discontinuous Galerkin. Linear elements on the same mesh make the coarse level of its solver. M couples no
/// two cells, so it is added to A where that lies.
class DiscontinuousGalerkin final : public Discretisation {
 public:
  explicit DiscontinuousGalerkin(const Problem& the_problem);

  const partition::DofMap& dofs() const override { return space_.dofs; }
  fem::Function zero() const override;
  fem::Function initial_state() override;
  fem::Function first_iterate() const override;
  Constants constants() const override;
  Array<double> plus(Array<double> u, double constant) const override;
  double total(std::span<const double> load) const override;
  const DirichletConditions* dirichlet() const override { return nullptr; }

  void assemble(const Iterate& at) override;

  std::span<double> load() override { return load_; }
  Array<double> defect(std::span<const double> departure) override;
  Array<double> trial_defect(const Iterate& at, std::span<const double> departure) override;
  Storage& storage() override { return storage_; }
  void update_jacobian(double shift) override;
  dg::DgMatrix& jacobian() override;
  solve::LinearSolver& solver() override;
  void drop_solver() override {
    solver_.reset();
    two_level_.reset();
    jacobian_.reset();
  }
  std::unique_ptr<solve::SparseMatrix> assemble_apart(const Iterate& at, std::span<double> load) override;
  Array<double> limited(std::span<const double> u, Array<double> step) override;
  Balance keep_within(const expression::Interval& range, double time, Array<double>& u) override;
  Discretisation& for_dry_run() override;
  double memory_mb(double estimate) const override;

  Array<double> nodal_values(const fem::Function& u) const override;
  mesh::Tallies tallies(const fem::Function& u) const override;
  std::vector<double> values_at(const mesh::Probes& probes, const fem::Function& u) const override;
  fem::ErrorSums errors(const fem::Function& u, const expression::Expression& exact,
                        double time) const override;
  Supplies supplies(const Solution& solution) const override;

  /// A and f, whether or not they have changed. Without a matrix, only the load.
  void assemble_into(const Iterate& at, dg::DgMatrix* matrix, std::span<double> load);

  /// Throws an error that names the setting that has spoilt a cell's equations.
  [[noreturn]] void blame_cell(const Iterate& iterate, Index cell) const;

  const dg::DgSpace& space() const { return space_; }
  const assembly::WeakForm& steady_form() const { return steady_; }

 private:
  /// Adds the carried enthalpy, linearised about `at`, to equations for u less `level`. Returns what its
  /// sharp parts take out of each cell.
  NodalHeat add_carried(const Iterate& at, double level, dg::DgMatrix& matrix, std::span<double> load);
  Array<double> defect_of(const dg::DgMatrix& matrix, std::span<const double> load,
                          std::span<const double> departure) const;

  dg::DgState state(const Iterate& at) const { return {at.time, at.medium(), flow_}; }

  /// The sharp parts' terms in the equations of the cells' means.
  NodalHeat sharp_terms(double shift) const;

  /// The continuous method's A + shift M.
  void assemble_linear(double shift, std::span<double> matrix);

  dg::DgSpace space_;
  ContinuousGalerkin linear_;
  assembly::WeakForm steady_;  ///< about the level

  std::vector<NodalTerm> carried_;  ///< with the given values
  solve::UnitFunction unit_;
  Array<dg::NodeFrame> flow_;
  dg::DgAssembler assembler_;

  Array<double> load_;
  DiscontinuousStorage storage_;
  NodalHeat outflows_;  ///< of the sharp parts, in A

  bool assembled_ = false;
  std::optional<double> shift_;          ///< of M in the Jacobian, unless A has been assembled since
  double largest_shift_ = 0;             ///< since then
  double time_ = 0;                      ///< of that assembly
  Array<double> vertex_values_, means_;  ///< likewise, of u

  std::optional<dg::DgMatrix> jacobian_, trial_, carrier_;
  std::optional<dg::TwoLevel> two_level_;
  std::optional<solve::LinearSolver> solver_;
};

}  // namespace weft::physics
