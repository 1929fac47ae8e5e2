"""What a run writes and replaces, and where."""

import fcntl
import os
import subprocess
from pathlib import Path

import pytest
from test_command_line import BAR, PROGRAM, SQUARE, summary, weft

STEPS = "[time]\nstep = 1\nend = 3\n[output]\nevery = 1\nprobes = [[1, 0.5, 0.5]]\n"


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("bar.toml").write_text(BAR)
    Path("steps.toml").write_text(BAR + STEPS)


def test_writing_grows_in_proportion_to_the_steps():
    def written(steps):
        script = (
            '"$0" run steps.toml --set mesh.box.cells=[1,1,1] --set time.end=$1 >/dev/null && cat /proc/$$/io'
        )
        counts = subprocess.check_output(["sh", "-c", script, PROGRAM, str(steps)], text=True, timeout=120)
        return int(counts.split("wchar:")[1].split()[0])

    assert written(300) < 11 * written(30)


@pytest.mark.parametrize("mpi_io", ["ompio", "^ompio"])
def test_a_long_path_with_a_colon_is_written_in_parallel(mpi_io):
    folder = f"{'d' * 200}/run-12:31{'e' * 200}"
    weft("run", "bar.toml", "-o", folder, ranks=2, OMPI_MCA_io=mpi_io)
    assert summary(folder)["solution"]["max"] == pytest.approx(6)
    assert sorted(os.listdir(folder)) == [
        "case.toml",
        "convergence.csv",
        "solution.h5",
        "solution.xdmf",
        "summary.json",
    ]


def test_what_is_replaced_is_said():
    first = weft("run", "steps.toml")
    assert "replace" not in first.stderr and "in place of" not in first.stdout
    again = weft("run", "steps.toml").stderr
    assert "a finished run, which this one will replace: 4 written steps and a checkpoint" in again
    assert "replace" not in weft("run", "steps.toml", "--restart", "steps.out", "--set", "time.end=4").stderr
    assert "5 written steps" in weft("run", "bar.toml", "-o", "steps.out").stderr
    assert "in place of the earlier results" in weft("run", "bar.toml", "-o", "steps.out").stdout

    Path("square.su2").write_text(SQUARE)
    assert "replaced" not in weft("mesh", "convert", "square.su2", "a.xdmf").stderr
    assert "replaced the earlier a.xdmf" in weft("mesh", "convert", "square.su2", "a.xdmf").stderr


def test_the_lock_is_on_a_regular_file_and_a_stale_one_does_not_hold():
    Path("bar.out/.weft-partial-run").mkdir(parents=True)
    with Path("bar.out/.weft-partial-run/lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        assert "another run" in weft("run", "bar.toml", status=2).stderr
        assert Path(lock.name).exists()
    weft("run", "bar.toml")
    assert not Path("bar.out/.weft-partial-run").exists()
