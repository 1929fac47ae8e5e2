"""Transient runs that are signalled, killed or out of disk, and then restarted."""

import json
import os
import random
import resource
import signal
import subprocess
import time
from pathlib import Path

import meshio
import pytest

PROGRAM = str(Path(os.environ["WEFT"]).resolve())

# u = t, so a result shows whether a step was lost or taken twice.
CASE = """\
[mesh]
box = { cells = [6, 6] }
[equation]
type = "poisson"
source = 1
[time]
step = 1
end = 1e5
[output]
probes = [[0.5, 0.5]]
"""
RUN = [PROGRAM, "run", "case.toml", "-o", "out", "--threads", "1"]


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("case.toml").write_text(CASE)


def start(*command):
    """Returns once the run has replaced the time series, so that it is past its first steps."""

    def series():
        return Path("out/solution.xdmf").read_text() if Path("out/solution.xdmf").exists() else ""

    before = series()
    run = subprocess.Popen(
        command, stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True
    )
    while series() == before:
        assert run.poll() is None, run.stderr.read()
        time.sleep(0.005)
    return run


def frame_times():
    with meshio.xdmf.TimeSeriesReader("out/solution.xdmf") as reader:
        reader.read_points_cells()
        frames = [reader.read_data(i) for i in range(reader.num_steps)]
    for instant, vertex_data, _ in frames:
        assert vertex_data["u"] == pytest.approx(instant, rel=1e-6)
    return [instant for instant, _, _ in frames]


def finish(every):
    """Restarts for a few more steps, and checks that the whole history is there."""
    end = round(frame_times()[-1]) + 3 * every
    options = ["--restart", "out", "--set", f"time.end={end}", "--set", f"output.every={every}"]
    subprocess.run([*RUN, *options], check=True, timeout=120, stdout=subprocess.DEVNULL)
    assert json.loads(Path("out/summary.json").read_text())["solution"]["mean"] == pytest.approx(end)
    assert frame_times() == list(range(0, end + 1, every))
    rows = Path("out/probes.csv").read_text().split("\n")[1:-1]
    assert [float(row.split(",")[0]) for row in rows] == pytest.approx(range(end + 1))


@pytest.mark.parametrize("name, ranks", [("SIGTERM", 1), ("SIGUSR1", 1), ("SIGUSR1", 2)])
def test_a_signal_writes_a_checkpoint_and_stops(name, ranks):
    # Only one rank gets the signal: the last to write its process id.
    launcher = ["mpiexec", "-n", str(ranks)] if ranks > 1 else []
    run = start(*launcher, "sh", "-c", 'echo $$ >>ids; exec "$@"', "sh", *RUN, "--set", "output.every=50")
    os.kill(int(Path("ids").read_text().split()[-1]), getattr(signal, name))
    _, errors = run.communicate(timeout=120)
    assert run.returncode == 1
    assert errors.count(f"stopped by {name}") == 1 and "--restart out" in errors
    assert not Path("out/summary.json").exists()
    finish(every=50)


def test_a_kill_at_any_moment_leaves_a_series_and_a_checkpoint():
    moments = random.Random(1)
    options = ["--set", "output.every=4", "--set", "output.checkpoint=3"]
    for attempt in range(8):
        run = start(*RUN, *options, *(["--restart", "out"] if attempt > 0 else []))
        while not Path("out/checkpoint.h5").exists():
            time.sleep(0.005)
        time.sleep(moments.uniform(0, 0.03))
        run.kill()
        run.communicate()
        assert frame_times()
    finish(every=4)


# Both files grow with the probes' history. The checkpoint starts larger, and the table grows faster.
@pytest.mark.parametrize("most_bytes, file", [(300_000, "checkpoint.h5"), (1_500_000, "probes.csv")])
def test_a_file_that_cannot_be_written_leaves_them_too(monkeypatch, most_bytes, file):
    monkeypatch.setenv("UCX_TLS", "self")  # Its shared memory is a file too, and over the limit.

    def limit_files():
        resource.setrlimit(resource.RLIMIT_FSIZE, (most_bytes, most_bytes))

    options = ["--set", "output.every=1000", "--set", "output.checkpoint=1000"]
    options += ["--set", f"output.probes={[[0.5, 0.5]] * 12}"]
    run = subprocess.run(
        [*RUN, *options], preexec_fn=limit_files, capture_output=True, text=True, timeout=120, check=False
    )
    assert run.returncode == 1 and f"{file}: cannot be written" in run.stderr
    finish(every=1000)


# Nothing happens until t = 2, and the step after that never ends. A later jump leaves a part of it finished.
@pytest.mark.parametrize("ranks, jump", [(1, 2.5), (2, 2)])
def test_a_signal_abandons_a_long_step(ranks, jump):
    launcher = ["mpiexec", "-n", str(ranks)] if ranks > 1 else []
    endless = ["-ksp_type", "richardson", "-ksp_richardson_scale", "1e-12", "-pc_type", "none"]
    changes = [f"equation.source=t > {jump} ? 1 : 0", "output.every=1", "solver.max_iterations=1000000000"]
    options = [word for change in changes for word in ("--set", change)]
    run = start(*launcher, *RUN, *options, "--", *endless)
    while not Path("out/solution-000002.h5").exists():
        assert run.poll() is None, run.stderr.read()
        time.sleep(0.005)
    time.sleep(0.2)
    run.terminate()
    _, errors = run.communicate(timeout=120)
    assert run.returncode != 0
    assert "after step 2 of 100000, at t = 2, which is saved; the next was abandoned" in errors
    subprocess.run([*RUN, *options, "--restart", "out", "--set", "time.end=5"], check=True, timeout=120)
    assert json.loads(Path("out/summary.json").read_text())["solution"]["mean"] == pytest.approx(5 - jump)
