"""DOLFINx's side of the comparison. The last line of output is a JSON object.

MESH is a .msh or .xdmf file, or box:N for N^3 cubes of six tetrahedra.
"""

import argparse
import json
import timeit
from pathlib import Path

import dolfinx
import ufl
from dolfinx import fem, io, mesh
from mpi4py import MPI

REPETITIONS = 5
COMPILER_OPTIONS = {"cffi_extra_compile_args": ["-O3", "-march=native"]}
SOLVER_OPTIONS = {
    "ksp_type": "cg",
    "ksp_rtol": 1e-8,
    "ksp_error_if_not_converged": True,
    "pc_type": "hypre",
    "pc_hypre_boomeramg_coarsen_type": "HMIS",
    "pc_hypre_boomeramg_agg_nl": 1,
    "pc_hypre_boomeramg_strong_threshold": 0.5,
    "pc_hypre_boomeramg_interp_type": "ext+i",
    "pc_hypre_boomeramg_P_max": 4,
}


def load_mesh(source: str) -> mesh.Mesh:
    if source.startswith("box:"):
        divisions = int(source.removeprefix("box:"))
        return mesh.create_unit_cube(MPI.COMM_WORLD, divisions, divisions, divisions)
    if source.endswith(".xdmf"):
        with io.XDMFFile(MPI.COMM_WORLD, source, "r") as file:
            return file.read_mesh()
    # Imported late, so that a job from XDMF does not pay for loading Gmsh.
    from dolfinx.io.gmsh import read_from_msh

    return read_from_msh(source, MPI.COMM_WORLD).mesh


def linear_space(domain: mesh.Mesh) -> fem.FunctionSpace:
    return fem.functionspace(domain, ("Lagrange", 1))


def poisson_forms(space: fem.FunctionSpace) -> tuple[ufl.Form, ufl.Form]:
    trial, test = ufl.TrialFunction(space), ufl.TestFunction(space)
    diffusivity = source = fem.Constant(space.mesh, 1.0)
    return diffusivity * ufl.dot(ufl.grad(trial), ufl.grad(test)) * ufl.dx, source * test * ufl.dx


def supg_forms(space: fem.FunctionSpace) -> tuple[ufl.Form, ufl.Form]:
    trial, test = ufl.TrialFunction(space), ufl.TestFunction(space)
    diffusivity = fem.Constant(space.mesh, 0.01)
    velocity = fem.Constant(space.mesh, (1.0, 2.0, 0.5))
    reaction = fem.Constant(space.mesh, 0.3)
    source = fem.Constant(space.mesh, 1.0)

    speed = ufl.sqrt(ufl.dot(velocity, velocity))
    diameter = ufl.CellDiameter(space.mesh)
    peclet = speed * diameter / (2 * diffusivity)
    tau = diameter / (2 * speed) * (1 / ufl.tanh(peclet) - 1 / peclet)
    upwind_test = test + tau * ufl.dot(velocity, ufl.grad(test))

    diffusion = diffusivity * ufl.dot(ufl.grad(trial), ufl.grad(test))
    transport = (ufl.dot(velocity, ufl.grad(trial)) + reaction * trial) * upwind_test
    # UFL's own estimate of the degree would be needlessly high.
    measure = ufl.dx(degree=2)
    return (diffusion + transport) * measure, source * upwind_test * measure


FORMS = {"poisson": poisson_forms, "supg": supg_forms}


def time_assembly(domain: mesh.Mesh, equation: str) -> dict[str, float]:
    forms = FORMS[equation](linear_space(domain))
    bilinear, linear = (fem.form(form, jit_options=COMPILER_OPTIONS) for form in forms)
    # DOLFINx fills its own CSR matrix faster than one of PETSc's.
    matrix, load = fem.assemble_matrix(bilinear), fem.assemble_vector(linear)

    def assemble() -> None:
        matrix.data.fill(0)
        load.array.fill(0)
        fem.assemble_matrix(matrix, bilinear)
        fem.assemble_vector(load.array, linear)

    seconds = min(timeit.repeat(assemble, number=1, repeat=REPETITIONS))
    cells = domain.topology.index_map(3).size_global
    return {"items": cells, "ns_per_item": 1e9 * seconds / cells}


def solve_poisson(domain: mesh.Mesh, output: Path) -> dict[str, float]:
    from dolfinx.fem.petsc import LinearProblem

    space = linear_space(domain)
    domain.topology.create_connectivity(2, 3)
    wall = fem.locate_dofs_topological(space, 2, mesh.exterior_facet_indices(domain.topology))
    problem = LinearProblem(
        *poisson_forms(space),
        bcs=[fem.dirichletbc(0.0, wall, space)],
        petsc_options=SOLVER_OPTIONS,
        petsc_options_prefix="poisson_",
        jit_options=COMPILER_OPTIONS,
    )
    solution = problem.solve()
    with io.XDMFFile(domain.comm, output / "solution.xdmf", "w") as file:
        file.write_mesh(domain)
        file.write_function(solution)
    maximum = domain.comm.allreduce(float(solution.x.array.max()), MPI.MAX)
    return {"maximum": maximum, "iterations": problem.solver.getIterationNumber()}


def convert(domain: mesh.Mesh, output: Path) -> dict[str, float]:
    with io.XDMFFile(domain.comm, output, "w") as file:
        file.write_mesh(domain)
    return {}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("task", choices=["assemble", "solve", "convert"])
    parser.add_argument("mesh", metavar="MESH")
    parser.add_argument("--equation", choices=FORMS, default="poisson", help="what to assemble")
    parser.add_argument("--output", type=Path, default=Path(), help="solve: a folder; convert: an XDMF file")
    arguments = parser.parse_args()

    domain = load_mesh(arguments.mesh)
    if arguments.task == "assemble":
        figures = time_assembly(domain, arguments.equation)
    elif arguments.task == "solve":
        figures = solve_poisson(domain, arguments.output)
    else:
        figures = convert(domain, arguments.output)
    if domain.comm.rank == 0:
        print(json.dumps({"version": dolfinx.__version__, **figures}))


if __name__ == "__main__":
    main()
