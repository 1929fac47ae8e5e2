"""Conda environments, installed on first use."""

import shutil
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from .processes import BenchmarkError, announce, execute


def micromamba() -> str:
    program = shutil.which("micromamba")
    if program is None:
        raise BenchmarkError(
            "micromamba is not on the PATH. It installs the peers from conda-forge: "
            "get it from your package manager or from the Mamba project, then run this again."
        )
    return program


@dataclass
class Environment:
    prefix: Path
    packages: tuple[str, ...]

    @cached_property
    def variables(self) -> dict[str, str]:
        """The activated environment, taken once so that no peer is timed with micromamba's start-up."""
        self._install()
        listing = execute([micromamba(), "run", "--prefix", self.prefix, "env", "-0"]).output
        entries = (entry.partition("=") for entry in listing.split("\0"))
        return {name: value for name, equals, value in entries if equals}

    def _install(self) -> None:
        receipt = self.prefix / "requested-packages.txt"
        request = " ".join(self.packages)
        if receipt.exists() and receipt.read_text() == request:
            return
        create = [micromamba(), "create", "--yes", "--override-channels", "--channel", "conda-forge"]
        announce(f"Installing {request} into {self.prefix}")
        execute([*create, "--prefix", self.prefix, *self.packages])
        receipt.write_text(request)
