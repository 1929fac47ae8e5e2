"""Starts programs and measures them from outside, all in the same way."""

import json
import os
import shlex
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

Command = Sequence[str | int | Path]
Figures = dict[str, Any]


class BenchmarkError(Exception):
    """A failure whose message says all that the user needs."""


@dataclass(frozen=True)
class Finished:
    output: str
    seconds: float
    peak_memory_mb: float

    def figures(self) -> Figures:
        """The JSON object in the output, which a library's log may surround."""
        start = ("\n" + self.output).rfind("\n{")
        try:
            return dict(json.JSONDecoder().raw_decode(self.output[start:])[0])
        except (TypeError, ValueError):
            raise BenchmarkError(f"expected a JSON object in this output:\n{self.output}") from None

    def cost(self) -> Figures:
        return {"seconds": self.seconds, "peak_memory_mb": self.peak_memory_mb}


def announce(message: str) -> None:
    print(message, file=sys.stderr, flush=True)


def execute(command: Command, variables: Mapping[str, str] | None = None) -> Finished:
    words = [str(word) for word in command]
    with tempfile.TemporaryFile("w+") as output, tempfile.TemporaryFile("w+") as errors:
        start = time.perf_counter()
        process = subprocess.Popen(
            words, env=variables, stdin=subprocess.DEVNULL, stdout=output, stderr=errors
        )
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - start
        process.returncode = os.waitstatus_to_exitcode(status)
        output.seek(0)
        errors.seek(0)
        if process.returncode != 0:
            log = (output.read() + errors.read())[-4000:]
            raise BenchmarkError(f"{shlex.join(words)} ended with status {process.returncode}:\n{log}")
        return Finished(output.read(), seconds, usage.ru_maxrss / 1024)


def execute_on(cores: Sequence[int], command: Command, variables: Mapping[str, str]) -> Finished:
    threads = {"OMP_NUM_THREADS": str(len(cores)), "OPENBLAS_NUM_THREADS": "1"}
    return execute(["taskset", "--cpu-list", ",".join(map(str, cores)), *command], {**variables, **threads})


def execute_ranks(ranks: int, command: Command, variables: Mapping[str, str]) -> Finished:
    """A rank on each of so many cores, through the `mpiexec` that `variables` has on its PATH."""
    if shutil.which("mpiexec", path=variables["PATH"]) is None:
        raise BenchmarkError("mpiexec is not on the PATH. Load the MPI that Weft was built with.")
    settings = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
    settings |= {"OMPI_ALLOW_RUN_AS_ROOT": "1", "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1"}
    return execute(["mpiexec", "-n", ranks, "--bind-to", "core", *command], {**variables, **settings})
