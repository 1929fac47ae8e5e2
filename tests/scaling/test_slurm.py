"""The job scripts and `weft scale --slurm` on a real SLURM of two cores or more: see scripts/test-slurm."""

import os
import re
import shlex
import subprocess
import time
from collections.abc import Callable, Iterator
from pathlib import Path

import pytest
from test_command_line import BAR, LAUNCHER_SETTINGS, PROGRAM, summary, weft
from test_scale import ODD, has_picture, rows

pytestmark = pytest.mark.slurm

JOBS = Path(__file__).resolve().parents[2] / "jobs"
STEPS = 12000
TRANSIENT = BAR + f"[time]\nstep = 1e-4\nend = {STEPS}e-4\n[output]\nevery = 300\n"


def call(*words: str | Path, status: int = 0) -> str:
    outcome = subprocess.run(
        words,
        env=os.environ | LAUNCHER_SETTINGS,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        timeout=300,
        check=False,
    )
    assert outcome.returncode == status, outcome.stdout
    return outcome.stdout


def wait_until(condition: Callable[[], object]) -> None:
    deadline = time.monotonic() + 300
    while not condition():
        assert time.monotonic() < deadline, call("squeue", "--states=all")
        time.sleep(0.1)


def drain() -> None:
    wait_until(lambda: not call("squeue", "--noheader"))


def submit(*words: str | Path) -> str:
    return call("sbatch", "--parsable", "--output=log", *words).strip()


def state(job: str) -> str:
    return call("squeue", "--noheader", "--states=all", "--format=%T", f"--jobs={job}").strip()


def run_job(*words: str | Path, ending: str = "COMPLETED") -> str:
    job = submit(*words)
    drain()
    log = Path("log").read_text()
    assert state(job) == ending, log
    return log


@pytest.fixture(autouse=True)
def working_folder(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> Iterator[None]:
    # The tests cancel every job, so they must never meet a real cluster.
    assert "/weft-slurm." in os.environ.get("SLURM_CONF", ""), "run these with scripts/test-slurm"
    monkeypatch.chdir(tmp_path)
    Path("bar.toml").write_text(BAR)
    yield
    call("scancel", "--partition=local")
    drain()


@pytest.mark.parametrize("options", [["--ntasks=2"], ["--nodes=1", "--ntasks-per-node=2"]])
def test_mpi_job_binds_a_rank_to_each_core(options: list[str]) -> None:
    log = run_job(*options, JOBS / "mpi.sbatch", "bar.toml", "-o", ODD)
    assert re.search(r"2 ranks on cores \d+ \| \d+;", log)
    assert "notice" not in log
    assert [summary(ODD)["run"][key] for key in ("ranks", "threads")] == [2, 1]


@pytest.mark.parametrize("script, more", [("hybrid.sbatch", []), ("transient.sbatch", ["bar.out"])])
def test_the_tasks_of_a_node_are_the_users(script: str, more: list[str]) -> None:
    run_job("--nodes=1", "--ntasks-per-node=2", "--cpus-per-task=1", JOBS / script, "bar.toml", *more)
    assert summary()["run"]["ranks"] == 2
    run_job("--nodes=1", "--ntasks-per-node=1", "--cpus-per-task=1", JOBS / script, "bar.toml", *more)
    assert summary()["run"]["ranks"] == 1


def test_hybrid_job_gives_a_rank_its_cores() -> None:
    log = run_job(JOBS / "hybrid.sbatch", "bar.toml")
    assert re.search(r"1 rank on cores \d+[-,]\d+; threads pinned", log)
    assert "notice" not in log
    assert [summary()["run"][key] for key in ("ranks", "threads")] == [1, 2]


def test_symmetric_job_shares_the_rows_between_a_core_and_the_device() -> None:
    run_job("--ntasks=2", JOBS / "symmetric.sbatch", "bar.toml")
    assert [device["share"] > 0 for device in summary()["run"]["devices"]] == [True, True]


def test_scaling_job_uses_srun_up_to_the_whole_node_and_beyond() -> None:
    run_job(JOBS / "scaling.sbatch", "bar.toml", "-o", "out", "--repeats", "1")
    cores = int(rows()[-1]["cores"])
    assert f"has {cores} cores" in Path("out/study-1/cpu-1x1/run-1/report.txt").read_text()
    assert {row["oversubscribed"] for row in rows()} == {"no"}
    assert "srun" in Path("out/study-1/cpu-1x1/job.sh").read_text()

    layouts = ["--ranks", f"1,{cores + 1}", "--threads", "2", "--repeats", "1"]
    run_job(JOBS / "scaling.sbatch", "bar.toml", "-o", "out", *layouts)
    assert [row["oversubscribed"] for row in rows()] == ["no", "yes"]


def test_submitted_study_collects_itself() -> None:
    options = ["--ranks", "1,2", "--repeats", "2", "--partition", "local", "--time", "7"]
    weft("scale", "bar.toml", "-o", ODD, "--slurm", *options, "--sbatch=--hold", "--sbatch=--comment=a b")
    assert call("squeue", "--noheader", "--name=weft-cpu-2x1", "--format=%l %k") == "7:00 a b\n"
    weft("scale", "--collect", ODD, status=1)
    assert all("PENDING (JobHeld" in row["gap"] for row in rows(ODD))

    Path("bar.toml").write_text("edited while the jobs wait")
    call("scontrol", "release", ",".join(call("squeue", "--noheader", "--format=%i").split()))
    drain()
    assert [(row["ranks"], row["gap"], row["oversubscribed"]) for row in rows(ODD)] == [
        ("1", "", "no"),
        ("2", "", "no"),
    ]
    assert has_picture(ODD)
    assert "Speed-up" in Path(ODD, "study-1/collect.log").read_text()


def test_refused_failed_and_timed_out_jobs_are_gaps() -> None:
    launcher = "case {ranks}x{threads} in 2x1) exec sleep 600;; 1x2) exit 3;; esac; srun"
    options = ["--ranks", "1,2", "--threads", "1,2,1000", "--launcher", launcher, "--repeats", "1"]
    weft("scale", "bar.toml", "-o", "out", "--slurm", *options, status=1)
    sleeper = Path("out/study-1/cpu-2x1/job-id").read_text().strip()
    wait_until(lambda: state(sleeper) == "RUNNING")
    call("scontrol", "update", f"JobId={sleeper}", "EndTime=now+1")
    wait_until(Path("out/scaling.png").exists)
    table = {f"{row['ranks']}x{row['threads']}": row for row in rows()}
    assert table["1x1"]["speedup"] == "1"
    for layout, cause in (("2x1", "TIMEOUT"), ("1x2", "FAILED"), ("1x1000", "not submitted")):
        assert cause in table[layout]["gap"]
        assert table[layout]["seconds"] == ""


def test_bad_case_submits_nothing() -> None:
    before = call("squeue", "--noheader", "--states=all", "--format=%i").split()
    weft("scale", "bar.toml", "--slurm", "--ranks", "1,2", "--set", "boundary.top.value=0", status=2)
    assert set(call("squeue", "--noheader", "--states=all", "--format=%i").split()) <= set(before)


@pytest.mark.parametrize("interface", ["none", "pmi2"])
def test_srun_without_pmix_is_refused(interface: str) -> None:
    printed = call("srun", f"--mpi={interface}", "--ntasks=2", PROGRAM, "run", "bar.toml", status=2)
    assert "2 separate copies" in printed
    assert "--mpi=pmix" in printed
    assert not Path("bar.out").exists()


def test_launcher_of_another_mpi_is_refused() -> None:
    hydra = Path(os.environ["HYDRA"])
    if not hydra.exists():
        pytest.skip("MPICH's launcher is installed with micromamba, which is missing")
    assert "3 separate copies" in call(hydra, "-n", "3", PROGRAM, "run", "bar.toml", status=2)
    assert not Path("bar.out").exists()


def test_one_rank_in_a_larger_job_is_no_alarm() -> None:
    run = shlex.join([str(PROGRAM), "run", "bar.toml"])
    log = run_job("--ntasks=2", "--wrap", f"{run} && mpiexec -n 1 {run} && srun --mpi=none -n 1 {run}")
    assert log.count("on 1 rank") == 3


def test_transient_job_survives_its_time_limit_and_a_requeue() -> None:
    Path("slow.toml").write_text(TRANSIENT)
    checkpoint = Path("out/checkpoint.h5")
    job = submit("--ntasks=2", JOBS / "transient.sbatch", "slow.toml", "out")

    def interrupt(*command: str) -> None:
        """Once this turn of the job has written a step."""
        steps = set(Path("out").glob("solution-*.h5"))
        wait_until(lambda: set(Path("out").glob("solution-*.h5")) - steps)
        before = checkpoint.read_bytes() if checkpoint.exists() else b""
        call(*command)
        wait_until(lambda: state(job) == "PENDING")
        assert checkpoint.read_bytes() != before, Path("log").read_text()
        assert not Path("out/summary.json").exists()

    interrupt("scancel", "--batch", "--signal=USR1", job)
    interrupt("scontrol", "requeue", job)
    drain()
    assert state(job) == "COMPLETED", Path("log").read_text()
    assert "Restarts=2" in call("scontrol", "show", "job", job)
    assert Path("log").read_text().count("from step") == 2
    run_job(JOBS / "mpi.sbatch", "slow.toml")
    assert summary("out")["solution"] == pytest.approx(summary("slow.out")["solution"], rel=1e-7)


def test_failed_transient_job_is_not_requeued() -> None:
    Path("slow.toml").write_text(TRANSIENT)
    options = ["--set", "solver.max_iterations=1", "--", "-pc_type", "none"]
    assert "did not converge" in run_job(
        JOBS / "transient.sbatch", "slow.toml", "out", *options, ending="FAILED"
    )
