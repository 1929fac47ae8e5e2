"""Times 50 solves of the heat sink by one model of the Python module, against 50 runs of the program."""

import subprocess
import sys
import tempfile
import time
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
CASE = ROOT / "examples/heat-sink.toml"
TRANSFERS = range(10, 60)
SCRIPT = f"""
import weft
model = weft.Model({str(CASE)!r})
for transfer in {TRANSFERS}:
    model.solve(set={{"boundary.fins.transfer": transfer}})
"""


def seconds_for(commands: list[list[str]], folder: Path) -> float:
    start = time.perf_counter()
    for command in commands:
        subprocess.run(command, cwd=folder, check=True, capture_output=True)
    return time.perf_counter() - start


def main() -> None:
    run = [str(ROOT / "build/bin/weft"), "run", str(CASE), "--set"]
    with tempfile.TemporaryDirectory() as folder:
        program = seconds_for([[*run, f"boundary.fins.transfer={h}"] for h in TRANSFERS], Path(folder))
    module = seconds_for([[sys.executable, "-c", SCRIPT]], ROOT / "build/python")
    print(f"program {program:.2f} s, module {module:.2f} s with Python's start: {module / program:.2f}")


if __name__ == "__main__":
    main()
