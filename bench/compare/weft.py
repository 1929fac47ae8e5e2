"""Runs Weft through its command line, as a user would."""

import json
import os
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from .flow import wing_case
from .plate import plate_case
from .processes import BenchmarkError, Command, Figures, execute_on, execute_ranks
from .solid import solid_case

EQUATIONS = {
    "poisson": 'type = "poisson"\nsource = 1',
    "expression": 'type = "poisson"\nsource = "sin(pi*x)*y"',
    "supg": (
        'type = "convection-diffusion"\n'
        "diffusivity = 0.01\nvelocity = [1, 2, 0.5]\nreaction = 0.3\nsource = 1"
    ),
}
DG = '\n[discretization]\nmethod = "dg"\norder = 3'
EQUATIONS["dg"] = EQUATIONS["supg"] + DG
EQUATIONS["dg-varying"] = (
    'type = "convection-diffusion"\n'
    'diffusivity = 0.01\nvelocity = ["1 + y", "2 - x", 0.5]\nreaction = "1 + z"\nsource = 1' + DG
)
WHOLE_CASES = {"euler": wing_case, "plate": plate_case, "solid": solid_case}
# Well beyond the set-up time, so that the timed loops of two runs side by side overlap.
SCALING_OPTIONS = ("--seconds", "4")


@dataclass(frozen=True)
class Weft:
    program: Path
    folder: Path
    cores: Sequence[int]

    def case(self, equation: str, mesh: Path | int) -> Path:
        """Writes a case file. A number as the mesh gives the divisions of a box."""
        if isinstance(mesh, int):
            name, source = "box", f"box = {{ cells = {[mesh] * 3} }}"
        else:
            name, source = mesh.parent.name, f"file = {json.dumps(str(mesh), ensure_ascii=False)}"
        self.folder.mkdir(parents=True, exist_ok=True)
        case = self.folder / f"{equation}-{name}.toml"
        if isinstance(mesh, Path) and equation in WHOLE_CASES:
            case.write_text(WHOLE_CASES[equation](mesh))
            return case
        sections = [f"[mesh]\n{source}", f"[equation]\n{EQUATIONS[equation]}", '[boundary."*"]\nvalue = 0']
        case.write_text("\n\n".join(sections) + "\n")
        return case

    def convert(self, mesh: Path) -> Path:
        xdmf = self.folder / f"xdmf-{mesh.parent.name}" / "mesh.xdmf"
        xdmf.parent.mkdir(parents=True, exist_ok=True)
        execute_on(self.cores[:1], [self.program, "mesh", "convert", mesh, xdmf], os.environ)
        return xdmf

    def assemble(self, case: Path) -> Figures:
        return self._bench_on(self.cores[:1], case)

    def ablate(self, case: Path) -> Figures:
        return self._bench_on(self.cores[:1], case, "--ablation")

    def assemble_side_by_side(self, case: Path) -> list[Figures]:
        with ThreadPoolExecutor(max_workers=2) as pool:
            runs = [pool.submit(self._bench_on, [core], case, *SCALING_OPTIONS) for core in self._two_cores()]
            return [run.result() for run in runs]

    def assemble_on_two_threads(self, case: Path) -> Figures:
        return self._bench_on(self._two_cores(), case, *SCALING_OPTIONS)

    def assemble_on_two_ranks(self, case: Path) -> Figures:
        command = [*self._bench_command(case, threads=1), *SCALING_OPTIONS]
        return execute_ranks(len(self._two_cores()), command, os.environ).figures()

    def solve(self, case: Path, ranks: int = 1) -> Figures:
        output = case.with_suffix(".out")
        command: Command = [self.program, "run", case, "-o", output, "--threads", 1]
        if ranks > 1:
            finished = execute_ranks(ranks, command, os.environ)
        else:
            finished = execute_on(self.cores[:1], command, os.environ)
        summary = json.loads((output / "summary.json").read_text())
        return {"maximum": summary["solution"]["max"], **finished.cost(), "summary": summary}

    def solve_plate(self, case: Path) -> Figures:
        """Timed by Weft itself, as the peer is."""
        summary = self.solve(case)["summary"]
        return {
            "seconds": summary["seconds"]["total"],
            "cells": summary["mesh"]["cells"],
            "heater_mean": summary["by_boundary"]["heater"]["mean"],
            "summary": summary,
        }

    def _bench_command(self, case: Path, threads: int) -> Command:
        return [self.program, "bench", case, "--threads", threads, "--json"]

    def _bench_on(self, cores: Sequence[int], case: Path, *options: str) -> Figures:
        return execute_on(cores, [*self._bench_command(case, len(cores)), *options], os.environ).figures()

    def _two_cores(self) -> Sequence[int]:
        if len(self.cores) < 2:
            raise BenchmarkError("the rows threads and ranks need two cores. Leave them out with --only.")
        return self.cores[:2]
