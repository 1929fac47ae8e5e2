"""`weft scale` on this machine, the report's binding, and the check of the launcher."""

import csv
import json
import os
import shutil
from pathlib import Path

import pytest
from test_command_line import BAR, SQUARE, weft

ODD = "a b'c\"$(touch x) `d` %j,\\\n{ranks}"
ONCE = ("--repeats", "1")
# Runs one rank with no launcher, which is quick, whatever the layout.
ALONE = ("--launcher", "env")
NO_PICTURE = {"WEFT_PYTHON": "true"}

Row = dict[str, str]


def rows(folder: str | Path = "out", phase: str = "total") -> list[Row]:
    with Path(folder, "scaling.csv").open(newline="") as file:
        return [row for row in csv.DictReader(file) if row["phase"] == phase]


def has_picture(folder: str | Path) -> bool:
    return Path(folder, "scaling.png").read_bytes().startswith(b"\x89PNG")


@pytest.fixture(autouse=True)
def working_folder(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.chdir(tmp_path)
    Path("bar.toml").write_text(BAR)


def test_strong_study_with_odd_names() -> None:
    Path(ODD + ".toml").write_text(BAR)
    layouts = ["--ranks", "2,1", "--threads", "1,2", *ONCE]
    changes = ["--set", "mesh.box.cells=[3, 4, 5]", "--", "-pc_type", "lu"]
    printed = weft("scale", ODD + ".toml", "-o", ODD, *layouts, *changes).stdout
    table = rows(ODD)
    assert [row["ranks"] + row["threads"] for row in table] == ["11", "21", "12", "22"]
    assert {(r["case"], r["cells"], r["iterations"], r["gap"]) for r in table} == {
        (ODD + ".toml", "360", "1", "")
    }
    assert [float(row["replication"]) > 0 for row in table] == [False, True, True, True]
    assert table[-1]["oversubscribed"] == "yes" or len(os.sched_getaffinity(0)) >= 4
    assert "Speed-up and efficiency" in printed
    assert has_picture(ODD)
    assert not list(Path(ODD).rglob("*.h5"))
    assert not Path("x").exists()
    if table[1]["oversubscribed"] == "no":
        assert "2 ranks on cores" in Path(ODD, "study-1/cpu-2x1/run-1/report.txt").read_text()


def test_figures_are_medians_of_cells_per_second() -> None:
    layouts = ["--ranks", "1", "--threads", "1,4", "--repeats", "3"]
    weft("scale", "bar.toml", "-o", "out", "--weak", *layouts, *ALONE, **NO_PICTURE)
    for layout, times in (("cpu-1x1", [9, 2, 1]), ("cpu-1x4", [2.5, 3, 2])):
        for repeat, seconds in enumerate(times, 1):
            path = Path(f"out/study-1/{layout}/run-{repeat}/summary.json")
            summary = json.loads(path.read_text())
            summary["seconds"]["solve"] = seconds
            path.write_text(json.dumps(summary))
    weft("scale", "--collect", "out", **NO_PICTURE)
    first, second = rows(phase="solve")
    assert [first[key] for key in ("min_seconds", "seconds", "max_seconds", "speedup")] == [
        "1",
        "2",
        "9",
        "1",
    ]
    growth = int(second["cells"]) / int(first["cells"])
    assert growth == pytest.approx(4, rel=0.03)
    assert float(second["speedup"]) == pytest.approx(growth * 2 / 2.5, rel=1e-5)
    assert float(second["efficiency"]) == pytest.approx(growth * 2 / 2.5 / 4, rel=1e-5)

    Path("out/study-1/cpu-1x1/run-2/summary.json").write_text("{")
    weft("scale", "--collect", "out", status=1, **NO_PICTURE)
    first, second = rows(phase="solve")
    assert "damaged" in first["gap"]
    assert (second["seconds"], second["speedup"]) == ("2.5", "")


def test_weak_study_refines_a_file() -> None:
    Path("square.su2").write_text(SQUARE)
    Path("square.toml").write_text(
        "[mesh]\nfile = 'square.su2'\nrefine = 1\n[equation]\ntype = 'poisson'\n[boundary.floor]\nvalue = 1\n"
    )
    layouts = ["--ranks", "1", "--threads", "1,3", *ONCE, *ALONE]
    assert "nearest" in weft("scale", "square.toml", "--weak", *layouts, **NO_PICTURE).stderr
    assert [row["cells"] for row in rows("square-scaling.out")] == ["8", "32"]


def test_failures_are_gaps_and_earlier_studies_stay_apart(tmp_path: Path) -> None:
    weft("scale", "bar.toml", "-o", "out", "--ranks", "1", *ONCE, *ALONE, **NO_PICTURE)
    options = ["--ranks", "1,2", "--device", "cpu,opencl", *ONCE, *ALONE]
    no_device = {"OCL_ICD_VENDORS": str(tmp_path)}
    printed = weft("scale", "bar.toml", "-o", "out", *options, status=1, **no_device, **NO_PICTURE).stdout
    good, too_few_ranks, failed, _ = rows()
    assert (good["gap"], good["speedup"]) == ("", "1")
    for row, cause in ((too_few_ranks, "1 x 1, not 2 x 1"), (failed, "OpenCL")):
        assert cause in row["gap"]
        assert cause in printed
        assert row["seconds"] == row["speedup"] == ""

    weft("scale", "--collect", "out/study-1", **NO_PICTURE)
    assert (len(rows("out/study-1")), len(rows())) == (1, 4)
    weft("plot", "out")
    assert has_picture("out")


def test_runs_get_the_first_environment_and_all_the_cores() -> None:
    launcher = "env >seen; grep Cpus_allowed_list /proc/self/status >cores; env"
    options = ["--ranks", "1", *ONCE, "--launcher", launcher]
    weft("scale", "bar.toml", *options, OMP_PROC_BIND="close", OMP_PLACES="cores", **NO_PICTURE)
    assert "OMPI_MCA_btl" not in Path("seen").read_text()
    assert Path("cores").read_text() in Path("/proc/self/status").read_text()


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("", "case file"),
        ("bar.toml --ranks 1,0", "--ranks"),
        ("bar.toml --time 5", "--slurm"),
        ("bar.toml --slurm", "--ranks"),
        ("bar.toml --set boundary.top.value=0", "xmin"),
        ("bar.toml -o bar.toml/out", "cannot be written"),
        ("bar.toml -o .", "would be lost"),
        ("--collect .", "no study"),
        ("--collect . --weak", "nothing else"),
    ],
)
def test_bad_input_is_refused_before_anything_is_written(arguments: str, cause: str) -> None:
    Path("scaling.csv").write_text("mine")
    assert cause in weft("scale", *arguments.split(), status=2).stderr
    assert sorted(os.listdir()) == ["bar.toml", "scaling.csv"]
    assert Path("scaling.csv").read_text() == "mine"


def test_slurm_study_needs_sbatch(tmp_path: Path) -> None:
    Path("timeout").symlink_to(shutil.which("timeout") or "")
    outcome = weft("scale", "bar.toml", "--ranks", "1", "--slurm", status=2, PATH=str(tmp_path))
    assert "sbatch cannot be run" in outcome.stderr
    assert not Path("bar-scaling.out").exists()


def test_unbound_ranks_with_pinned_threads_get_a_notice() -> None:
    outcome = weft("run", "bar.toml", "--threads", "1", ranks=3, OMP_PROC_BIND="close")
    assert "Binding: 1 node" in outcome.stdout
    assert "3 ranks sharing cores" in outcome.stdout
    assert "oversubscribed" in outcome.stderr


def test_separate_copies_are_refused() -> None:
    assert "4 separate copies" in weft("run", "bar.toml", status=2, PMI_SIZE="4").stderr
    assert not Path("bar.out").exists()
    # An mpirun of one rank, whose daemons srun started on four nodes.
    weft("run", "bar.toml", OMPI_COMM_WORLD_SIZE="1", SLURM_STEP_NUM_TASKS="4")


def test_prediction_adds_the_network_to_the_time_of_computing() -> None:
    network = ("--latency", "1000", "--bandwidth", "0.001")
    printed = weft("scale", "bar.toml", "-o", "out", "--ranks", "1,3", *ONCE, *network, **NO_PICTURE).stdout
    assert "Prediction, not measured: a latency of 1000 us and 0.001 GB/s" in printed
    for layout, is_crowded in (("cpu-1x1", False), ("cpu-3x1", True)):
        file = Path("out/study-1", layout, "run-1/summary.json")
        summary = json.loads(file.read_text())
        summary["run"]["oversubscribed"] = is_crowded
        summary["seconds"]["assemble"] = 100 if is_crowded else 6
        summary["partition"] = {"imbalance": 1, "replication": 0.5 * is_crowded}
        counts = {"messages": 40, "bytes": 10**9, "exchanges": 20, "global_sums": 5}
        summary["communication"]["assemble"] = {key: count * is_crowded for key, count in counts.items()}
        file.write_text(json.dumps(summary))

    weft("scale", "--collect", "out", "--latency", "1e5", "--bandwidth", "2", **NO_PICTURE)
    with Path("out/prediction.csv").open(newline="") as table:
        seconds = [row["predicted_seconds"] for row in csv.DictReader(table) if row["phase"] == "assemble"]
    assert [float(each) for each in seconds] == pytest.approx([6, 6 * 1.5 / 3 + (20 + 5 * 2) * 0.1 + 0.5])
    assert "--bandwidth" in weft("scale", "bar.toml", "--latency", "1", status=2).stderr


@pytest.mark.parametrize("large", ["mesh.refine=9", "mesh.box.cells=[9000, 3000, 3000]"])
def test_a_mesh_too_large_for_this_machine_is_checked_on_a_coarser_one(large: str) -> None:
    outcome = weft("scale", "bar.toml", "--set", large, "--set", "boundary.top.value=0", status=2)
    assert "Checking the case here, with mesh." in outcome.stdout
    assert "top" in outcome.stderr and "memory" not in outcome.stderr


def test_a_file_too_large_for_this_machine_is_not_read() -> None:
    with Path("large.msh").open("wb") as file:
        file.truncate(10**12)
    Path("bar.toml").write_text(
        BAR.replace("box = { cells = [12, 4, 4], size = [3, 1, 1] }", 'file = "large.msh"')
    )
    options = ("--weak", "--ranks", "1", "--launcher", "false", *ONCE)
    errors = weft("scale", "bar.toml", *options, status=1, **NO_PICTURE).stderr
    assert "too large to check on this machine" in errors and "no result" in errors
