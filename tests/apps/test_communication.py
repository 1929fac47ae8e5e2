"""The summary's counts of what the ranks send."""

from pathlib import Path

import pytest
from test_command_line import BAR, summary, weft

CONVECTION = ("--set", "equation.type=convection-diffusion", "--set", "equation.velocity=[9, 1, 0]")


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("bar.toml").write_text(BAR.replace("12, 4, 4", "36, 12, 12"))


def for_each_iteration(*options):
    """What the solve's counts gain from a tighter tolerance, over the iterations that it adds."""
    runs = []
    for tolerance in ("1e-5", "1e-10"):
        weft("run", "bar.toml", "--set", f"solver.tolerance={tolerance}", *options, ranks=2)
        runs.append(summary()["communication"]["solve"] | {"iterations": summary()["solver"]["iterations"]})
    gains = {key: runs[1][key] - runs[0][key] for key in runs[0]}
    assert gains["iterations"] > 2
    return {key: gain / gains["iterations"] for key, gain in gains.items()}


@pytest.mark.parametrize("options", [(), CONVECTION])
def test_an_iteration_on_the_threads_makes_two_global_sums(options):
    assert for_each_iteration("--threads", "2", *options)["global_sums"] == 2
    assert summary()["solver"]["backend"] == "threads"


def test_the_messages_of_petsc_are_counted_too():
    counts = for_each_iteration("--", "-pc_type", "jacobi", "-ksp_type", "cg")
    assert [counts[key] for key in ("messages", "exchanges", "global_sums")] == [1, 1, 3]
    assert 8 * 13**2 <= counts["bytes"] <= 2 * 8 * 13**2  # A cross-section has 13 x 13 vertices.


def test_one_rank_sends_nothing():
    weft("run", "bar.toml")
    assert summary()["communication"]["total"] == {
        "messages": 0,
        "bytes": 0,
        "exchanges": 0,
        "global_sums": 0,
    }
