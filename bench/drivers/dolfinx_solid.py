"""DOLFINx's side of the elastic cube. The last line of output is a JSON object."""

import argparse
import json
import time
from pathlib import Path

import numpy as np
import ufl
from dolfinx import fem, io, la, mesh
from dolfinx.fem.petsc import apply_lifting, assemble_matrix, assemble_vector
from dolfinx_driver import COMPILER_OPTIONS, load_mesh, time_passes
from petsc4py import PETSc

YOUNG, POISSON_RATIO, WEIGHT = 210e9, 0.3, -7.7e4
SOLVER_OPTIONS = {
    "ksp_type": "cg",
    "ksp_rtol": 1e-8,
    "ksp_error_if_not_converged": True,
    "pc_type": "gamg",
    "mg_levels_ksp_type": "chebyshev",
    "mg_levels_pc_type": "jacobi",
}


def stress_of(displacement: ufl.core.expr.Expr) -> ufl.core.expr.Expr:
    shear = YOUNG / (2 * (1 + POISSON_RATIO))
    lame = 2 * shear * POISSON_RATIO / (1 - 2 * POISSON_RATIO)
    strain = ufl.sym(ufl.grad(displacement))
    return 2 * shear * strain + lame * ufl.tr(strain) * ufl.Identity(3)


def forms_on(space: fem.FunctionSpace) -> list[fem.Form]:
    trial, test = ufl.TrialFunction(space), ufl.TestFunction(space)
    stiffness = ufl.inner(stress_of(trial), ufl.grad(test)) * ufl.dx
    load = ufl.dot(fem.Constant(space.mesh, (0.0, 0.0, WEIGHT)), test) * ufl.dx
    return [fem.form(form, jit_options=COMPILER_OPTIONS) for form in (stiffness, load)]


def time_assembly(space: fem.FunctionSpace) -> dict[str, float]:
    stiffness, load = forms_on(space)
    matrix, vector = fem.assemble_matrix(stiffness), fem.assemble_vector(load)

    def assemble() -> None:
        matrix.data.fill(0)
        vector.array.fill(0)
        fem.assemble_matrix(matrix, stiffness)
        fem.assemble_vector(vector.array, load)

    return time_passes(space.mesh, assemble)


def rigid_motions(space: fem.FunctionSpace) -> PETSc.NullSpace:
    points = space.tabulate_dof_coordinates()
    motions = [la.vector(space.dofmap.index_map, bs=3) for _ in range(6)]
    for axis, along in enumerate(np.eye(3)):
        motions[axis].array[axis::3] = 1
        motions[3 + axis].array[:] = np.cross(along, points).ravel()
    la.orthonormalize(motions)
    return PETSc.NullSpace().create(vectors=[motion.petsc_vec.copy() for motion in motions])


def write_results(displacement: fem.Function, folder: Path) -> None:
    """Less than Weft writes: of the stress only von Mises's, once in each cell."""
    domain = displacement.function_space.mesh
    deviator = ufl.dev(stress_of(displacement))
    von_mises = fem.Function(fem.functionspace(domain, ("DG", 0)))
    points = von_mises.function_space.element.interpolation_points
    von_mises.interpolate(fem.Expression(ufl.sqrt(1.5 * ufl.inner(deviator, deviator)), points))
    with io.XDMFFile(domain.comm, folder / "stress.xdmf", "w") as file:
        file.write_mesh(domain)
        file.write_function(von_mises)
    np.save(folder / "displacement.npy", displacement.x.array)


def solve(space: fem.FunctionSpace, folder: Path) -> dict[str, float]:
    stiffness, load = forms_on(space)
    faces = mesh.locate_entities_boundary(space.mesh, 2, lambda x: x[0] < 1e-9)
    clamp = fem.dirichletbc(np.zeros(3), fem.locate_dofs_topological(space, 2, faces), space)
    matrix = assemble_matrix(stiffness, bcs=[clamp])
    matrix.assemble()
    matrix.setNearNullSpace(rigid_motions(space))
    matrix.setOption(PETSc.Mat.Option.SPD, True)
    vector = assemble_vector(load)
    apply_lifting(vector, [stiffness], bcs=[[clamp]])
    clamp.set(vector.array_w)

    for name, value in SOLVER_OPTIONS.items():
        PETSc.Options()[name] = value
    solver = PETSc.KSP().create(space.mesh.comm)
    solver.setFromOptions()
    solver.setOperators(matrix)
    displacement = fem.Function(space)
    solver.solve(vector, displacement.x.petsc_vec)
    write_results(displacement, folder)
    largest = np.linalg.norm(displacement.x.array.reshape(-1, 3), axis=1).max()
    return {"maximum": float(largest), "iterations": solver.getIterationNumber()}


def write_deck(space: fem.FunctionSpace, file: Path) -> dict[str, float]:
    """The same nodes, cells and loads for CalculiX, without its step."""
    points = space.tabulate_dof_coordinates()
    cells = space.dofmap.list.copy()
    mirrored = np.linalg.det(points[cells[:, 1:4]] - points[cells[:, :1]]) < 0
    # DOLFINx has the edges 23, 13, 12, 03, 02, 01, and C3D10 has 01, 12, 02, 03, 13, 23.
    cells = np.where(
        mirrored[:, None], cells[:, [0, 2, 1, 3, 8, 6, 9, 7, 4, 5]], cells[:, [0, 1, 2, 3, 9, 6, 8, 7, 5, 4]]
    )
    with file.open("w") as deck:
        for title, rows, style in [
            ("*NODE, NSET=NODES", points, ["%d"] + ["%.12e"] * 3),
            ("*ELEMENT, TYPE=C3D10, ELSET=CELLS", cells + 1, ["%d"] * 11),
        ]:
            numbered = np.column_stack([np.arange(1, len(rows) + 1), rows])
            np.savetxt(deck, numbered, style, ",", header=title, comments="")
        np.savetxt(
            deck, np.flatnonzero(points[:, 0] < 1e-9) + 1, "%d", header="*NSET, NSET=WALL", comments=""
        )
        deck.write(f"*MATERIAL, NAME=STEEL\n*ELASTIC\n{YOUNG:e}, {POISSON_RATIO}\n*DENSITY\n{-WEIGHT:e}\n")
        deck.write("*SOLID SECTION, ELSET=CELLS, MATERIAL=STEEL\n*BOUNDARY\nWALL, 1, 3\n")
    return {}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("task", choices=["assemble", "solve", "deck"])
    parser.add_argument("mesh")
    parser.add_argument("--output", type=Path, default=Path(), help="solve: a folder; deck: a file")
    arguments = parser.parse_args()

    start = time.perf_counter()
    space = fem.functionspace(load_mesh(arguments.mesh), ("Lagrange", 2, (3,)))
    if arguments.task == "assemble":
        figures = time_assembly(space)
    else:
        figures = (solve if arguments.task == "solve" else write_deck)(space, arguments.output)
    unknowns = 3 * space.dofmap.index_map.size_global
    print(json.dumps({"unknowns": unknowns, "seconds": time.perf_counter() - start, **figures}))


if __name__ == "__main__":
    main()
