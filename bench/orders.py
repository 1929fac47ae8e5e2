"""Draws the error of examples/high-order.toml against the wall time, for each method and order.

Each curve refines the box until a run takes longer than the limit. It needs matplotlib.
"""

import argparse
import json
import subprocess
import tempfile
from pathlib import Path

from matplotlib.figure import Figure

ROOT = Path(__file__).resolve().parents[1]
DIVISIONS = (1, 2, 3, 4, 6, 8, 12, 16, 24, 32, 48, 64, 96, 128)


def curve(program: Path, method: str, order: int, limit: float) -> list[tuple[float, float]]:
    """The seconds and the L2 error of each run, on one thread."""
    points: list[tuple[float, float]] = []
    for n in DIVISIONS:
        settings = [
            f"mesh.box.cells={[n] * 3}",
            f"discretization.method={method}",
            f"discretization.order={order}",
        ]
        options = [word for each in [*settings, "output.fields=false"] for word in ("--set", each)]
        with tempfile.TemporaryDirectory() as folder:
            case = ROOT / "examples/high-order.toml"
            command = [str(program), "run", str(case), "-o", folder, "--threads", "1", *options]
            subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
            summary = json.loads(Path(folder, "summary.json").read_text())
        seconds, error = summary["seconds"]["total"], summary["error"]["l2"]
        print(
            f"{method} {order}, {n}^3 cubes: {summary['unknowns']} unknowns, {seconds:.3f} s, error {error:.2e}"
        )
        points.append((seconds, error))
        if seconds > limit:
            break
    return points


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("picture", type=Path, help="the .png file to write")
    parser.add_argument("--limit", type=float, default=2, metavar="SECONDS", help="default 2")
    parser.add_argument("--weft", type=Path, default=ROOT / "build/bin/weft", metavar="PATH")
    arguments = parser.parse_args()

    figure = Figure(figsize=(7.2, 4.4), layout="constrained")
    axes = figure.subplots()
    linear = curve(arguments.weft, "continuous", 1, arguments.limit)
    axes.loglog(*zip(*linear, strict=True), "ks--", markersize=4, label="continuous")
    for order in range(1, 8):
        points = curve(arguments.weft, "dg", order, arguments.limit)
        axes.loglog(*zip(*points, strict=True), "o-", markersize=4, label=f"dg, order {order}")
    axes.set(xlabel="wall time on one core, s", ylabel="L2 error")
    axes.grid(color="0.9")
    axes.legend(loc="upper left", bbox_to_anchor=(1, 1))
    figure.savefig(arguments.picture, dpi=100)


if __name__ == "__main__":
    main()
