"""Times the reading of one mesh of a million tetrahedra in each format, against Gmsh's text."""

import argparse
import json
import subprocess
from pathlib import Path

import meshio
import numpy as np
from scipy.io import netcdf_file

PROGRAM = Path(__file__).resolve().parents[1] / "build/bin/weft"
SCRIPT = """
SetFactory("OpenCASCADE");
Box(1) = {0, 0, 0, 1.1, 0.9, 1.3};
Transfinite Curve{:} = 57; Transfinite Surface{:}; Transfinite Volume{1};
Physical Volume("body") = {1}; Physical Surface("end") = {1};
Mesh.BdfFieldFormat = 1;
Mesh 3;
Save "box.msh"; Save "box.inp"; Save "box.unv"; Save "small.bdf";
Mesh.BdfFieldFormat = 2; Save "large.bdf";
Mesh.BdfFieldFormat = 0; Save "free.bdf";
"""
CASE = '[mesh]\nfile = "box.msh"\n[equation]\ntype = "poisson"\nreaction = 1\n[output]\nfields = false\n'
FILES = ["box.msh", "box.inp", "box.unv", "small.bdf", "large.bdf", "free.bdf", "box.med", "box.exo"]
FILES += ["text.vtu", "base64.vtu", "zlib.vtu"]


def write_exodus(path: Path, mesh: meshio.Mesh) -> None:
    cells = mesh.cells_dict["tetra"]
    end = np.unique(mesh.cells_dict["triangle"])
    sizes = {"num_dim": 3, "num_nodes": len(mesh.points), "num_nod_per_el1": 4}
    with netcdf_file(path, "w", version=2) as file:
        for name, size in (sizes | {"cells": len(cells), "end": len(end), "one": 1}).items():
            file.createDimension(name, size)
        file.createVariable("coord", "d", ("num_dim", "num_nodes"))[:] = mesh.points.T
        block = file.createVariable("connect1", "i", ("cells", "num_nod_per_el1"))
        block[:], block.elem_type = cells + 1, "TETRA"
        file.createVariable("node_ns1", "i", ("end",))[:] = end + 1
        for name in ("eb_prop1", "ns_prop1"):
            file.createVariable(name, "i", ("one",))[:] = 1


def write_files(folder: Path) -> None:
    (folder / "box.geo").write_text(SCRIPT)
    subprocess.run(["gmsh", "-v", "1", "box.geo", "-parse_and_exit"], cwd=folder, check=True)
    read = meshio.read(folder / "box.msh", "gmsh")
    tags = [-values for values in read.cell_data["gmsh:physical"]]
    mesh = meshio.Mesh(read.points, read.cells, cell_data={"cell_tags": tags})
    mesh.cell_tags = {-1: ["body"], -2: ["end"]}
    meshio.med.write(folder / "box.med", mesh)
    write_exodus(folder / "box.exo", mesh)
    meshio.vtu.write(folder / "text.vtu", mesh, binary=False)
    meshio.vtu.write(folder / "base64.vtu", mesh, compression=None)
    meshio.vtu.write(folder / "zlib.vtu", mesh)


def seconds_to_read(folder: Path, file: str, threads: int) -> float:
    options = ["--set", f"mesh.file={file}", "--threads", str(threads)]
    subprocess.run([PROGRAM, "run", "case.toml", *options], cwd=folder, check=True, capture_output=True)
    summary = json.loads((folder / "case.out/summary.json").read_text())
    if summary["mesh"]["cells"] != 6 * 56**3 or not summary["mesh"]["boundaries"]:
        raise SystemExit(f"{file} is not the same mesh: {summary['mesh']}")
    return float(summary["seconds"]["read"])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="for 600 MB of files, which are kept for the next time")
    parser.add_argument("--threads", type=int, default=1)
    arguments = parser.parse_args()
    folder = arguments.folder
    folder.mkdir(exist_ok=True)
    if not (folder / FILES[-1]).exists():
        write_files(folder)
    (folder / "case.toml").write_text(CASE)
    rounds = [[seconds_to_read(folder, file, arguments.threads) for file in FILES] for _ in range(7)]
    best = np.min(rounds, axis=0)
    for file, seconds in zip(FILES, best, strict=True):
        print(
            f"{file:<12}{(folder / file).stat().st_size / 1e6:5.0f} MB {seconds:7.3f} s {seconds / best[0]:5.1f} x"
        )


if __name__ == "__main__":
    main()
