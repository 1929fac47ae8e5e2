"""Runs across the hosts of scripts/local-hosts: see scripts/test-hosts."""

import shlex
import subprocess
from pathlib import Path

import h5py
import pytest
from test_command_line import PROGRAM, summary

pytestmark = pytest.mark.hosts

LOCAL_HOSTS = Path(__file__).resolve().parents[2] / "scripts/local-hosts"

CUBE = """\
[mesh]
box = { cells = [24, 20, 16] }
[equation]
type = "poisson"
diffusivity = "1 + x*y"
source = "sin(5*z)"
[boundary.xmin]
value = "y"
[boundary.zmax]
transfer = 3
ambient = 1
[solver]
tolerance = 1e-12
"""
TRANSIENT = (
    CUBE
    + "[time]\nstep = 1e-3\nend = 0.2\n[output]\nevery = 10\ncheckpoint = 10\nprobes = [[0.5, 0.5, 0.5]]\n"
)


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("WEFT_CACHE", str(tmp_path / "cache"))
    Path("cube.toml").write_text(CUBE)
    Path("transient.toml").write_text(TRANSIENT)


def on_hosts(count, script, *options, status=0):
    outcome = subprocess.run(
        ["timeout", "300", LOCAL_HOSTS, "--hosts", str(count), *options, "bash", "-c", script],
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        check=False,
    )
    assert outcome.returncode == status, outcome.stdout
    return outcome.stdout


def run(ranks, arguments, threads=1):
    return (
        f"mpirun --oversubscribe -n {ranks} {shlex.quote(str(PROGRAM))} run {arguments} --threads {threads}"
    )


def alone(arguments):
    subprocess.run(
        [PROGRAM, "run", *arguments.split(), "--threads", "1"], check=True, capture_output=True, timeout=300
    )


def assert_same_results(file, reference):
    """Every dataset: whole numbers exactly, and the others to the solver's tolerance."""
    with h5py.File(file) as found, h5py.File(reference) as expected:
        names = []
        expected.visititems(lambda name, item: names.append(name) if isinstance(item, h5py.Dataset) else None)
        assert "u" in names
        for name in names:
            assert found[name][...] == pytest.approx(expected[name][...], rel=0, abs=1e-8), name


def test_hosts_have_their_own_names_and_are_removed():
    names, networks, folder = [
        line.split()
        for line in on_hosts(
            4,
            "echo $(mpirun -n 4 hostname); echo $(mpirun -n 4 readlink /proc/self/ns/net); echo $WEFT_HOSTS",
        ).splitlines()
    ]
    assert sorted(names) == ["host1", "host2", "host3", "host4"] and len(set(networks)) == 4
    left = subprocess.run(
        "readlink /proc/[0-9]*/ns/net", shell=True, capture_output=True, text=True, check=False
    )
    assert not set(networks) & set(left.stdout.split()) and not Path(folder[0]).exists()


@pytest.mark.parametrize("hosts, ranks, threads", [(2, 2, 1), (4, 4, 1), (2, 2, 2), (3, 6, 2)])
def test_the_matrix_has_the_same_bits_and_the_output_is_whole(hosts, ranks, threads):
    alone("cube.toml -o alone --set output.matrix=true")
    on_hosts(hosts, run(ranks, "cube.toml -o out --set output.matrix=true", threads))
    assert [summary("out")["run"][key] for key in ("nodes", "ranks", "threads")] == [hosts, ranks, threads]
    for name in ("matrix.mtx", "rhs.mtx"):
        assert Path("out", name).read_bytes() == Path("alone", name).read_bytes()
    assert_same_results("out/solution.h5", "alone/solution.h5")


def test_results_are_read_in_parallel_as_a_mesh():
    alone("cube.toml -o alone")
    Path("again.toml").write_text(
        CUBE.replace("box = { cells = [24, 20, 16] }", 'file = "alone/solution.xdmf"')
    )
    on_hosts(3, run(3, "again.toml -o out"))
    assert_same_results("out/solution.h5", "alone/solution.h5")


def test_symmetric_mode_uses_the_device_of_each_host():
    alone("cube.toml -o alone")
    on_hosts(2, run(4, "cube.toml -o out --device all"))
    devices = summary("out")["run"]["devices"]
    assert [device["name"] == "cpu" for device in devices] == [True, False, False]
    assert all(device["share"] > 0 for device in devices)
    assert_same_results("out/solution.h5", "alone/solution.h5")


def test_an_error_on_one_host_ends_all_with_one_message():
    source = shlex.quote("equation.source=t > 0.003 && x + y + z > 2.8 ? log(-1) : 0")
    printed = on_hosts(4, run(4, f"transient.toml --set {source}", threads=2), "--delay", "1", status=2)
    assert printed.count("weft: ") == 1 and "source" in printed


def test_a_run_that_loses_a_host_goes_on_with_fewer():
    alone("transient.toml -o alone")
    on_hosts(
        3,
        f"""{run(3, "transient.toml -o out")} &
        until [[ -e out/solution-000030.h5 ]]; do sleep 0.01; done
        local-hosts --lose host3
        ! wait $! && [[ ! -e out/summary.json ]]""",
    )
    assert "from step" in on_hosts(2, run(2, "transient.toml -o out --restart out", threads=2))
    assert summary("out")["run"]["nodes"] == 2
    for step in range(0, 201, 10):
        assert_same_results(f"out/solution-{step:06}.h5", f"alone/solution-{step:06}.h5")
    assert Path("out/solution.xdmf").read_text() == Path("alone/solution.xdmf").read_text()
    assert len(Path("out/probes.csv").read_text().splitlines()) == 202


def test_two_hosts_cannot_share_an_output_folder():
    endless = f"{shlex.quote(str(PROGRAM))} run transient.toml -o out --set time.end=1e3 --threads 1"
    printed = on_hosts(
        2,
        f"""{endless} >/dev/null 2>&1 &
        until [[ -e out/checkpoint.h5 ]]; do sleep 0.01; done
        local-hosts --on host2 {shlex.quote(endless)}""",
        status=2,
    )
    assert "another run is writing" in printed
