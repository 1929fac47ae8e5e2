"""Measures Weft against DOLFINx, MFEM and SU2, which micromamba installs from conda-forge, and CalculiX.

Prints a Markdown table and saves every figure in results.json in the work folder.
Fails if a program fails or the solutions disagree, but not if a target is missed.
"""

import argparse
import fnmatch
import json
import math
import shutil
import sys
from datetime import UTC, datetime
from pathlib import Path

from .machine import physical_cores, processor_name
from .measurements import Measurements
from .processes import BenchmarkError, announce
from .report import Result, markdown_table
from .rows import ROWS

BUILD = Path(__file__).resolve().parents[2] / "build"


def row_names(text: str) -> list[str]:
    names: set[str] = set()
    for pattern in text.split(","):
        matches = fnmatch.filter(ROWS, pattern)
        if not matches:
            raise argparse.ArgumentTypeError(f'no row "{pattern}". The rows are: {", ".join(ROWS)}.')
        names.update(matches)
    return [name for name in ROWS if name in names]


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="bench/run", description=__doc__)
    add = parser.add_argument
    rows = f"rows, or patterns such as 'plate*': {', '.join(ROWS)}"
    add("--only", type=row_names, default=list(ROWS), metavar="NAME,...", help=rows)
    add("--size", type=float, default=1.0, metavar="FRACTION", help="of the full number of cells (default 1)")
    add(
        "--weft", default=str(BUILD / "bin/weft"), metavar="PATH", help="the program (default build/bin/weft)"
    )
    add("--work", type=Path, default=BUILD / "bench", metavar="DIR", help="work folder (default build/bench)")
    arguments = parser.parse_args()
    if not 0 < arguments.size < math.inf:
        parser.error("--size must be a positive number, such as 0.05.")
    program = shutil.which(arguments.weft)
    if program is None:
        parser.error(f"no program {arguments.weft}. Build Weft first, or name it with --weft.")
    arguments.weft = Path(program).absolute()
    arguments.work = arguments.work.resolve()
    return arguments


def compare(program: Path, work: Path, size: float, names: list[str]) -> None:
    work.mkdir(parents=True, exist_ok=True)
    measurements = Measurements(program, work, size, physical_cores())
    results = {name: Result(ROWS[name], ROWS[name].compare(measurements)) for name in names}
    record = {
        "cpu": processor_name(),
        "date": datetime.now(UTC).isoformat(timespec="seconds"),
        "size": size,
        "rows": {name: result.figures() for name, result in results.items()},
        "measurements": measurements.taken,
    }
    print(f"{record['cpu']}, meshes at {100 * size:g}% of full size\n")
    print(markdown_table(list(results.values())), flush=True)
    file = work / "results.json"
    file.write_text(json.dumps(record, indent=2) + "\n")
    announce(f"Saved {file}")


def main() -> None:
    arguments = parse_arguments()
    try:
        compare(arguments.weft, arguments.work, arguments.size, arguments.only)
    except (BenchmarkError, OSError) as error:
        sys.exit(f"bench/run: {error}")
    except KeyboardInterrupt:
        sys.exit(130)


if __name__ == "__main__":
    main()
