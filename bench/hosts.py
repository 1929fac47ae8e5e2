"""Times a steady solve across the hosts of scripts/local-hosts, with a delay on their links.

It sets Weft's solver against plain PETSc, and the prediction of `weft scale` against the measurement. It needs root,
ping and iperf3.
"""

import argparse
import csv
import json
import os
import subprocess
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
CASE = """\
[mesh]
box = {{ cells = [{0}, {0}, {0}] }}
[equation]
type = "poisson"
source = 1
[boundary."*"]
value = 0
"""


def call(*words: str | Path) -> str:
    return subprocess.run(words, check=True, capture_output=True, text=True, timeout=900).stdout


def on_hosts(count: int, delay: int, *command: str | Path) -> str:
    options = ["--delay", str(delay)] if delay > 0 else []
    return call(ROOT / "scripts/local-hosts", "--hosts", str(count), *options, *command)


def latency(delay: int) -> float:
    """One way, in microseconds: half of the shortest round trip."""
    times = on_hosts(2, delay, "ping", "-q", "-c", "20", "-i", "0.02", "host2").split("mdev = ")[1]
    return 500 * float(times.split("/")[0])


def bandwidth(delay: int) -> float:
    """In GB/s each way, while both ways are busy."""
    script = "local-hosts --on host2 iperf3 -s -1 -D && sleep 0.5 && iperf3 -c host2 --bidir -t 2 --json"
    return (
        float(json.loads(on_hosts(2, delay, "sh", "-c", script))["end"]["sum_received"]["bits_per_second"])
        / 8e9
    )


def seconds(program: Path, case: Path, hosts: int, delay: int, backend: str) -> dict[str, float]:
    results = case.with_suffix(".out")
    options = ["--threads", "1", *(["--set", "solver.backend=petsc"] if backend == "petsc" else [])]
    on_hosts(hosts, delay, "mpirun", "-n", str(hosts), program, "run", case, "-o", results, *options)
    phases: dict[str, float] = json.loads((results / "summary.json").read_text())["seconds"]
    return phases


def predicted(program: Path, study: Path, hosts: int, network: tuple[float, float]) -> dict[str, float]:
    call(program, "scale", "--collect", study, "--latency", str(network[0]), "--bandwidth", str(network[1]))
    with (study / "prediction.csv").open(newline="") as table:
        rows = [row for row in csv.DictReader(table) if row["ranks"] == str(hosts)]
    return {row["phase"]: float(row["predicted_seconds"]) for row in rows}


def compare(program: Path, case: Path, counts: list[int], delays: list[int], repeats: int) -> None:
    study = case.with_name("study")
    call(program, "scale", case, "-o", study, "--ranks", ",".join(map(str, [1, *counts])))
    print("hosts  latency, us    GB/s   solve, s  plain PETSc  predicted   whole run, s  predicted")
    for delay in delays:
        network = latency(delay), bandwidth(delay)
        for hosts in counts:
            turns = [
                [seconds(program, case, hosts, delay, way) for way in ("weft", "petsc")]
                for _ in range(repeats)
            ]
            own, plain = (min(runs, key=lambda run: run["solve"]) for runs in zip(*turns, strict=True))
            model = predicted(program, study, hosts, network)
            print(
                f"{hosts:5}{network[0]:13.0f}{network[1]:8.3f}{own['solve']:11.2f}{plain['solve']:13.2f}{model['solve']:11.2f}"
                f"{own['total']:15.2f}{model['total']:11.2f}",
                flush=True,
            )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--program", type=Path, default=ROOT / "build/bin/weft")
    parser.add_argument("--cells", type=int, default=70, help="along each edge of the cube")
    parser.add_argument("--hosts", type=int, nargs="+", default=[2, 4])
    parser.add_argument("--delays", type=int, nargs="+", default=[0, 1], help="in milliseconds on each link")
    parser.add_argument("--repeats", type=int, default=3, help="of which the fastest counts")
    options = parser.parse_args()
    os.environ.update(OMPI_ALLOW_RUN_AS_ROOT="1", OMPI_ALLOW_RUN_AS_ROOT_CONFIRM="1")
    with tempfile.TemporaryDirectory() as folder:
        case = Path(folder, "cube.toml")
        case.write_text(CASE.format(options.cells))
        compare(options.program.resolve(), case, options.hosts, options.delays, options.repeats)


if __name__ == "__main__":
    main()
