#include <cmath>
#include <map>

#include "physics/coupled/coupled_case.hpp"
#include "physics/vector/member.hpp"
#include "solve/algebra.hpp"
#include "support/cases.hpp"

namespace weft::cases {
namespace {

const std::string solid =
    "[equation]\ntype = 'elasticity'\nyoung = 3\npoisson_ratio = 0.3\nthermal_strain = "
    "'x*y'\n[region.right]\nyoung = '1 + x*y'\n[boundary.ymax]\npressure = 'x'\n"
    "[boundary.xmin]\ndisplacement = [0, 0, 0]\n";
const std::string liquid =
    "[equation]\ntype = 'navier-stokes'\ndensity = 30\nviscosity = '1 + x'\nbody_force = ['y', 0, "
    "0]\n[boundary.xmax]\ntype = 'outlet'\n[boundary.ymax]\ntype = 'symmetry'\n";

/// A case's one field, in a state that depends on the positions alone.
class Assembled {
 public:
  Assembled(const Comm& comm, const Study& study, const std::string& text,
            const assembly::ResourceRequest& request)
      : input_(casefile::parse_case(text, study.folder() / "case.toml", {}, casefile::MeshFrom::the_case)),
        resources_(comm, request),
        timings_(comm),
        coupled_({input_, resources_, timings_}),
        field(dynamic_cast<physics::VectorMember&>(*coupled_.members[0])) {
    field.set_state(wave(1));
  }

  Array<double> wave(double number) const {
    const std::size_t size = field.map().block_size;
    return tabulated(field.map().ghosted_size(), [&](std::size_t i) {
      return std::sin(number * dot(field.dofs().mesh.points[i / size], {1, 2, 3}) +
                      static_cast<double>(i % size));
    });
  }

  /// The blocks by the ids of their nodes, and the defect as a column -1.
  std::map<std::pair<GlobalIndex, GlobalIndex>, std::vector<double>> entries() {
    const solve::SparseMatrix& matrix = field.assemble_matrix();
    const Array<double> defect = field.defect();
    const std::size_t size = matrix.block_size();
    const Array<GlobalIndex>& ids = field.dofs().mesh.vertex_ids;
    std::map<std::pair<GlobalIndex, GlobalIndex>, std::vector<double>> all;
    for (Index row = 0; row < field.map().rows(); ++row) {
      all[{ids[row], -1}].assign(&defect[row * size], &defect[row * size] + size);
      matrix.pattern().for_each_entry(row, [&](Index column, std::size_t place) {
        all[{ids[row], ids[column]}].assign(matrix.block(place), matrix.block(place) + size * size);
      });
    }
    return all;
  }

 private:
  casefile::Case input_;
  assembly::Resources resources_;
  Timings timings_;
  physics::CoupledCase coupled_;

 public:
  physics::VectorMember& field;
};

std::vector<std::string> sample_cases(Study& study, const std::string& law) {
  return {study.use(mixed_mesh(2, 6), "a.msh") + "axisymmetric = true\n" + law + order_2,
          study.use(mixed_mesh(3, 4), "b.msh") + law, study.use(curved_mesh(3, 2), "c.msh") + law + order_2};
}

TEST(VectorAssembly, HasTheSameBitsOnAnyLayout) {
  Study study;
  for (const std::string& law : {solid, liquid}) {
    for (const std::string& text : sample_cases(study, law)) {
      const auto alone = Assembled(Comm(MPI_COMM_SELF), study, text, {.threads = 1}).entries();
      for (const auto& [place, block] : Assembled(world(), study, text, {.threads = 3}).entries())
        ASSERT_EQ(block, alone.at(place)) << text;
    }
  }
}

TEST(VectorAssembly, TheJacobianIsTheDerivativeOfTheResidual) {
  Study study;
  for (const std::string& law : {solid, liquid}) {
    for (const std::string& text : sample_cases(study, law)) {
      Assembled assembled(world(), study, text, {.threads = 2});
      physics::VectorMember& field = assembled.field;
      const Array<double> direction = assembled.wave(2.5);
      Array<double> miss = filled(field.map().owned_size(), 0.0);
      field.assemble_matrix().add_product(direction, 1, miss);
      const double size = solve::largest_of(world(), miss);
      for (const double step : {-1e-6, 1e-6}) {
        field.set_state(solve::combination(1, assembled.wave(1), step, direction));
        solve::add_scaled(miss, 0.5 / step, field.defect());
      }
      for (std::size_t i = 0; i < miss.size(); ++i) miss[i] = field.given()[i] != 0 ? 0 : miss[i];
      EXPECT_LT(solve::largest_of(world(), miss), 1e-7 * size) << text;
    }
  }
}

TEST(VectorAssembly, OpenClAgreesWithTheLanes) {
  Study study;
  for (const std::string& text : sample_cases(study, solid)) {
    const auto on_cpu = Assembled(world(), study, text, {.threads = 1}).entries();
    const auto alone =
        Assembled(Comm(MPI_COMM_SELF), study, text, {.threads = 1, .processors = Processors::opencl})
            .entries();
    for (const auto& [place, block] :
         Assembled(world(), study, text, {.threads = 1, .processors = Processors::opencl}).entries()) {
      ASSERT_EQ(block, alone.at(place)) << text;
      for (std::size_t k = 0; k < block.size(); ++k)
        ASSERT_NEAR(block[k], on_cpu.at(place)[k], 1e-11) << text;
    }
  }
}

}  // namespace
}  // namespace weft::cases
