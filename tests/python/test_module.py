"""The Python package. Each script runs in a process of its own, since it starts MPI."""

import os
import signal
import subprocess
import sys
import textwrap
from pathlib import Path

import pytest
from test_command_line import LAUNCHER_SETTINGS, PROGRAM

pytestmark = pytest.mark.skipif(os.environ.get("WEFT_PYTHON_MODULE") == "OFF", reason="it was not built")

EXAMPLES = Path(__file__).resolve().parents[2] / "examples"
START = f"""
import warnings
from pathlib import Path
import numpy as np, weft
from pytest import approx, raises, warns
warnings.simplefilter("error", weft.ResultWarning)
EXAMPLES = Path({str(EXAMPLES)!r})
bar = dict(parameters=dict(k=2), mesh=dict(box=dict(cells=[6, 3, 3])), equation=dict(type="poisson", diffusivity="k"),
           boundary=dict(xmin=dict(value=0), xmax=dict(flux=8)))
"""


def start(folder, script, ranks=1):
    launcher = ["mpiexec", "-n", str(ranks), "--bind-to", "none"] if ranks > 1 else []
    return subprocess.Popen(
        [*launcher, sys.executable, "-B", "-c", START + textwrap.dedent(script)],
        cwd=folder,
        env=os.environ | LAUNCHER_SETTINGS | {"PYTHONPATH": str(PROGRAM.parents[1] / "python")},
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    )


def finish(process):
    try:
        output = process.communicate(timeout=120)[0]
    finally:
        process.terminate()
    assert process.returncode == 0, output
    return output


@pytest.fixture
def python(tmp_path):
    return lambda script, ranks=1: finish(start(tmp_path, script, ranks))


def test_every_kind_of_case_gives_what_the_program_writes(python):
    python("""
        import h5py, json, shutil
        transient = {"time.end": 0.2, "time.step": 0.002, "output.probes": [[1, 0, 0]]}
        grid = {"solver.method": "multigrid", "mesh.box": dict(cells=[8, 8, 8]), "equation.source": 1,
                "boundary": {"*": dict(value=0)}}
        for case, keys, name, table in [
            (bar, {}, "u", "convergence"),
            (bar, {"discretization.order": 2}, "u", "convergence"),
            (bar, {"discretization": dict(method="dg", order=2)}, "u", "convergence"),
            (bar, transient, "u", "probes"),
            (bar, grid, "u", "convergence"),
            (EXAMPLES / "naca0012.toml", {"solver.tolerance": 1e-2}, "pressure", "surface"),
            (EXAMPLES / "dendrite.toml", {"time.end": 1e-7}, "phase", "growth"),
        ]:
            model = weft.Model(case, keys, threads=1)
            result = model.solve()
            assert not Path("out").exists()
            model.solve(output="out")
            with h5py.File("out/solution.h5") as mesh, h5py.File(max(Path("out").glob("solution*.h5"), key=lambda p: p.stem)) as last:
                assert np.array_equal(result.points, mesh["mesh/points"])
                assert np.array_equal(result.fields[name], last[name])
                assert "flux" not in last or np.array_equal(result.fields["flux"], last["flux"])
            assert result.summary["solution"] == json.loads(Path("out/summary.json").read_text())["solution"]
            rows = len(Path(f"out/{table}.csv").read_text().splitlines()) - 1
            assert {len(column) for column in result.tables[table].values()} == {rows}
            shutil.rmtree("out")
    """)


def test_a_sweep_reads_the_mesh_once_and_follows_every_key(python):
    python("""
        Path("sink.msh").write_bytes((EXAMPLES / "../meshes/heat-sink.msh").read_bytes())
        model = weft.Model(EXAMPLES / "heat-sink.toml", {"mesh.file": Path("sink.msh").resolve(), "mesh.refine": 0})
        Path("sink.msh").unlink()
        for power in np.array([15, 30]):
            assert model.solve(set={"region.die.power": power}).summary["inflow"]["fins"] == approx(-power)

        model = weft.Model(bar, {"mesh.scale": "k", "boundary.lid": dict(where="z > 0.99 * k && x > k / 4", flux=0)})
        for k in (1, 3, 1):
            summary = model.solve({"k": k}).summary
            assert (summary["mesh"]["volume"], summary["solution"]["max"]) == approx((k**3, 8))
        with warns(weft.ResultWarning, match="unused_parameter"):
            model.solve({"kk": 1})
    """)


@pytest.mark.parametrize("ranks", [1, 2])
def test_a_mesh_from_arrays_keeps_its_order(python, ranks):
    python(
        """
        from mpi4py import MPI
        from scipy.sparse.linalg import spsolve
        box = weft.run(bar, {"discretization.order": 2})
        order = np.random.default_rng(1).permutation(len(box.points))
        points, cells = box.points[order], np.argsort(order)[box.cells["tetra10"]]
        assert np.allclose(points[cells[:, 8]], points[cells[:, [1, 3]]].mean(axis=1))
        assert (np.linalg.det(points[cells[:, 1:4]] - points[cells[:, :1]]) > 0).all()
        west = points[cells, 0].mean(axis=1) < 0.5
        mesh = weft.Mesh(points, cells, regions={"west": west, "east": np.flatnonzero(~west)})
        case = dict(equation=dict(type="poisson", diffusivity=1), region=dict(east=dict(diffusivity=4)), discretization=dict(order=2),
                    boundary=dict(left=dict(where="x < 1e-9", value=0), right=dict(where="x > 0.999", flux=4)))
        model = weft.Model(case, mesh=mesh if MPI.COMM_WORLD.rank == 0 else None)
        result, x = model.solve(), points[:, 0]
        assert np.allclose(result.points, points) and np.array_equal(result.regions["west"], np.flatnonzero(west))
        assert np.allclose(result.fields["u"], np.minimum(4 * x, 1.5 + x), atol=1e-6)
        assert np.allclose(spsolve(*model.assemble()), result.fields["u"], atol=1e-6)
        contact = {"contact.glue": dict(between=["west", "east"], resistance=1)}
        assert model.solve(set=contact).fields["u"].max() == approx(6.5, rel=1e-3)

        own = weft.run(bar, {"parameters.k": 1 + MPI.COMM_WORLD.rank}, comm=MPI.COMM_SELF).summary
        assert own["run"]["ranks"] == 1 and own["solution"]["max"] == approx(8 / (1 + MPI.COMM_WORLD.rank))
    """,
        ranks,
    )


def test_mixed_cells_keep_their_order_and_threads_take_turns(python):
    python("""
        from concurrent.futures import ThreadPoolExecutor
        points = [[0, 0], [1, 0], [1, 1], [0, 1], [2, 0]]
        mesh = weft.Mesh(points, {"quad": [[0, 1, 2, 3]], "triangle": [[1, 4, 2]]}, {"a": [0], "b": [1]})
        case = dict(equation=dict(type="poisson", diffusivity=1), boundary={"*": dict(value="x")})
        def solve(k):
            return weft.run(case, {"region.b.diffusivity": k}, mesh=mesh)
        for k, result in enumerate(ThreadPoolExecutor(3).map(solve, range(2, 12)), 2):
            assert list(result.cells) == ["quad", "triangle"] and list(result.regions["b"]) == [1]
            assert result.fields["flux"][:, 0] == approx([-1, -k])
    """)


def test_mistakes_are_exceptions_and_leave_the_module_usable(python):
    python("""
        square = [[0, 0], [1, 0], [1, 1], [0, 1]]
        plain = dict(equation=dict(type="poisson"))
        for arguments, message in [
            (dict(case="none.toml"), "none.toml"),
            (dict(case=bar, set={"equation.source": None}), "equation.source is None"),
            (dict(case=bar, set={"solver.petsc": "-ksp_type none_such"}), "none_such"),
            (dict(case=plain, mesh=weft.Mesh(square, [[1, 2, 3, 4]])), "count from 0"),
            (dict(case=plain, mesh=weft.Mesh(square, [[0.0, 1, 2]])), "must hold integers"),
            (dict(case=plain, mesh=weft.Mesh(square, [[0, 1]])), "has the shape"),
            (dict(case=bar, mesh=weft.Mesh(square, [[0, 1, 2]])), "Keep one of them"),
        ]:
            with raises(weft.InputError, match=message):
                weft.run(**arguments)
        with raises(weft.RunError, match="converge"):
            weft.run(bar, {"solver.max_iterations": 1, "mesh.refine": 2})
        assert weft.run(bar).fields["u"].max() == approx(4)
    """)


@pytest.mark.parametrize(
    "keys",
    [
        {"time.end": 1e4, "time.step": 1e-4},
        {
            "mesh.refine": 2,
            "solver.max_iterations": 10**9,
            "solver.petsc": "-ksp_type richardson -ksp_richardson_scale 1e-9 -pc_type jacobi",
        },
    ],
)
def test_ctrl_c_stops_a_run_and_keeps_the_model(tmp_path, keys):
    process = start(
        tmp_path,
        f"""
        import signal
        signal.signal(signal.SIGINT, signal.default_int_handler)
        model = weft.Model(bar, verbose=True)
        with raises(KeyboardInterrupt):
            model.solve(set={keys})
        assert model.solve().fields["u"].max() == approx(4)
    """,
    )
    for _ in ("of the check", "of the run"):
        next(line for line in process.stdout if line.startswith("setup"))
    process.send_signal(signal.SIGINT)
    finish(process)


def test_an_adaptive_model_has_estimates_and_sensitivities_for_each_solve(python):
    python("""
        # -k u'' = 1 with u = 0 at both ends has the mean 1 / (12 k).
        case = dict(parameters=dict(k=1), equation=dict(type="poisson", diffusivity="k", source=1),
                    boundary=dict(ends=dict(where="x < 1e-9 || x > 1 - 1e-9", value=0)),
                    report=dict(level=dict(mean="u")), output=dict(sensitivities=["k"]))
        box = weft.run(bar, {"mesh.box": dict(cells=[3, 3])})
        assert box.reports == box.estimates == box.sensitivities == {}
        mesh, adapt = weft.Mesh(box.points, box.cells), dict(goal="level", tolerance=5e-3)
        model = weft.Model(case | dict(adapt=adapt), mesh=mesh)
        for k in (2, 5):
            result = model.solve({"k": k})
            assert result.summary["adapt"][0]["unknowns"] == 16 < len(result.points) == len(result.fields["u"])
            assert len(result.fields["estimate"]) == len(result.cells["triangle"])
            assert result.estimates["level"]["error"] == approx(1 / (12 * k) - result.reports["level"], rel=0.5)
            assert result.sensitivities == {"level": {"k": approx(-1 / (12 * k**2), rel=6e-3)}}

        Path("case.toml").write_text('equation.type = "poisson"\\nboundary."*".value = "x"\\n[adapt]\\ntolerance = 0.1')
        plain = weft.Model(case, mesh=mesh)
        for assemble in (model.assemble, weft.Model("case.toml", mesh=mesh).assemble,
                         weft.Model(case, {"adapt": adapt}, mesh=mesh).assemble,
                         lambda: plain.assemble(set={"adapt.tolerance": 0.1})):
            with raises(weft.InputError, match=r"cannot go with .adapt."):
                assemble()
        assert plain.assemble()[0].shape == (16, 16)
    """)


@pytest.mark.parametrize("ranks", [1, 2])
def test_a_coupled_model_gives_each_field_where_it_lives(python, ranks):
    python(
        """
        from mpi4py import MPI
        box = weft.run(bar, {"mesh.box": dict(cells=[4, 2])})
        west = box.points[box.cells["triangle"], 0].mean(axis=1) < 0.5
        mesh = weft.Mesh(box.points, box.cells, regions={"west": west, "east": ~west})
        rollers = dict(left=dict(displacement=dict(x=0)), floor=dict(where="y < 1e-9", displacement=dict(y=0)))
        case = dict(parameters=dict(hot=1), report=dict(top=dict(max="T")), line=dict(mid={"from": [0, 0.5], "to": [1, 0.5]}),
                    field=dict(T=dict(type="poisson", boundary=dict(left=dict(where="x < 1e-9", value="hot"))),
                               rod=dict(type="elasticity", regions=["west"], young=1, poisson_ratio=0.3, plane="stress",
                                        thermal_strain="1e-3 * T", boundary=rollers)))
        model = weft.Model(case, mesh=mesh if MPI.COMM_WORLD.rank == 0 else None)
        for hot in (2, 3):
            result = model.solve({"hot": hot})
            x = result.points[:, 0]
            assert result.reports == {"top": approx(hot)} and "T {'min'" in repr(result) and "rod {" in repr(result)
            assert result.fields["rod"][:, 0] == approx(np.where(x > 0.5, np.nan, 1e-3 * hot * x), abs=1e-8, nan_ok=True)
            assert result.series["rod_stress"].shape == (1, len(x), 9)
            assert np.isnan(result.tables["line-mid"]["rod.x"][[0, -1]]).tolist() == [False, True]
        with raises(weft.InputError, match="assemble takes only Poisson"):
            model.assemble()
    """,
        ranks,
    )


def test_the_fit_recovers_its_parameters_in_a_few_solves(python):
    printed = python("""
        import runpy
        example = runpy.run_path(str(EXAMPLES / "fit.py"))
        found = example["fit"](example["synthetic_measurements"](k=40, h=900))
        assert found == approx(dict(k=40, h=900), rel=1e-3)
    """)
    assert printed.count("off by") <= 15
