// MFEM's side of the comparison, on one rank. The last line of output is a JSON object.

#include <algorithm>
#include <chrono>
#include <iomanip>
#include <iostream>
#include <limits>
#include <string>
#include <utility>
#include <vector>

#include <mfem.hpp>

namespace {

constexpr int repetitions = 5;
constexpr int keep_zeros = 0;

mfem::Mesh load_mesh(const std::string& source) {
  const std::string box = "box:";
  if (source.starts_with(box)) {
    const int divisions = std::stoi(source.substr(box.size()));
    return mfem::Mesh::MakeCartesian3D(divisions, divisions, divisions, mfem::Element::TETRAHEDRON);
  }
  return mfem::Mesh::LoadFromFile(source, /*generate_edges=*/0, /*refine=*/0, /*fix_orientation=*/false);
}

void sort_along_hilbert_curve(mfem::Mesh& mesh) {
  mfem::Array<int> ordering;
  mesh.GetHilbertElementOrdering(ordering);
  mesh.ReorderElements(ordering);
}

// One point on a tetrahedron and 3 x 2 on a prism, as in Weft. MFEM's defaults take more.
const mfem::IntegrationRule& quadrature(const mfem::Mesh& mesh) {
  const mfem::Geometry::Type shape = mesh.GetElementGeometry(0);
  const bool prism = shape == mfem::Geometry::PRISM;
  const mfem::IntegrationRule& rule = mfem::IntRules.Get(shape, prism ? 2 : 1);
  MFEM_VERIFY(rule.GetNPoints() == (prism ? 6 : 1), "the quadrature differs from Weft's");
  return rule;
}

// The assembly level stays LEGACY: in MFEM 4.8, FULL and the fast load need tensor-product cells.
struct Poisson {
  explicit Poisson(mfem::Mesh& mesh) : space(&mesh, &elements), stiffness(&space), load(&space) {
    const mfem::IntegrationRule& rule = quadrature(mesh);
    stiffness.AddDomainIntegrator(new mfem::DiffusionIntegrator(&rule));
    load.AddDomainIntegrator(new mfem::DomainLFIntegrator(source, &rule));
    stiffness.UsePrecomputedSparsity();
    stiffness.AllocateMatrix();
  }

  void assemble() {
    stiffness = 0.0;
    stiffness.Assemble(keep_zeros);
    load.Assemble();
  }

  mfem::H1_FECollection elements{1, 3};
  mfem::ConstantCoefficient source{1.0};
  mfem::FiniteElementSpace space;
  mfem::BilinearForm stiffness;
  mfem::LinearForm load;
};

double best_assembly_nanoseconds(mfem::Mesh& mesh) {
  using Clock = std::chrono::steady_clock;
  Poisson poisson(mesh);
  double best = std::numeric_limits<double>::infinity();
  for (int repetition = 0; repetition < repetitions; ++repetition) {
    const Clock::time_point start = Clock::now();
    poisson.assemble();
    best = std::min(best, std::chrono::duration<double, std::nano>(Clock::now() - start).count());
  }
  return best;
}

void print_figures(const std::vector<std::pair<std::string, double>>& figures) {
  std::cout << std::setprecision(17) << "{\"version\": " << std::quoted(MFEM_VERSION_STRING);
  for (const auto& [name, value] : figures) std::cout << ", " << std::quoted(name) << ": " << value;
  std::cout << "}\n";
}

// Which order of the cells is faster depends on the mesh, so MFEM gets the better of the two.
void time_assembly(mfem::Mesh& mesh) {
  const double cells = mesh.GetNE();
  const double as_given = best_assembly_nanoseconds(mesh) / cells;
  sort_along_hilbert_curve(mesh);
  const double sorted = best_assembly_nanoseconds(mesh) / cells;
  print_figures({{"items", cells},
                 {"ns_per_item", std::min(as_given, sorted)},
                 {"ns_per_item_as_given", as_given},
                 {"ns_per_item_sorted", sorted}});
}

// Hands hypre the serial matrix, which spares MFEM a ParMesh and a triple product. Returns the iterations.
int solve_with_amg(mfem::SparseMatrix& matrix, const mfem::Vector& load, mfem::Vector& solution) {
  constexpr int hmis = 10;
  constexpr int extended_plus_i = 6;
  HYPRE_BigInt row_starts[] = {0, matrix.Height()};
  const mfem::HypreParMatrix hypre_matrix(MPI_COMM_WORLD, matrix.Height(), row_starts, &matrix);

  mfem::HypreBoomerAMG amg;
  mfem::CGSolver solver(MPI_COMM_WORLD);
  solver.SetPreconditioner(amg);
  solver.SetOperator(hypre_matrix);
  solver.SetRelTol(1e-8);
  solver.SetMaxIter(1000);

  amg.SetPrintLevel(0);
  amg.SetCoarsening(hmis);
  amg.SetAggressiveCoarsening(1);
  amg.SetStrengthThresh(0.5);
  amg.SetInterpolation(extended_plus_i);
  HYPRE_BoomerAMGSetPMaxElmts(amg, 4);

  solver.Mult(load, solution);
  MFEM_VERIFY(solver.GetConverged(), "the solver did not converge");
  return solver.GetNumIterations();
}

// The cells stay in the order of the file: sorting costs more than it saves in one assembly and solve.
void solve_poisson(mfem::Mesh& mesh, const std::string& folder) {
  Poisson poisson(mesh);
  poisson.assemble();

  mfem::GridFunction solution(&poisson.space);
  solution = 0.0;
  mfem::Array<int> wall;
  poisson.space.GetBoundaryTrueDofs(wall);
  poisson.stiffness.EliminateVDofs(wall, solution, poisson.load);
  const int iterations = solve_with_amg(poisson.stiffness.SpMat(), poisson.load, solution);

  // MFEM's own format, since its ParaView writer repeats every vertex for each cell.
  mesh.Save(folder + "/solution.mesh");
  solution.Save((folder + "/solution.gf").c_str());
  print_figures({{"maximum", solution.Max()}, {"iterations", iterations}});
}

}  // namespace

int main(int argc, char** argv) {
  const std::vector<std::string> arguments(argv + 1, argv + argc);
  const bool assemble = arguments.size() == 2 && arguments[0] == "assemble";
  const bool solve = arguments.size() == 3 && arguments[0] == "solve";
  if (!assemble && !solve) {
    std::cerr << "usage: mfem_driver assemble MESH | solve MESH FOLDER\n"
                 "MESH is a Gmsh 2.2 file, or box:N for N^3 cubes of six tetrahedra.\n";
    return 2;
  }

  mfem::Mpi::Init();
  mfem::Hypre::Init();
  mfem::Mesh mesh = load_mesh(arguments[1]);
  if (assemble) {
    time_assembly(mesh);
  } else {
    solve_poisson(mesh, arguments[2]);
  }
}
