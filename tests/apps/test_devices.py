"""The commands for OpenCL devices, on whichever is present."""

import json
import os
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from test_command_line import BAR, summary, weft

pytestmark = pytest.mark.skipif(os.environ.get("WEFT_OPENCL") == "OFF", reason="built without OpenCL")


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("WEFT_CACHE", str(tmp_path / "cache"))
    Path("bar.toml").write_text(BAR)


def test_every_published_variant_matches_the_reference():
    def table(*precision):
        options = ["--device", "opencl", "--cells", "100", "--degrees", "2", "--seconds", "0", "--json"]
        return json.loads(weft("bench", "--kernels", *options, *precision, limit=900).stdout)["kernels"]

    with ThreadPoolExecutor() as pool:
        doubles, singles = pool.submit(table), pool.submit(table, "--single")
    for rows, least, most in ((doubles.result(), 0, 1e-13), (singles.result(), 1e-9, 1e-4)):
        assert all(least <= row["error"] < most for row in rows)
        assert {row["family"] for row in rows} == {"REG", "SHM", "PHI"}
        assert len({(row["equation"], row["shape"], row["order"], row["local"]) for row in rows}) == 70


def test_runs_use_the_tuning_and_do_without_a_damaged_one():
    assert "not tuned" in weft("devices").stdout
    tuned = json.loads(weft("tune", "bar.toml", "--seconds", "0", "--json", ranks=2).stdout)
    assert [kernel["kernel"] for kernel in tuned["kernels"]] == ["laplace, tetrahedron, uniform"]
    assert any(device["tuned"] for device in json.loads(weft("devices", "--json").stdout))

    def variants():
        return json.loads(weft("bench", "bar.toml", "--device", "opencl", "--seconds", "0", "--json").stdout)[
            "variants"
        ]

    file = Path(tuned["file"])
    assert "padding 1" in variants()["laplace, tetrahedron, uniform"]
    file.write_text(file.read_text().replace('"padding": 1', '"padding": 0'))
    assert "padding 0" in variants()["laplace, tetrahedron, uniform"]

    file.write_text(file.read_text()[:40])
    assert weft("run", "bar.toml", "--device", "opencl", ranks=3).stderr.count("is damaged") == 1
    assert summary()["solution"]["max"] == pytest.approx(6)


def test_tuning_needs_a_cache_that_can_be_written():
    assert "WEFT_CACHE" in weft("tune", status=2, WEFT_CACHE="bar.toml/cache").stderr


@pytest.mark.parametrize("ranks, threads", [(1, 1), (1, 2), (3, 1), (2, 2)])
def test_symmetric_mode_reports_each_share(ranks, threads):
    weft("run", "bar.toml", "--device", "all", "--threads", str(threads), ranks=ranks)
    assert summary()["solution"]["max"] == pytest.approx(6)
    devices = summary()["run"]["devices"]
    assert devices[0]["name"] == "cpu" and len(devices) >= 2
    assert sum(device["share"] for device in devices) == pytest.approx(1)


def test_ranks_share_out_the_devices_of_their_node():
    weft("run", "bar.toml", "--device", "opencl", ranks=4, POCL_DEVICES="basic basic")
    devices = summary()["run"]["devices"]
    if "basic" not in devices[0]["name"] and "cpu-minimal" not in devices[0]["name"]:
        pytest.skip("PoCL is not the device here")
    assert [device["share"] for device in devices] == pytest.approx([0.5, 0.5], abs=0.1)


def test_each_rank_may_see_a_device_of_its_own():
    own = ["sh", "-c", 'CUDA_VISIBLE_DEVICES=$$ exec "$@"', "sh"]
    weft("run", "bar.toml", "--device", "opencl", ranks=2, wrapper=own, POCL_DEVICES="basic")
    devices = summary()["run"]["devices"]
    # A driver that gives a UUID thereby shows that both ranks have the same device after all.
    is_known = json.loads(weft("devices", "--json", POCL_DEVICES="basic").stdout)[0]["uuid"] != ""
    assert len(devices) == (1 if is_known else 2) and all(device["share"] > 0 for device in devices)


@pytest.mark.parametrize("method", ["amg", "multigrid"])
def test_a_device_with_small_work_groups_solves(method):
    case = (
        BAR.replace("flux = 2", "value = 6").replace("12, 4, 4", "24, 8, 8")
        + '[boundary."*"]\nvalue = "2*x"\n'
    )
    Path("bar.toml").write_text(case)
    weft(
        "run",
        "bar.toml",
        "--device",
        "opencl",
        "--set",
        f"solver.method={method}",
        POCL_MAX_WORK_GROUP_SIZE="16",
    )
    assert summary()["solver"]["backend"] == "device"
    assert summary()["solution"]["mean"] == pytest.approx(3)
