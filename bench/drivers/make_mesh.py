"""Meshes of the unit cube. Runs in the DOLFINx environment, which has Gmsh and NumPy."""

import argparse

import gmsh
import numpy as np

HXT_ALGORITHM = 10
PRISM_TYPE = 6
# Of the spacing, along each axis: no prism stays affine, and none turns inside out.
LARGEST_DISPLACEMENT = 0.15


def make_tetrahedra(divisions: int) -> None:
    volume = gmsh.model.occ.addBox(0, 0, 0, 1, 1, 1)
    gmsh.model.occ.synchronize()
    gmsh.model.addPhysicalGroup(3, [volume], tag=1, name="cube")
    gmsh.model.addPhysicalGroup(2, [tag for _, tag in gmsh.model.getEntities(2)], tag=2, name="wall")
    gmsh.option.setNumber("Mesh.Algorithm3D", HXT_ALGORITHM)
    gmsh.option.setNumber("Mesh.MeshSizeMin", 1 / divisions)
    gmsh.option.setNumber("Mesh.MeshSizeMax", 1 / divisions)
    gmsh.model.mesh.generate(3)


def make_prisms(divisions: int) -> None:
    side = divisions + 1
    z, y, x = np.indices((side, side, side))
    points = np.stack([x, y, z], axis=-1).astype(float)
    interior = points[1:-1, 1:-1, 1:-1]
    interior += LARGEST_DISPLACEMENT * np.random.default_rng(seed=1).uniform(-1, 1, interior.shape)

    tags = 1 + np.arange(side**3).reshape(side, side, side)
    triangles = np.array([[0, 1, side + 1], [0, side + 1, side]])
    offsets = np.hstack([triangles, triangles + side**2])
    prisms = tags[:-1, :-1, :-1].reshape(-1, 1, 1) + offsets

    volume = gmsh.model.addDiscreteEntity(3)
    gmsh.model.mesh.addNodes(3, volume, tags.ravel(), points.ravel() / divisions)
    gmsh.model.mesh.addElementsByType(volume, PRISM_TYPE, [], prisms.ravel())
    gmsh.model.addPhysicalGroup(3, [volume], tag=1, name="cube")


def main() -> None:
    makers = {"tetrahedra": make_tetrahedra, "prisms": make_prisms}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("shape", choices=makers)
    parser.add_argument("divisions", type=int, help="cells along an edge of the cube")
    parser.add_argument("--write", nargs=2, action="append", required=True, metavar=("VERSION", "FILE"))
    arguments = parser.parse_args()

    gmsh.initialize(readConfigFiles=False)
    gmsh.option.setNumber("General.Terminal", 0)
    gmsh.option.setNumber("Mesh.Binary", 1)
    makers[arguments.shape](arguments.divisions)
    for version, file in arguments.write:
        gmsh.option.setNumber("Mesh.MshFileVersion", float(version))
        gmsh.write(file)
    gmsh.finalize()


if __name__ == "__main__":
    main()
