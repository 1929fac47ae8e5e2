#include <cmath>
#include <complex>
#include <numbers>
#include <sstream>

#include "bench/edge_threading.hpp"
#include "bench/plain_edges.hpp"
#include "flow/residual.hpp"
#include "mesh/box.hpp"
#include "mesh/cell.hpp"
#include "mesh/tally.hpp"
#include "support/cases.hpp"

namespace weft::cases {
namespace {

using std::numbers::pi;
const std::string euler = "[equation]\ntype = 'euler'\n";
const std::string body_in_stream = "[boundary.body]\ntype = 'wall'\n[boundary.'*']\ntype = 'farfield'\n";
const FlowModel stream{15, {1, 0.8, 0.6, 0}};

Domain bent_box(const Comm& comm, Shape shape, GlobalIndex n) {
  MeshSlice slice = make_box(comm, {shape, {n, n, n}});
  for (Point& p : slice.points) {
    p = p + 0.04 * Point{std::sin(7 * p[1] + 5 * p[2]), std::sin(6 * p[0] + 3 * p[2]),
                         dimension_of(shape) == 3 ? std::sin(9 * p[0]) : 0};
  }
  return distribute(comm, std::move(slice));
}

Dual dual_of(const Domain& domain, FlowBoundary kind,
             GradientWeights weights = GradientWeights::inverse_distance) {
  const std::vector kinds(domain.mesh.labels.size(), kind);
  return {domain, kinds, weights, scheme_for(domain, kinds)};
}

template <class StateAt>
std::span<const Unknowns> outflow_of(const Domain& domain, FlowResidual& residual, StateAt&& state_at) {
  for (Index row = 0; row < domain.mesh.owned; ++row)
    residual.state()[row] = state_at(domain.mesh.points[row]);
  return residual.evaluate();
}

Unknowns wavy(const Point& p) {
  return {1 + std::sin(5 * p[0] + p[2]), std::cos(4 * p[1]), std::sin(3 * p[0] - p[1]), p[2] * p[0]};
}

double distance(const Unknowns& a, const Unknowns& b) {
  return std::abs(a[0] - b[0]) + std::abs(a[1] - b[1]) + std::abs(a[2] - b[2]) + std::abs(a[3] - b[3]);
}

/// Rings of triangles round a body, mirror-symmetric about the x axis.
SampleMesh rings(int around, int across, const std::function<Point(double angle, double out)>& position) {
  SampleMesh mesh{2, {}, {}};
  const auto vertex = [&](int i, int j) { return j * around + i % around; };
  for (int j = 0; j < across; ++j) {
    for (int i = 0; i < around; ++i) mesh.points.push_back(position(2 * pi * i / around, j / (across - 1.0)));
  }
  for (int i = 0; i < around; ++i) {
    mesh.elements.push_back({1, {vertex(i, 0), vertex(i + 1, 0)}, {"body"}});
    const auto [a, b] = 2 * i < around ? std::pair(i, i + 1) : std::pair(i + 1, i);
    for (int j = 0; j + 1 < across; ++j) {
      mesh.elements.push_back({2, {vertex(a, j), vertex(b, j), vertex(b, j + 1)}, {"air"}});
      mesh.elements.push_back({2, {vertex(a, j), vertex(b, j + 1), vertex(a, j + 1)}, {"air"}});
    }
  }
  return mesh;
}

SampleMesh cylinder(int around, int across) {
  return rings(around, across, [](double angle, double out) {
    return std::pow(50, out) * Point{std::cos(angle), std::sin(angle), 0};
  });
}

/// A quarter of the space round the unit sphere, out to radius 12, with y = 0 and z = 0 as planes of
/// symmetry.
SampleMesh sphere(int n) {
  SampleMesh mesh{3, {}, {}};
  const int layers = 3 * n / 2;
  std::map<std::array<int, 4>, int> numbers;
  const auto vertex = [&](int x, int y, int z, int layer) {
    const auto [entry, is_new] = numbers.try_emplace({x, y, z, layer}, count_of(mesh.points));
    const Point direction{std::sin(pi / 2 * x / n), std::sin(pi / 2 * y / n), std::sin(pi / 2 * z / n)};
    if (is_new)
      mesh.points.push_back(std::pow(12, std::pow(1.0 * layer / layers, 1.4)) / length(direction) *
                            direction);
    return entry->second;
  };
  const auto add_column = [&](int side, std::array<std::array<int, 2>, 3> corners) {
    std::ranges::sort(corners);  // Prisms whose corners are in one global order split alike on their sides.
    for (int layer = 0; layer < layers; ++layer) {
      std::array<int, 6> v{};
      for (int r = 0; r < 6; ++r) {
        const auto [y, z] = corners[r % 3];
        v[r] = vertex(side * (n - y - z), y, z, layer + r / 3);
      }
      if (layer == 0) mesh.elements.push_back({2, {v[0], v[1], v[2]}, {"body"}});
      for (int r = 0; r < 3; ++r) mesh.elements.push_back({4, {v[r], v[r + 1], v[r + 2], v[r + 3]}, {"air"}});
    }
  };
  for (const int side : {-1, 1}) {
    for (int y = 0; y < n; ++y) {
      for (int z = 0; y + z < n; ++z) {
        add_column(side, {{{y, z}, {y + 1, z}, {y, z + 1}}});
        if (y + z + 1 < n) add_column(side, {{{y + 1, z + 1}, {y + 1, z}, {y, z + 1}}});
      }
    }
  }
  return mesh;
}

/// The root mean square of the distance of `surface.csv` from 1 - `factor` sin^2.
double pressure_error(const Study& study, double factor) {
  const auto rows = rows_of(study.result("surface.csv"));
  double sum = 0;
  for (const std::vector<double>& row : rows) sum += std::pow(row[4] - 1 + factor * (1 - row[1] * row[1]), 2);
  return std::sqrt(sum / count_of(rows));
}

TEST(Euler, RoeFluxHasTheValueOfAnEigendecomposition) {
  const Unknowns flux = face_flux({1, 1, 0.2, -0.1}, {0.8, 0.7, -0.1, 0.3}, {1, 2, 2}, 15);
  const Unknowns expected{6.1600388587, 0.7278019873, 0.7197336327, 0.6002145522};
  for (int k = 0; k < 4; ++k) EXPECT_NEAR(flux[k] / 3, expected[k], 1e-10);
}

TEST(Euler, DualCellsAreClosedAndFillTheMesh) {
  for (const Shape shape : {Shape::triangle, Shape::tetrahedron}) {
    const Domain domain = bent_box(world(), shape, 5);
    const Mesh& mesh = domain.mesh;
    const Dual dual = dual_of(domain, FlowBoundary::wall);
    Array<Point> sums(mesh.points.size(), Point{});
    double volume = 0;
    for (Index row = 0; row < mesh.owned; ++row) {
      domain.pattern.for_each_entry(row, [&](Index column, std::size_t place) {
        sums[row] = sums[row] + dual.areas[place];
        volume += dot(dual.areas[place], mesh.points[column] - mesh.points[row]) / (2 * mesh.dimension);
      });
    }
    for (const OuterFacet& facet : dual.facets) {
      for (int r = 0; r < facet.size; ++r)
        sums[facet.vertices[r]] = sums[facet.vertices[r]] + facet.shares[r];
    }
    for (Index row = 0; row < mesh.owned; ++row) EXPECT_LT(length(sums[row]), 1e-15);
    EXPECT_NEAR(world().sum(volume), tally(world(), mesh).cells.measure, 1e-13);
  }
}

TEST(Euler, LinearFieldsHaveExactGradientsAndTheStreamNoOutflow) {
  const Resources resources(world(), {2});
  const Domain domain = bent_box(world(), Shape::tetrahedron, 4);
  for (const GradientWeights weights : {GradientWeights::inverse_distance, GradientWeights::unit}) {
    const Dual dual = dual_of(domain, FlowBoundary::farfield, weights);
    FlowResidual residual(dual, stream, resources);
    for (const Unknowns& outflow : residual.evaluate()) EXPECT_LT(distance(outflow, {}), 1e-14);
    outflow_of(domain, residual,
               [](const Point& p) { return Unknowns{2 * p[0], 4 * p[1], 6 * p[2], 2 * p[0] - 2 * p[2]}; });
    const HalfGradient expected{{{1, 0, 0, 1}, {0, 2, 0, 0}, {0, 0, 3, -1}}};
    for (Index vertex = 0; vertex < count_of(domain.mesh.points); ++vertex) {
      for (int d = 0; d < 3; ++d)
        EXPECT_LT(distance(residual.field().gradients[vertex][d], expected[d]), 1e-12);
    }
  }
}

TEST(Euler, WallsFeelALinearPressureExactly) {
  const Resources resources(world(), {1});
  for (const Shape shape : {Shape::triangle, Shape::tetrahedron}) {
    const Domain domain = bent_box(world(), shape, 3);
    const Dual dual = dual_of(domain, FlowBoundary::wall);
    FlowResidual residual(dual, stream, resources);
    const auto outflow =
        outflow_of(domain, residual, [](const Point& p) { return Unknowns{3 * p[0] - p[1], 0, 0, 0}; });
    const Array<double> volumes = node_volumes(domain.mesh);
    for (Index row = 0; row < domain.mesh.owned; ++row)
      EXPECT_LT(distance(outflow[row], {0, 3 * volumes[row], -volumes[row], 0}), 1e-14);
  }
}

TEST(Euler, ResidualIsThatOfPlainLoopsOnAnyLayout) {
  const Comm alone(MPI_COMM_SELF);
  const Resources three(alone, {3, Simd::baseline});
  const Domain whole = bent_box(alone, Shape::tetrahedron, 22);  // Several tiles, for a device to share.
  const Dual whole_dual = dual_of(whole, FlowBoundary::farfield);
  FlowResidual reference(whole_dual, stream, three);
  outflow_of(whole, reference, wavy);
  PlainEdges plain(reference.field(), PlainEdges::Numbering::input, PlainEdges::Layout::array_of_structs);
  plain.evaluate();
  Array<Unknowns> expected = plain.result();
  for (const EdgeThreading& threading : edge_threadings(reference.field())) {
    Array<Unknowns> found(expected.size());
    threading.add_up(found);
    for (std::size_t i = 0; i < found.size(); ++i)
      ASSERT_LT(distance(found[i], expected[i]), 1e-14) << threading.name;
  }
  add_boundary_fluxes(whole_dual, stream, reference.state(), expected);
  expected = permuted(expected, inverted(plain.numbers));

  std::vector<ResourceRequest> requests;
  for (const Simd simd : available_simd()) requests.push_back({1, simd});
  for (const Processors processors : built_processors) requests.push_back({2, {}, processors});
  for (const ResourceRequest& request : requests) {
    const Resources resources(world(), request);
    const Domain domain = bent_box(world(), Shape::tetrahedron, 22);
    const Dual dual = dual_of(domain, FlowBoundary::farfield);
    FlowResidual residual(dual, stream, resources);
    for (int pass = 0; pass < 5; ++pass) {
      const auto found = outflow_of(domain, residual, wavy);
      double squares = 0;
      for (Index row = 0; row < domain.mesh.owned; ++row)
        squares += std::pow(distance(found[row], expected[domain.mesh.vertex_ids[row]]), 2);
      EXPECT_LT(std::sqrt(squares), 1e-13) << resources.description();
    }
  }
}

TEST(Euler, CylinderTendsToPotentialFlow) {
  struct Row {
    int around, across;
    double error, least, drag, drag_with_unit_weights;
  };
  Study study;
  for (const Row& row : {Row{32, 21, 0.415, -2.45, 0.242, 0.335}, Row{64, 41, 0.089, -2.93, 0.029, 0.051}}) {
    const std::string text =
        study.use(cylinder(row.around, row.across)) + body_in_stream + euler + "reference_area = 2\n";
    const Summary summary = study.run(text);
    RecordProperty(std::to_string(row.around),
                   fmt::format("{:.3f} {:.3f}", pressure_error(study, 4), summary["forces/drag"]));
    EXPECT_NEAR(pressure_error(study, 4), row.error, 0.002);
    EXPECT_NEAR(2 * (summary["by_boundary/body/min"] - 1), row.least, 0.01);
    EXPECT_NEAR(summary["forces/drag"], row.drag, 0.001);
    EXPECT_NEAR(summary["forces/lift"], 0, 1e-3);
    EXPECT_NEAR(study.run(text + "[discretization]\ngradient_weights = 'unit'")["forces/drag"],
                row.drag_with_unit_weights, 0.001);
  }
}

TEST(Euler, SphereTendsToPotentialFlow) {
  Study study;
  std::vector<double> errors;
  for (const int n : {8, 16}) {
    const Summary summary =
        study.run(study.use(sphere(n)) + body_in_stream + euler +
                  "[boundary.y]\nwhere = 'abs(y) < 1e-9'\ntype = 'symmetry'\n"
                  "[boundary.z]\nwhere = 'abs(z) < 1e-9'\ntype = 'symmetry'\n[solver]\ntolerance = 1e-4");
    errors.push_back(pressure_error(study, 2.25));
    RecordProperty(std::to_string(n),
                   fmt::format("{:.3f} {:.3f}", errors.back(), 2 * (summary["by_boundary/body/min"] - 1)));
    if (n == 16) {
      EXPECT_NEAR(2 * (summary["by_boundary/body/min"] - 1), -1.25, 0.08);
    }
  }
  EXPECT_LT(errors[1], errors[0] / 2);
  EXPECT_LT(errors[1], 0.1);
}

TEST(Euler, LiftIsOddInTheAngleAndTheSameOnEveryDevice) {
  Study study;
  const std::string text =
      study.use(rings(32, 17,
                      [](double angle, double out) {  // Joukowski's airfoil
                        const std::complex<double> z = std::polar(1.1 * std::pow(40, out), angle) - 0.1;
                        return Point{(z + 1.0 / z).real(), (z + 1.0 / z).imag(), 0};
                      })) +
      body_in_stream + "[solver]\ntolerance = 1e-10\n" + euler + "reference_area = 4\nangle_of_attack = ";
  const Summary up = study.run(text + "4");
  EXPECT_NEAR(up["forces/lift"], 2 * pi * 1.1 * std::sin(4 * pi / 180), 0.07);
  EXPECT_EQ(up["forces_by_boundary/body/lift"], up["forces/lift"]);
  for (const Processors processors : built_processors) {
    const Summary down = study.run(text + "-4", {.resources = {2, {}, processors}});
    EXPECT_NEAR(down["forces/lift"], -up["forces/lift"], 1e-7);
    EXPECT_NEAR(down["forces/drag"], up["forces/drag"], 1e-7);
  }
  EXPECT_NEAR(study.run(text + "4", {.overrides = {"solver.cfl=0.1"}})["forces/lift"], up["forces/lift"],
              1e-7);
  const Summary first_order = study.run(text + "4\n[discretization]\norder = 1");
  EXPECT_GT(first_order["forces/drag"], 2 * up["forces/drag"]);
  EXPECT_TRUE(first_order.warned("numerical_loss"));
  EXPECT_EQ(up["solver/stabilised"], 0);
}

TEST(Euler, EachWallHasItsOwnRowsAndForces) {
  SampleMesh mesh = cylinder(32, 21);
  for (auto& element : mesh.elements) {
    if (element.groups[0] == "body" && element.vertices[0] < 16) element.groups = {"upper, half"};
  }
  Study study;
  const Summary summary =
      study.run(study.use(mesh) + "[boundary.'upper, half']\ntype = 'wall'\n" + body_in_stream + euler);
  EXPECT_GT(summary["forces_by_boundary/upper, half/lift"], 1);
  EXPECT_NEAR(summary["forces_by_boundary/body/lift"], -summary["forces_by_boundary/upper, half/lift"], 1e-5);
  std::istringstream table(study.result("surface.csv"));
  std::array<int, 2> rows{};
  for (std::string row; std::getline(table, row);) {
    rows[0] += row.ends_with(",\"upper, half\"") ? 1 : 0;
    rows[1] += row.ends_with(",body") ? 1 : 0;
  }
  EXPECT_EQ(rows, (std::array{17, 17}));
}

TEST(Euler, AWallsNameIsNoFormula) {
  Study study;
  study.run(box(2, "triangle") + euler +
            "[boundary.'=1+1']\nwhere = 'y < 1e-9'\ntype = 'wall'\n[boundary.'*']\ntype = 'farfield'");
  EXPECT_TRUE(mentions(study.result("surface.csv"), {",'=1+1\n"}));
}

TEST(Euler, AStreamWithNoBodyIsSteadyFromTheStart) {
  Study study;
  const Summary summary =
      study.run(box(3, "tet") + "[boundary.'*']\ntype = 'farfield'\n[output]\nprobes = [[0.5, 0.5, 0.5]]\n" +
                euler + "angle_of_attack = 20");
  EXPECT_EQ(summary["solver/iterations"], 0);
  EXPECT_NEAR(summary["probes/0"], 1, 1e-14);
}

TEST(Euler, AFailedStepBacksOffAndAFailedRunWritesNothing) {
  Study study;
  const std::string text = study.use(cylinder(32, 21)) + body_in_stream + euler;
  const double drag = study.run(text)["forces/drag"];
  // With so poor a linear solver only short steps succeed.
  const Summary weak = study.run(text +
                                 "[solver]\ncfl = 1e5\nmax_iterations = 3000\ntolerance = 1e-5\npetsc = "
                                 "'-ksp_max_it 3 -pc_type pbjacobi'");
  EXPECT_GT(weak["solver/failed_steps"], 0);
  EXPECT_NEAR(weak["forces/drag"], drag, 0.01);
  const auto before = study.results();
  EXPECT_TRUE(study.ends(Status::failed, text + "[solver]\nmax_iterations = 2",
                         {"after 2 steps", "solver.max_iterations"}));
  EXPECT_TRUE(study.ends(Status::failed, text + "[solver]\npetsc = '-ksp_max_it 0'", {"last steps failed"}));
  EXPECT_EQ(study.results(), before);
}

TEST(Euler, RefusesWhatItCannotSolve) {
  Study study;
  const std::string open = "[boundary.'*']\ntype = 'farfield'\n";
  const std::string square = box(2, "triangle");
  EXPECT_TRUE(
      study.refuses(square + open + euler + "moment_centre = [1]", {"moment_centre", "2 coordinates"}));
  const std::string halves = study.use(mixed_mesh(2, 4)) + open + euler + "[boundary.middle]\ntype = ";
  EXPECT_TRUE(study.refuses(halves + "'symmetry'", {"middle", "only a wall"}));
  EXPECT_TRUE(study.refuses(halves + "'wall'", {"into 2 parts", "closed body"}));
  EXPECT_TRUE(study.refuses(square + euler + "[boundary.xmin]\ntype = 'farfield'",
                            {"needs a type", "xmax, ymin, ymax"}));
  EXPECT_TRUE(study.refuses(square + euler + "[boundary.'*']\ntype = 'wall'", {"no boundary has type"}));
  EXPECT_TRUE(
      study.refuses(square + euler + "[boundary.'*']\ntype = 'far-field'", {"Did you mean \"farfield\""}));
  EXPECT_TRUE(study.refuses(square + euler + "[boundary.'*']\nvalue = 1", {"another type of equation"}));
  EXPECT_TRUE(study.refuses(square + open + euler + "lift_axis = 'z'", {"lift_axis", "2D"}));
  EXPECT_TRUE(study.refuses(square + open + euler + "beta = 0", {"beta must be from"}));
  EXPECT_TRUE(study.refuses(square + open + euler + "[time]\nend = 1\nstep = 1", {"[time] has no place"}));
  EXPECT_TRUE(study.refuses(square + unit_drop + poisson + "beta = 1", {"another type of equation: euler"}));
}

}  // namespace
}  // namespace weft::cases
