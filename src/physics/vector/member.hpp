#pragma once

#include "assembly/system_assembler.hpp"
#include "physics/coupled/member.hpp"
#include "physics/scalar/problem.hpp"
#include "physics/vector/free_modes.hpp"
#include "physics/vector/held_components.hpp"
#include "solve/block_solver.hpp"

namespace weft::physics {

/// A field with several components at each node, whatever its law. Its state is [node][component]. A physics
/// gives it its coefficients and its conditions, and reads its results. Every call is collective.
class VectorMember : public Member {
 public:
  const JoinedMesh& joined() const final { return joined_; }
  const std::vector<LabelSettings>& labels() const final { return labels_; }
  const partition::IndexMap& map() const final { return map_; }
  const Array<std::uint8_t>& given() const final { return given_; }
  void check() override;
  solve::Convergence convergence() const final { return convergence_; }

  /// The Jacobian at its state, before any value is given.
  const solve::SparseMatrix& assemble_matrix();

 protected:
  /// A physics completes it by `define`.
  VectorMember(const casefile::Case& the_input, assembly::Law law, LoadedMesh mesh,
               const assembly::Resources& resources, Timings& timings, const Links& links);

  struct Definition {
    std::vector<std::optional<assembly::SystemCoefficients>> coefficients;  ///< see `SystemForm`
    std::vector<std::vector<LabelSettings>> held;                           ///< see `HeldComponents`
    std::vector<FreeModes::Candidate> modes;
    std::function<bool(Index label)> anchors{};  ///< see `FreeModes`
    int first_jump = 0;             ///< the component at which that of a periodic boundary starts
    double pressure_smoothing = 0;  ///< if the last component is a pressure; see solve/saddle_point.hpp
  };
  void define(Definition definition);

  int dimension() const { return dofs().mesh.dimension; }
  const HeldComponents& held() const { return *held_; }
  const FreeModes& modes() const { return *modes_; }
  /// A scalar setting or one component of a vector, or 0 if there is none. Refuses a vector that does not
  /// suit the mesh.
  expression::Expression entry_of(const casefile::Settings& settings, std::string_view key,
                                  std::optional<int> component = {}) const;

  /// In all owned rows, with the reactions in those that are held.
  Array<double> residual(const assembly::SystemForm& of, std::span<const double> u) const;
  /// Refuses the coefficient that has spoilt such a vector.
  void refuse_invalid(std::span<const double> vector) const;
  fem::CellValues derived(assembly::SystemAssembler::Where where) const;
  /// The size of the vector at each node.
  Array<double> magnitudes() const;
  /// Its components at some probes, for the columns of `named("x", '.')` and so on.
  Columns vector_columns(const mesh::Probes& probes, const std::string& lone_name) const;
  Array<double> component(int which) const;
  /// The vector on the output mesh, with three components.
  Array<double> vector_on(OutputMesh& output) const;
  /// The summary's fields from "unknowns" to "by_boundary", which are of the vector's size.
  nlohmann::ordered_json common_summary(int nonlinear_iterations, double nonlinear_change) const;

  Array<double> own_defect() override;
  void linearise_own() override;
  Array<double> own_correction(std::span<const double> defect, double reduction) override;
  Array<double> with_given(Array<double> state) const override;
  /// Frees the matrix and the solver.
  void drop_solver();

  const assembly::Resources& resources_;
  Timings& timings_;
  assembly::SystemForm form_;
  solve::Convergence convergence_;
  /// Where one is not 0, the vector stays a multiple of it. See `solve::Border`.
  std::vector<Array<double>> shapes_;

 private:
  void make_solver();

  LoadedMesh loaded_;
  JoinedMesh joined_;
  std::vector<LabelSettings> labels_;
  partition::IndexMap map_;
  std::unique_ptr<HeldComponents> held_;
  std::unique_ptr<FreeModes> modes_;
  Array<std::uint8_t> given_;
  double pressure_smoothing_ = 0;
  std::unique_ptr<assembly::SystemAssembler> assembler_;
  std::unique_ptr<solve::SparseMatrix> matrix_;
  std::unique_ptr<solve::BlockSolver> solver_;
};

}  // namespace weft::physics
