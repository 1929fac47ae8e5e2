#include <cmath>
#include <complex>
#include <numbers>

#include "flow/residual.hpp"
#include "mesh/box.hpp"
#include "support/cases.hpp"

// Euler flow on every shape of cell, on thin layers, and round walls with fluid on both sides.
namespace weft::cases {
namespace {

using Complex = std::complex<double>;

constexpr double attack = 4 * std::numbers::pi / 180;
const std::string wing_in_stream =
    "[boundary.wing]\ntype = 'wall'\n[boundary.far]\ntype = 'farfield'\n[boundary.'*']\ntype = 'symmetry'\n"
    "[equation]\ntype = 'euler'\nangle_of_attack = 4\nlift_axis = 'y'\n";
const std::string quarter_chord = "moment_centre = [0.25, 0, 0]\n";

/// Kármán and Trefftz's airfoil with a trailing edge of 15 degrees, scaled to reach from x = 0 to 1.
struct KarmanTrefftz {
  static constexpr double power = 2 - 15.0 / 180;
  static constexpr Complex centre{-0.08, 0.04};
  static constexpr double chord = 3.859677;  ///< before scaling

  /// `out` is the logarithm of the radius round the circle, and `angle` starts at the trailing edge.
  static Point at(double angle, double out) {
    const Complex z = centre + (1.0 - centre) * std::exp(Complex(out, angle));
    const Complex ratio = angle == 0 && out == 0 ? 0 : std::pow((z - 1.0) / (z + 1.0), power);
    const Complex w = 1.0 + (power * (1.0 + ratio) / (1.0 - ratio) - power) / chord;
    return {w.real(), w.imag(), 0};
  }

  static double lift() {
    return 8 * std::numbers::pi * std::abs(1.0 - centre) * std::sin(attack - std::arg(1.0 - centre)) / chord;
  }

  /// About the quarter chord, by Blasius's theorem.
  static double moment() {
    const Complex arm = (power - 0.75 * chord - centre) * std::polar(1.0, -attack);
    const double couple = 4 * std::numbers::pi * (power * power - 1) / 3 * std::sin(2 * attack);
    return lift() * arm.real() / chord + couple / (chord * chord);
  }
};

void add_quadrilateral(SampleMesh& mesh, std::array<int, 4> v, bool is_split) {
  if (!is_split) return mesh.elements.push_back({3, {v[0], v[1], v[2], v[3]}, {"air"}});
  mesh.elements.push_back({2, {v[0], v[1], v[2]}, {"air"}});
  mesh.elements.push_back({2, {v[0], v[2], v[3]}, {"air"}});
}

/// An O-grid whose first ring is divided into layers, the first of which is `first` chords thick.
SampleMesh layered_airfoil(bool of_triangles, double first = 1.5e-5) {
  constexpr int around = 64;
  constexpr int layers = 12;
  constexpr int rings = 26;
  SampleMesh mesh{2, {}, {}};
  for (int j = 0; j <= layers + rings; ++j) {
    for (int i = 0; i < around; ++i) {
      const auto on_ring = [&](int ring) {
        return KarmanTrefftz::at(2 * std::numbers::pi * i / around, 0.06 * ring + 0.0055 * ring * ring);
      };
      const Point rise = on_ring(1) - on_ring(0);
      const double part = j == 0 ? 0 : std::pow(first / length(rise), 1 - (j - 1.0) / layers);
      mesh.points.push_back(j > layers ? on_ring(j - layers) : on_ring(0) + part * rise);
    }
  }
  const auto vertex = [&](int i, int j) { return j * around + i % around; };
  for (int i = 0; i < around; ++i) {
    mesh.elements.push_back({1, {vertex(i, 0), vertex(i + 1, 0)}, {"wing"}});
    mesh.elements.push_back({1, {vertex(i, layers + rings), vertex(i + 1, layers + rings)}, {"far"}});
    const auto [a, b] = 2 * i < around ? std::pair(i, i + 1) : std::pair(i + 1, i);
    for (int j = 0; j < layers + rings; ++j)
      add_quadrilateral(mesh, {vertex(a, j), vertex(a, j + 1), vertex(b, j + 1), vertex(b, j)}, of_triangles);
  }
  return mesh;
}

/// A grid in which the inner line from x = 0 to 1 is "wing", with `along` cells that shrink towards its ends.
SampleMesh flat_plate(bool of_triangles, int along = 24) {
  constexpr int outside = 20;
  const auto away = [](int k) { return 0.015 * (std::pow(1.45, k) - 1); };
  const int width = along + 2 * outside;
  SampleMesh mesh{2, {}, {}};
  for (int j = -outside; j <= outside; ++j) {
    for (int i = -outside; i <= along + outside; ++i) {
      const double x = i < 0       ? -away(-i)
                       : i > along ? 1 + away(i - along)
                                   : 0.5 - 0.5 * std::cos(std::numbers::pi * i / along);
      mesh.points.push_back({x, j < 0 ? -away(-j) : away(j), 0});
    }
  }
  const auto vertex = [&](int i, int j) { return j * (width + 1) + i; };
  for (int i = 0; i < width; ++i) {
    for (const int j : {0, 2 * outside})
      mesh.elements.push_back({1, {vertex(i, j), vertex(i + 1, j)}, {"far"}});
    if (i >= outside && i < outside + along)
      mesh.elements.push_back({1, {vertex(i, outside), vertex(i + 1, outside)}, {"wing"}});
  }
  for (int j = 0; j < 2 * outside; ++j) {
    for (const int i : {0, width}) mesh.elements.push_back({1, {vertex(i, j), vertex(i, j + 1)}, {"far"}});
    for (int i = 0; i < width; ++i)
      add_quadrilateral(mesh, {vertex(i, j), vertex(i + 1, j), vertex(i + 1, j + 1), vertex(i, j + 1)},
                        of_triangles);
  }
  return mesh;
}

/// One cell thick, in prisms and hexahedra.
SampleMesh extruded(SampleMesh mesh, double span) {
  const int count = count_of(mesh.points);
  mesh.dimension = 3;
  for (int i = 0; i < count; ++i) mesh.points.push_back(mesh.points[i] + Point{0, 0, span});
  for (SampleElement& element : mesh.elements) {
    std::vector<int> top = element.vertices;
    if (element.type == 1) std::ranges::reverse(top);
    for (const int vertex : top) element.vertices.push_back(vertex + count);
    element.type = std::array{3, 6, 5}[element.type - 1];
  }
  return mesh;
}

void record_forces(const std::string& name, const Summary& summary) {
  testing::Test::RecordProperty(
      name, fmt::format("{:.4f} {:.4f} {:.4f} in {} steps", summary["forces/lift"], summary["forces/drag"],
                        summary["forces/moment"], summary["solver/iterations"]));
}

TEST(EulerMeshes, EveryShapeKeepsTheFreeStream) {
  Study study;
  for (const SampleMesh& mesh : {mixed_mesh(2, 4), mixed_mesh(3, 4), pyramid_mesh(2)}) {
    const Summary summary =
        study.run(study.use(mesh) +
                  "[boundary.floor]\nwhere = 'y < 1e-9'\ntype = 'wall'\n[boundary.'*']\ntype = 'farfield'\n"
                  "[equation]\ntype = 'euler'\n" +
                  (mesh.dimension == 3 ? "angle_of_attack = 20" : ""));
    EXPECT_EQ(summary["solver/iterations"], 0);
    EXPECT_EQ(summary.warnings(), Codes{});
  }
}

TEST(EulerMeshes, StabilisedResidualIsTheSameOnAnyLayout) {
  const auto outflow_by_id = [](const Comm& comm, const ResourceRequest& request) {
    const Resources resources(comm, request);
    MeshSlice slice = make_box(comm, {Shape::hexahedron, {6, 6, 6}});
    for (Point& p : slice.points) p = {p[0] + 0.05 * std::sin(7 * p[1]), p[1], 0.01 * p[2] * (1 + p[0])};
    const Domain domain = distribute(comm, std::move(slice));
    const Dual dual(domain, std::vector(domain.mesh.labels.size(), FlowBoundary::wall),
                    GradientWeights::inverse_distance, FlowScheme::stabilised);
    // A row for each vertex, and two entries for each edge.
    EXPECT_EQ(comm.sum(static_cast<double>(dual.pattern().size())), 7 * 7 * 7 + 2 * 3 * 6 * 7 * 7);
    FlowResidual residual(dual, {15, {1, 1, 0, 0}}, resources);
    for (Index row = 0; row < domain.mesh.owned; ++row) {
      const auto [x, y, z] = domain.mesh.points[row];
      residual.state()[row] = {std::sin(5 * x), std::cos(4 * y + 90 * z), x * y, 30 * z};
    }
    const std::span<const Unknowns> outflow = residual.evaluate();
    std::vector<double> all(4 * domain.total_rows, 0.0);
    for (Index row = 0; row < domain.mesh.owned; ++row)
      std::ranges::copy(outflow[row], all.begin() + 4 * domain.mesh.vertex_ids[row]);
    comm.reduce(all, MPI_SUM);
    return all;
  };
  const std::vector<double> expected = outflow_by_id(Comm(MPI_COMM_SELF), {1});
  for (const Processors processors : built_processors) {
    const std::vector<double> found = outflow_by_id(world(), {2, {}, processors});
    for (std::size_t i = 0; i < found.size(); ++i) ASSERT_NEAR(found[i], expected[i], 1e-13);
  }
}

TEST(EulerMeshes, AirfoilInThinLayersHasTheForcesOfPotentialFlow) {
  Study study;
  for (const bool of_triangles : {true, false}) {
    const Summary summary =
        study.run(study.use(layered_airfoil(of_triangles)) + wing_in_stream + quarter_chord);
    record_forces(of_triangles ? "triangles" : "quadrilaterals", summary);
    EXPECT_NEAR(summary["forces/lift"], KarmanTrefftz::lift(), 0.025);
    EXPECT_NEAR(summary["forces/moment"], KarmanTrefftz::moment(), 0.005);
    EXPECT_NEAR(summary["forces/drag"], 0, 0.01);
    EXPECT_EQ(summary["forces_by_boundary/wing/moment"], summary["forces/moment"]);
    EXPECT_LE(summary["solver/iterations"], 15);
    EXPECT_EQ(summary.warnings(), Codes{});
  }
}

TEST(EulerMeshes, ExtrudedAirfoilInMillimetresHasThemToo) {
  SampleMesh mesh = layered_airfoil(false);
  for (SampleElement& element : std::exchange(mesh.elements, {})) {
    const std::vector<int>& v = element.vertices;
    if (element.type == 1) mesh.elements.push_back(element);
    if (element.type == 3) add_quadrilateral(mesh, {v[0], v[1], v[2], v[3]}, mesh.points[v[0]][0] < 0.5);
  }
  mesh = extruded(mesh, 0.2);
  mesh.move([](const Point& p) { return 1000 * p; });
  Study study;
  const Summary summary =
      study.run(study.use(mesh) + wing_in_stream +
                "reference_area = 2e5\nreference_length = 1000\nmoment_centre = [250, 0, 7]");
  record_forces("prisms_and_hexahedra", summary);
  EXPECT_NEAR(summary["forces/lift"], KarmanTrefftz::lift(), 0.025);
  EXPECT_NEAR(summary["forces/moment"], KarmanTrefftz::moment(), 0.005);
}

TEST(EulerMeshes, FlatPlateHasFluidOnBothSides) {
  Study study;
  for (const bool of_triangles : {true, false}) {
    const Summary summary = study.run(study.use(flat_plate(of_triangles)) + wing_in_stream + quarter_chord);
    record_forces(of_triangles ? "triangles" : "quadrilaterals", summary);
    EXPECT_NEAR(summary["forces/lift"], 2 * std::numbers::pi * std::sin(attack), 0.02);
    EXPECT_NEAR(summary["forces/moment"], 0, 0.01);
    EXPECT_NEAR(summary["forces/drag"], summary["forces/lift"] * std::tan(attack), 1e-12);
    EXPECT_EQ(summary.warnings(), Codes{"sharp_edge"});
    // The ends stay whole.
    EXPECT_EQ(rows_of(study.result("surface.csv")).size(), 2 * 24);
  }
}

TEST(EulerMeshes, APlateOfOneFaceIsNotFelt) {
  Study study;
  const Summary summary = study.run(study.use(flat_plate(false, 1)) + wing_in_stream);
  EXPECT_EQ(summary["forces/lift"], 0);
  EXPECT_EQ(summary.warnings(), Codes{"mesh_groups"});
}

TEST(EulerMeshes, PlainSchemeGivesWayWhenItFails) {
  Study study;
  const Summary summary =
      study.run(study.use(layered_airfoil(true, 5e-4)) + wing_in_stream + "[solver]\nmax_iterations = 12");
  record_forces("triangles", summary);
  EXPECT_EQ(summary["solver/stabilised"], 1);
  EXPECT_NEAR(summary["forces/lift"], KarmanTrefftz::lift(), 0.025);
}

}  // namespace
}  // namespace weft::cases
