#pragma once

#include "physics/vector/member.hpp"

namespace weft::physics {

/// The displacement of a linear elastic solid, by kernels/elasticity.h.
class ElasticMember final : public VectorMember {
 public:
  ElasticMember(const casefile::Case& the_input, LoadedMesh mesh, const assembly::Resources& resources,
                Timings& timings, const Links& links);

  std::vector<double> scales(std::span<const double> values) const override;
  void check() override;
  void judge() override;

  nlohmann::ordered_json summary(const mesh::Probes& probes) override;
  std::vector<io::Field> fields(OutputMesh& output) override;
  Columns columns(const mesh::Probes& probes) override;
  std::vector<int> seams() const override { return materials_; }

 private:
  struct Stresses {
    GlobalIndex version;
    double time;
    fem::CellValues of_cells, averaged;
  };

  bool is_plane_stress() const;
  double largest_poisson_ratio() const;
  assembly::SystemCoefficients material_of(const casefile::Settings& settings, bool plane_stress) const;
  void check_balance();
  const Stresses& stresses();
  void warn_of_large_deformation() const;
  void warn_of_rough_stress();
  nlohmann::ordered_json reactions();

  void take_first_state() override {}
  void solve_own(int max_iterations) override;
  bool has_live_given() const override { return has_live({"x", "y", "z"}); }
  void show(fem::SharedField& shared, int components) override;
  int first_derived() const override { return casefile::Symbol::von_mises; }

  std::vector<int> materials_;  ///< of each label
  bool has_matrix_ = false, has_noticed_motion_ = false;
  std::optional<Stresses> stresses_;
};

}  // namespace weft::physics
