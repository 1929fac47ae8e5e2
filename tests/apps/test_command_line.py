"""The program as users start it. The environment variable WEFT names it."""

import json
import os
import subprocess
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import pytest

PROGRAM = Path(os.environ["WEFT"]).resolve()

BAR = """\
[mesh]
box = { cells = [12, 4, 4], size = [3, 1, 1] }
[equation]
type = "poisson"
[boundary.xmin]
value = 0
[boundary.xmax]
flux = 2
"""

SQUARE = """\
NDIME= 2
NELEM= 2
5 0 1 2
5 0 2 3
NPOIN= 4
0 0
2 0
2 3
0 3
NMARK= 1
MARKER_TAG= floor
MARKER_ELEMS= 1
3 0 1
"""

# Open MPI's settings; other implementations need none.
LAUNCHER_SETTINGS = {
    "OMPI_ALLOW_RUN_AS_ROOT": "1",
    "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
    "OMPI_MCA_rmaps_base_oversubscribe": "1",
    "PRTE_MCA_rmaps_default_mapping_policy": ":oversubscribe",
    "OMP_WAIT_POLICY": "passive",
}

Outcome = subprocess.CompletedProcess[str]


def weft(
    *arguments: str,
    ranks: int = 1,
    status: int = 0,
    limit: int = 120,
    wrapper: Sequence[str] = (),
    **variables: str,
) -> Outcome:
    """Runs the program and checks its exit status. A hang ends with the status of `timeout`."""
    launcher = ["mpiexec", "-n", str(ranks), "--bind-to", "none"] if ranks > 1 else []
    inherited = {name: value for name, value in os.environ.items() if name != "OMP_NUM_THREADS"}
    outcome = subprocess.run(
        ["timeout", "--kill-after=10", str(limit), *launcher, *wrapper, str(PROGRAM), *arguments],
        env=inherited | LAUNCHER_SETTINGS | variables,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        check=False,
    )
    assert outcome.returncode == status, outcome.stdout + outcome.stderr
    return outcome


def summary(folder: str = "bar.out") -> Any:
    return json.loads(Path(folder, "summary.json").read_text())


@pytest.fixture(autouse=True)
def working_folder(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.chdir(tmp_path)
    Path("bar.toml").write_text(BAR)
    Path("square.su2").write_text(SQUARE)


def test_an_adaptive_run_gives_the_notices_of_its_last_round() -> None:
    Path("bar.toml").write_text(
        BAR.replace("value = 0", "flux = -2")
        + '[boundary.ymin]\nflux = "x - 1.5"\n[adapt]\ntolerance = 0.01\n'
    )
    outcome = weft("run", "bar.toml")
    assert len(summary()["adapt"]) > 1
    assert outcome.stderr.count("nothing fixes the level of u") == 1


def test_run_names_its_folder_after_the_case_and_reports_once() -> None:
    alone = weft("run", "bar.toml")
    assert alone.stderr == ""
    assert "bar.out" in alone.stdout
    assert summary()["solution"]["max"] == pytest.approx(6)

    together = weft("run", "bar.toml", ranks=3)
    assert summary()["run"]["ranks"] == 3
    assert summary()["solution"]["max"] == pytest.approx(6)
    assert together.stdout.count("bar.out") == alone.stdout.count("bar.out")


def test_options_reach_the_run() -> None:
    settings = ["--set", "boundary.xmax.flux=5", "--set", "mesh.box.cells=[2, 2, 2]"]
    weft("run", *settings, "bar.toml", "-o", "new/földer one", "--threads", "3")
    result = summary("new/földer one")
    assert (result["run"]["threads"], result["mesh"]["vertices"]) == (3, 27)
    assert result["solution"]["max"] == pytest.approx(15)


def test_help_lists_the_commands() -> None:
    text = weft("--help").stdout
    assert all(command in text for command in ("run", "mesh", "bench"))


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("run", "CASE"),
        ("run absent.toml", "absent.toml"),
        ("run square.su2", "square.su2:"),
        ("run bar.toml --thread-count 2", "--thread-count"),
        ("run bar.toml --threads 0", "--threads"),
        ("run bar.toml --device gpu", "opencl"),
        ("run bar.toml -- -ksp_type nonsense", "nonsense"),
        ("mesh info absent.msh", "absent.msh"),
        ("mesh convert square.su2 square.vtk", ".xdmf"),
    ],
)
def test_bad_usage_has_status_2(arguments: str, cause: str) -> None:
    assert cause.lower() in weft(*arguments.split(), status=2).stderr.lower()
    assert not Path("bar.out").exists()


@pytest.mark.parametrize(
    ("arguments", "status", "cause"),
    [
        ("--no-such-option", 2, "--no-such-option"),
        ("--set equation.sorce=1", 2, "Did you mean"),
        ("--set equation.diffusivity=2.8-x", 2, "negative"),
        ("--set solver.max_iterations=1", 1, "did not converge"),
    ],
)
def test_three_ranks_end_with_one_message(arguments: str, status: int, cause: str) -> None:
    outcome = weft("run", "bar.toml", *arguments.split(), ranks=3, status=status)
    assert outcome.stderr.count(cause) == 1, outcome.stderr
    assert cause not in outcome.stdout


def test_petsc_options_pass_through_and_override_the_case() -> None:
    in_case = ["--set", "solver.petsc=-ksp_converged_reason -pc_type jacobi"]
    assert "Linear solve converged" in weft("run", "bar.toml", *in_case).stdout
    assert summary()["solver"]["iterations"] > 10
    weft("run", "bar.toml", *in_case, "--", "-pc_type", "lu")
    assert summary()["solver"]["iterations"] == 1


def test_misspelt_petsc_option_is_noticed() -> None:
    assert "-ksp_monitr" in weft("run", "bar.toml", "--", "-ksp_monitr").stderr


def test_mesh_info_prints_what_the_summary_holds() -> None:
    text = weft("mesh", "info", "square.su2").stdout
    assert "floor" in text
    assert "triangle" in text

    mesh = json.loads(weft("mesh", "info", "square.su2", "--json", ranks=3).stdout)
    assert (mesh["dimension"], mesh["vertices"], mesh["cells"], mesh["parts"]) == (2, 4, 2, 1)
    assert (mesh["volume"], mesh["boundaries"]) == (pytest.approx(6), {"floor": pytest.approx(2)})

    case = '[mesh]\nfile = "square.su2"\n[equation]\ntype = "poisson"\n[boundary.floor]\nvalue = 1\n'
    Path("square.toml").write_text(case)
    weft("run", "square.toml", ranks=3)
    assert summary("square.out")["mesh"] == mesh


def test_converted_mesh_is_the_same_mesh() -> None:
    weft("mesh", "convert", "square.su2", "a & b.xdmf", ranks=2)
    before, after = (weft("mesh", "info", name, "--json").stdout for name in ("square.su2", "a & b.xdmf"))
    assert json.loads(after) == json.loads(before)


def test_bench_prints_json_and_writes_nothing() -> None:
    figures = json.loads(weft("bench", "bar.toml", "--threads", "1", "--json").stdout)
    assert figures["items"] == 12 * 4 * 4 * 6
    assert figures["ns_per_item"] > 0
    assert figures["roofline_fraction"] > 0
    assert not Path("bar.out").exists()


def test_bench_times_the_iterations_that_a_run_takes() -> None:
    options = ("bar.toml", "--threads", "1", "--set", "mesh.box.cells=[24, 12, 12]")
    figures = json.loads(weft("bench", *options, "--solve", "--seconds", "0", "--json").stdout)
    weft("run", *options)
    solver = json.loads(Path("bar.out/summary.json").read_text())["solver"]
    assert figures["items"] == 25 * 13 * 13
    assert figures["method"] == solver["method"] == "cg + aggregation"
    assert figures["iterations"] == solver["iterations"]
    assert figures["roofline_fraction"] > 0
    assert "steady" in weft("bench", *options, "--solve", "--set", "time.end=1", status=2).stderr


def test_dry_run_checks_the_case_and_estimates_memory() -> None:
    assert "memory" in weft("run", "bar.toml", "--dry-run").stdout.lower()
    for mistake in ("boundary.top.value=0", "equation.source=log(1 - x)"):
        weft("run", "bar.toml", "--dry-run", "--set", mistake, status=2)
    assert not Path("bar.out").exists()


@pytest.mark.skipif(os.environ.get("WEFT_OPENCL") == "OFF", reason="built without OpenCL")
def test_missing_device_is_an_error(tmp_path: Path) -> None:
    drivers = tmp_path / "drivers"
    drivers.mkdir()
    outcome = weft("run", "bar.toml", "--device", "opencl", ranks=2, status=2, OCL_ICD_VENDORS=str(drivers))
    assert outcome.stderr.count("no OpenCL device") == 1
    assert not Path("bar.out").exists()


@pytest.mark.parametrize("ranks", [1, 2, 3])
def test_default_threads_never_oversubscribe(ranks: int) -> None:
    weft("run", "bar.toml", ranks=ranks)
    assert 1 <= summary()["run"]["threads"] <= max(1, len(os.sched_getaffinity(0)) // ranks)


def test_thread_count_comes_from_the_option_then_the_environment() -> None:
    weft("run", "bar.toml", OMP_NUM_THREADS="3")
    assert summary()["run"]["threads"] == 3
    weft("run", "bar.toml", "--threads", "1", OMP_NUM_THREADS="3")
    assert summary()["run"]["threads"] == 1


def test_convection_works_with_ranks_that_have_no_rows() -> None:
    changes = ["mesh.box={cells=[1,1]}", "equation.type=convection-diffusion", "equation.velocity=[1,0]"]
    options = [word for change in [*changes, "equation.source=2"] for word in ("--set", change)]
    weft("run", "bar.toml", "--threads", "1", *options, ranks=5)
    assert summary()["solution"]["max"] == pytest.approx(2)


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        (["equation.capacity=1+9*u^2", "time.step=0.5", "time.end=1"], "Remove time.step"),
        (["output.probes=[[3.001,0.4,0.4]]"], "just outside"),
    ],
)
def test_doubtful_results_get_a_notice(changes: list[str], words: str) -> None:
    options = [word for change in changes for word in ("--set", change)]
    assert words in weft("run", "bar.toml", *options).stderr


def test_a_forgotten_material_and_loose_bodies_get_notices() -> None:
    Path("two.msh").write_text(
        "$MeshFormat\n2.2 0 8\n$EndMeshFormat\n$Nodes\n6\n1 0 0 0\n2 1 0 0\n3 0 1 0\n4 1 0 0\n5 1 1 0\n6 0 1 0\n"
        "$EndNodes\n$Elements\n2\n1 2 2 7 1 1 2 3\n2 2 2 8 2 4 5 6\n$EndElements\n"
    )
    Path("two.toml").write_text(
        "[mesh]\nfile = 'two.msh'\n[equation]\ntype = 'poisson'\n[region.7]\ndiffusivity = 5\n"
        "[boundary.'*']\nvalue = 1\n"
    )
    notices = weft("run", "two.toml").stderr
    assert "2 bodies" in notices
    assert "default of 1 in: 8" in notices


def test_partitions_are_balanced_and_near_those_of_serial_metis() -> None:
    cells = "mesh.box.cells=[60, 30, 30]"
    for row in json.loads(weft("bench", "bar.toml", "--set", cells, "--parts", "3,32", "--json").stdout):
        assert row["weft"]["imbalance"] < 1.05
        assert row["weft"]["replication"] < 1.3 * row["serial_metis"]["replication"]
    assert "only 325 vertices" in weft("bench", "bar.toml", "--parts", "326", status=2).stderr


def test_a_restart_says_what_it_will_lose() -> None:
    steps = ["run", "bar.toml", "--set", "time.step=1", "--set", "time.end=2"]
    for folder in ("first", "second"):
        weft(*steps, "-o", folder, "--set", "output.probes=[[1, 0.5, 0.5]]")
    notices = weft(*steps, "-o", "second", "--restart", "first").stderr
    assert "results in second will be replaced" in notices and "1 probe" in notices
    assert "replace" not in weft(*steps, "-o", "first", "--restart", "first").stderr
