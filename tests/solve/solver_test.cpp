#include <fmt/format.h>
#include <gtest/gtest.h>

#include "support/cases.hpp"

namespace weft::cases {
namespace {

const std::string all_walls_cold = "[boundary.'*']\nvalue = 0\n";
const std::string by_multigrid = "method = 'multigrid'\n";

RunRequest on_threads(int threads, std::vector<std::string> options = {}) {
  return {.petsc_options = std::move(options), .resources = {.threads = threads}};
}

void expect_alike(const Summary& found, const Summary& expected, const std::vector<std::string>& paths,
                  double tolerance) {
  for (const std::string& path : paths)
    EXPECT_NEAR(found[path], expected[path], tolerance * (1 + std::abs(expected[path]))) << path;
}

const std::string uneven_box = R"toml(
[mesh]
box = { cells = [33, 30, 45], size = [2, 1, 3], origin = [-1, 0, 5] }
scale = 0.5
[equation]
type = "poisson"
diffusivity = [1, 2, 0.5]
source = 3
[boundary.ymin]
value = "x + z"
[boundary."*"]
value = 1
[boundary.xmax]
value = "y * z"
[output]
probes = [[0.1, 0.23, 3.1], [0.5, 0.5, 4], [-0.49, 0.01, 2.77]]
exact = "x * y"
)toml";

TEST(Lattice, ReportsAndWritesWhatTheAssembledPathDoes) {
  Study study;
  const Summary assembled = study.run(uneven_box + tight);
  const std::string assembled_xdmf = study.result("solution.xdmf");
  std::vector<std::string> paths{
      "unknowns",  "mesh/cells",       "mesh/vertices", "mesh/volume", "mesh/boundaries/zmax",
      "probes/0",  "probes/1",         "probes/2",      "error/l2",    "error/h1",
      "error/max", "balance/diffusive"};
  for (const char* where :
       {"solution", "by_boundary/xmin", "by_boundary/xmax", "by_boundary/ymin", "by_boundary/zmax"}) {
    for (const char* what : {"min", "max", "mean"}) paths.push_back(fmt::format("{}/{}", where, what));
  }
  for (const Processors processors : built_processors) {
    const Summary summary =
        study.run(uneven_box + tight + by_multigrid, {.resources = {.threads = 2, .processors = processors}});
    expect_alike(summary, assembled, paths, 1e-9);
    // The values jump along the edges, whose flows the two paths share out differently.
    expect_alike(summary, assembled, {"inflow/ymin", "inflow/*", "inflow/xmax"}, 0.03);
    EXPECT_EQ(study.result("solution.xdmf"), assembled_xdmf);
  }
  // The results read back as the same mesh, with its walls.
  for (const char* name : {"solution.xdmf", "solution.h5"}) study.write(name, study.result(name));
  const std::string reread =
      "[mesh]\nfile = 'solution.xdmf'\n" + uneven_box.substr(uneven_box.find("[equation]"));
  expect_alike(study.run(reread + tight), assembled, paths, 1e-9);
}

TEST(Lattice, AgreesWithTheAssembledPathToSecondOrder) {
  Study study;
  const auto gap = [&](int n, const std::string& options) {
    const std::string text = box(n, "tet") + poisson + "source = 'exp(2 * x) * y'\n" + all_walls_cold + tight;
    return study.run(text + by_multigrid + options)["solution/mean"] - study.run(text)["solution/mean"];
  };
  EXPECT_NEAR(gap(12, "smoother = 'jacobi'") / gap(24, "cycle = 'full'"), 4, 0.2);
}

TEST(Lattice, BalancesTheSourceByTheTrapezoidRule) {
  Study study;
  const auto inflow = [&](const std::string& source) {
    return study.run(box(10, "tet") + poisson + "source = '" + source + "'\n" + all_walls_cold + tight +
                     by_multigrid)["inflow/*"];
  };
  EXPECT_NEAR(inflow("x * (1 - x) * y * (1 - y) * z * (1 - z)"), -std::pow(0.165, 3), 1e-12);
  EXPECT_NEAR(inflow("x / x"), -1, 1e-10);
}

TEST(Lattice, SaysWhyItDoesNotApply) {
  Study study;
  const std::string plain = box(4, "tet") + poisson;
  const std::vector<std::pair<std::string, std::string>> refused{
      {study.use(mixed_mesh(3, 2)) + poisson + all_walls_cold, "from a file"},
      {box(4, "hex") + poisson + all_walls_cold, "hexahedra"},
      {box(1, "tet") + poisson + all_walls_cold, "one cell thick"},
      {box(4, "tet") + convection + all_walls_cold, "convection"},
      {plain + unit_drop, "has no value"},
      {plain + "diffusivity = '1 + x'\n" + all_walls_cold, "not a positive constant"},
      {plain + "diffusivity = [[2, 1, 0], [1, 2, 0], [0, 0, 1]]\n" + all_walls_cold, "full matrix"},
      {plain + "reaction = 1\n" + all_walls_cold, "reaction"},
      {plain + "source = '-u'\n" + all_walls_cold, "depends on u"},
      {plain + all_walls_cold + "[time]\nstep = 1\nend = 2\n", "transient"},
      {plain + all_walls_cold + "[output]\nmatrix = true\n", "output.matrix"},
      {plain + all_walls_cold + "[boundary.spot]\nwhere = 'z < 1e-9'\nvalue = 1\n", "where"}};
  for (const auto& [text, reason] : refused)
    EXPECT_TRUE(study.refuses(text + "[solver]\n" + by_multigrid, {reason, "mesh.refine", "\"amg\""}));
}

TEST(Lattice, RefusesMistakesAndReportsFailure) {
  Study study;
  const std::string solver = all_walls_cold + "[solver]\n" + by_multigrid;
  const std::string plain = box(16, "tet") + poisson + "source = 1\n" + solver;
  EXPECT_TRUE(study.refuses(box(4, "tet") + poisson + "source = '1 / (z - 0.75)'\n" + solver,
                            {"source", "not a finite"}));
  EXPECT_TRUE(study.refuses(box(4, "tet") + poisson + "source = 'log(0)'\n" + solver, {"source", "finite"}));
  EXPECT_TRUE(study.refuses(plain + "[boundary.top]\nvalue = 1\n", {"no boundary \"top\""}));
  EXPECT_TRUE(study.refuses(plain + "[output]\nprobes = [[0.5, 0.5, 1.01]]\n", {"probe", "in no cell"}));
  EXPECT_TRUE(study.refuses(plain + "smoother = 'jacobi'\ndamping = 1.2\n", {"damping", "less than 1"}));
  EXPECT_TRUE(
      study.refuses(box(100000, "tet") + poisson + solver, {"GB of memory", "output.fields = false"}));
  EXPECT_TRUE(
      study.ends(Status::failed, plain + "max_iterations = 2\n", {"did not converge", "max_iterations"}));
  EXPECT_LT(study.run(plain + "tolerance = 1e-30\n")["solver/iterations"], 25);
  const std::string cancelling =
      box(2, "tet") + poisson + "[boundary.'*']\nvalue = 'x*x - y*y/2 - z*z/2'\n[solver]\n";
  EXPECT_NEAR(study.run(cancelling + by_multigrid + "[output]\nprobes = [[0.5, 0.5, 0.5]]")["probes/0"], 0,
              1e-15);
  EXPECT_EQ(study.run(box(4, "tet") + poisson + solver)["solution/max"], 0);
}

const std::string every_kind_of_wall = R"toml(
source = "1 + x"
[region.left]
diffusivity = 0.2
[region.right]
diffusivity = 3
[boundary.xmin]
value = "y"
[boundary.xmax]
flux = 2
[boundary.ymax]
transfer = 5
ambient = 1
)toml";

TEST(RefinedMultigrid, SolvesRegionsAndEveryKindOfBoundary) {
  Study study;
  for (const int dimension : {2, 3}) {
    SampleMesh mesh = mixed_mesh(dimension, 4);
    mesh.points.push_back({});  // in no cell
    const std::string text =
        study.use(mesh) + "refine = 2\n" + poisson + every_kind_of_wall + "[solver]\ntolerance = 1e-10\n";
    const Summary expected = study.run(text);
    for (const int threads : {1, 2}) {
      const Summary summary = study.run(text + by_multigrid, on_threads(threads));
      EXPECT_TRUE(mentions(study.result("summary.json"), {"cg + mg", "\"threads\""}));
      EXPECT_LE(summary["solver/iterations"], 25);
      expect_alike(summary, expected, {"solution/max", "solution/mean", "inflow/xmin"}, 1e-7);
    }
  }
}

TEST(RefinedMultigrid, FollowsAMatrixThatChanges) {
  Study study;
  const std::string start = study.use(mixed_mesh(2, 4)) + "refine = 2\n" + poisson + "source = 5\n";
  for (const std::string& text :
       {start + "diffusivity = '1 + u * u'\n" + unit_drop + tight,
        start + unit_drop + "[time]\nstep = 0.01\nend = 0.04\nscheme = 'bdf2'\n" + tight}) {
    const Summary expected = study.run(text);
    for (const int threads : {1, 2})
      expect_alike(study.run(text + by_multigrid, on_threads(threads)), expected, {"solution/mean"}, 1e-8);
    expect_alike(study.run(text + by_multigrid, on_threads(1, {"-pc_type", "gamg"})), expected,
                 {"solution/mean"}, 1e-8);
  }
}

TEST(RefinedMultigrid, TakesTheKnownIterationsWithTheJacobiCycle) {
  Study study;
  const std::string text =
      box(4, "tet") + "refine = 3\n" + poisson + "source = 1\n" + all_walls_cold + "[solver]\n" +
      by_multigrid +
      "tolerance = 1e-10\npetsc = '-mg_levels_ksp_type richardson -mg_levels_ksp_richardson_scale 0.8 "
      "-mg_coarse_pc_type redundant'\n";
  EXPECT_NEAR(study.run(text)["solver/iterations"], 13, 2);
}

TEST(RefinedMultigrid, LeavesOutMeshesWithNoFreeVertex) {
  Study study;
  for (const int refine : {1, 3}) {
    const std::string text = box(1, "tet") + fmt::format("refine = {}\n", refine) + poisson + "source = 1\n" +
                             all_walls_cold + tight;
    for (const int threads : {1, 2})
      expect_alike(study.run(text + by_multigrid, on_threads(threads)), study.run(text), {"solution/max"},
                   1e-10);
  }
}

TEST(ThreadedSolve, MatchesPlainPetscInAboutAsManyIterations) {
  Study study;
  const std::string mesh = study.use(mixed_mesh(3, 4)) + "refine = 2\n";
  const std::string steps = "[time]\nstep = 1e-5\nend = 3e-5\n";
  for (const std::string& text :
       {mesh + poisson + every_kind_of_wall, mesh + poisson + every_kind_of_wall + steps,
        mesh + convection + "velocity = [300, 100, 0]\n" + every_kind_of_wall}) {
    const Summary plain = study.run(text + tight + "backend = 'petsc'\n", on_threads(3));
    EXPECT_TRUE(mentions(study.result("summary.json"), {"\"backend\": \"petsc\""}));
    for (const Processors processors : built_processors) {
      const Summary summary =
          study.run(text + tight, {.resources = {.threads = 3, .processors = processors}});
      EXPECT_TRUE(mentions(study.result("summary.json"),
                           {processors == Processors::cpu ? "\"threads\"," : "\"device\","}));
      // Each cut between threads weakens ILU, and a device's smoothers are inexact.
      const bool weaker = processors != Processors::cpu || text.find("velocity") != std::string::npos;
      EXPECT_LE(summary["solver/iterations"], (weaker ? 3 : 1.5) * plain["solver/iterations"] + 6);
      expect_alike(summary, plain, {"solution/max", "solution/mean"}, 1e-9);
    }
  }
}

TEST(Solver, TurnsToAStrongerSmootherOnClosedStreamlines) {
  Study study;
  const std::string text =
      box(100, "triangle") + convection +
      "velocity = ['-sin(pi*x) * cos(pi*y)', 'cos(pi*x) * sin(pi*y)']\ndiffusivity = 1e-5\n" + unit_drop +
      "[solver]\n";
  const Summary expected = study.run(text + "method = 'direct'\n");
  for (const int threads : {1, 2})
    expect_alike(study.run(text, on_threads(threads)), expected, {"solution/mean", "solution/max"}, 1e-5);
}

TEST(ThreadedSolve, TakesGamgsLevelsAndLeavesOtherMethodsToPetsc) {
  Study study;
  const std::string text = box(16, "tet") + poisson + "source = 1\n" + unit_drop;
  const Summary expected = study.run(text);
  for (const auto& [options, backend] : std::vector<std::pair<std::vector<std::string>, std::string>>{
           {{"-pc_type", "gamg"}, "threads"},
           {{"-ksp_type", "gmres", "-pc_hypre_boomeramg_agg_nl", "0"}, "threads"},
           {{"-ksp_type", "bcgs"}, "petsc"},
           {{"-pc_type", "jacobi"}, "petsc"},
           {{"-pc_hypre_boomeramg_relax_type_all", "Jacobi"}, "petsc"}}) {
    expect_alike(study.run(text, on_threads(2, options)), expected, {"solution/mean"}, 1e-7);
    EXPECT_TRUE(mentions(study.result("summary.json"), {fmt::format("\"backend\": \"{}\"", backend)}));
  }
}

}  // namespace
}  // namespace weft::cases
