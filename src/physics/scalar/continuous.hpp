#pragma once

#include <optional>

#include "assembly/inlet_assembler.hpp"
#include "physics/scalar/continuous_storage.hpp"
#include "physics/scalar/discretisation.hpp"
#include "physics/scalar/nonlocal_terms.hpp"
#include "physics/scalar/resident_equations.hpp"

namespace weft::physics {

/// Continuous Lagrange elements of order 1 or 2. The assembler, the matrices and the solver are made when
/// they are first needed.
class ContinuousGalerkin final : public Discretisation {
 public:
  /// On the problem's domain, or on its nodes of order 2.
  ContinuousGalerkin(const Problem& the_problem, const partition::DofMap& the_dofs);

  const partition::DofMap& dofs() const override { return dofs_; }
  fem::Function zero() const override { return {"u", &dofs_, Array<double>(dofs_.ghosted_size(), 0.0)}; }
  fem::Function initial_state() override;
  fem::Function first_iterate() const override;
  Constants constants() const override;
  Array<double> plus(Array<double> u, double constant) const override;
  double total(std::span<const double> load) const override;
  const DirichletConditions* dirichlet() const override { return &dirichlet_; }

  void prepare() override { assembler(); }
  void assemble(const Iterate& at) override;

  std::span<double> load() override { return load_; }
  Array<double> defect(std::span<const double> departure) override;
  Array<double> trial_defect(const Iterate& at, std::span<const double> departure) override;
  Storage& storage() override { return storage_; }
  void update_jacobian(double shift) override;
  solve::SparseMatrix& jacobian() override;
  solve::LinearSolver& solver() override;
  void drop_solver() override {
    solver_.reset();
    jacobian_.reset();
    resident_.reset();
  }
  Array<double> limited(std::span<const double> u, Array<double> step) override;
  Balance keep_within(const expression::Interval& range, double time, Array<double>& u) override;
  std::unique_ptr<solve::SparseMatrix> assemble_apart(const Iterate& at, std::span<double> load) override;

  Array<double> nodal_values(const fem::Function& u) const override { return u.values; }
  mesh::Tallies tallies(const fem::Function& u) const override;
  std::vector<double> integrals(const fem::Function& u) const override;
  std::vector<double> values_at(const mesh::Probes& probes, const fem::Function& u) const override {
    return probes.read(u.values);
  }
  fem::ErrorSums errors(const fem::Function& u, const expression::Expression& exact,
                        double time) const override;
  Supplies supplies(const Solution& solution) const override;
  std::vector<assembly::JointAssembler::Totals> joint_totals(const Solution& solution) const override;

  // One form into the caller's arrays.

  assembly::State state(const Iterate& at) const;
  void assemble_form(const assembly::WeakForm& form, const Iterate& at, std::span<double> matrix,
                     std::span<double> load);

  /// Likewise A and the f of u itself, with all of the convection.
  void assemble_equations(const Iterate& at, std::span<double> matrix, std::span<double> load);

  /// The two halves of `assemble_form`. The second refuses the coefficient that has spoilt a row.
  void assemble_unchecked(const assembly::WeakForm& form, const Iterate& at, std::span<double> matrix,
                          std::span<double> load);
  void check_rows(const Iterate& at, std::span<const double> matrix, std::span<const double> load) const;

  /// Room for a matrix that is not needed beyond the next assembly.
  Values& spare_matrix();

  /// Some terms' heat at the owned nodes.
  NodalHeat nodal_heat(std::span<const NodalTerm> terms, double time);

  assembly::Assembler& assembler();

  /// Leaves the assembler's memory to others.
  void drop_assembler() {
    if (inlets_ == nullptr) assembler_.reset();
  }
  /// Of another system on the same dof map, with the same inlets.
  void swap_assemblers(ContinuousGalerkin& other) {
    std::swap(assembler_, other.assembler_);
    std::swap(inlets_, other.inlets_);
  }

 private:
  solve::SparseMatrix& host_jacobian();
  bool can_stay_on_device();
  void leave_device();
  void assemble_resident(const Iterate& at, bool trial, std::span<double> load);
  void assemble_on_host(const Iterate& at);
  void refuse_empty_rows();

  /// Adds the carried enthalpy, linearised about `at`, to equations for u less `level`. Returns what its
  /// sharp parts take out of each node.
  NodalHeat add_carried(const Iterate& at, double level, std::span<double> matrix, std::span<double> load);
  void add_nonlocal(const Iterate& at, std::span<double> matrix, std::span<double> load);
  void add_inlets(const Solution& solution, Supplies& supplies) const;

  const partition::DofMap& dofs_;
  assembly::WeakForm steady_form_;  ///< about the level
  DirichletConditions dirichlet_;
  Array<Point> flow_;
  mutable std::vector<mesh::Tally> measures_;  ///< by label, from the last `tallies`
  mutable std::optional<mesh::LabelWeights> weights_;
  mutable NonlocalTerms nonlocal_;
  std::unique_ptr<assembly::Assembler> assembler_;

  const assembly::InletAssembler* inlets_ = nullptr;  ///< that assembler, if there are any

  Values matrix_, load_;  ///< A and f
  Values spare_matrix_, carrier_;
  std::optional<NodalHeat> outflows_;  ///< of the sharp parts, in A
  ContinuousStorage storage_{*this};
  std::optional<double> shift_;                  ///< in the Jacobian, unless A or M has changed since
  std::unique_ptr<ResidentEquations> resident_;  ///< in place of the matrices above
  std::optional<solve::SparseMatrix> jacobian_;
  std::optional<solve::LinearSolver> solver_;
};

}  // namespace weft::physics
