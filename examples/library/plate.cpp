// A heated square plate, held at 0 on its left edge: u = x (2 - x), which is 1 on the right edge.
// The program makes the mesh, and solves once with Weft's solver and once with its own.
#include <petscksp.h>

#include <cstdio>
#include <weft/weft.hpp>

namespace {

constexpr std::int64_t cells = 32;  // along each edge

constexpr const char* physics = R"(
[equation]
type = "poisson"
source = 2

[boundary.left]
value = 0
)";

weft::MeshArrays make_plate() {
  const auto vertex = [](std::int64_t i, std::int64_t j) { return i + (cells + 1) * j; };
  std::vector<double> coordinates;
  std::vector<std::int64_t> squares;
  std::vector<std::int64_t> left;
  for (std::int64_t j = 0; j <= cells; ++j) {
    for (std::int64_t i = 0; i <= cells; ++i) {
      coordinates.insert(coordinates.end(), {static_cast<double>(i) / cells, static_cast<double>(j) / cells});
      if (i == cells || j == cells) continue;
      squares.insert(squares.end(), {vertex(i, j), vertex(i + 1, j), vertex(i + 1, j + 1), vertex(i, j + 1)});
      if (i == 0) left.insert(left.end(), {vertex(0, j), vertex(0, j + 1)});
    }
  }
  return {2,
          coordinates,
          {{weft::ElementType::quadrilateral, squares}, {weft::ElementType::segment, left, "left"}}};
}

PetscErrorCode solve_plate(MPI_Comm comm, bool is_root) {
  PetscFunctionBeginUser;
  weft::Model model = weft::Model::from_text(comm, is_root ? make_plate() : weft::MeshArrays{}, physics);

  weft::PetscSolution solution = model.solve();
  const std::vector<double> by_weft = model.in_input_order(solution.u);

  weft::PetscSystem system = model.assemble();
  KSP solver = nullptr;
  PetscCall(KSPCreate(comm, &solver));
  PetscCall(KSPSetOperators(solver, system.matrix, system.matrix));
  PetscCall(KSPSetTolerances(solver, 1e-10, PETSC_DEFAULT, PETSC_DEFAULT, PETSC_DEFAULT));
  PetscCall(KSPSetFromOptions(solver));
  PetscCall(KSPSolve(solver, system.right_side, solution.u));
  const std::vector<double> by_us = model.in_input_order(solution.u);

  if (is_root) std::printf("u(1, 1) = %.6f by Weft, %.6f by our own KSP\n", by_weft.back(), by_us.back());
  PetscCall(KSPDestroy(&solver));
  PetscCall(MatDestroy(&system.matrix));
  PetscCall(VecDestroy(&system.right_side));
  PetscCall(VecDestroy(&solution.u));
  PetscFunctionReturn(PetscErrorCode{});
}

}  // namespace

int main(int argc, char** argv) {
  PetscCall(PetscInitialize(&argc, &argv, nullptr, nullptr));
  int rank = 0;
  MPI_Comm_rank(PETSC_COMM_WORLD, &rank);
  int status = 0;
  try {
    PetscCall(solve_plate(PETSC_COMM_WORLD, rank == 0));
  } catch (const weft::Failure& failure) {
    if (rank == 0) std::fprintf(stderr, "%s\n", failure.what());
    status = 1;
  }
  PetscCall(PetscFinalize());
  return status;
}
