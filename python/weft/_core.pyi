from collections.abc import Callable
from os import PathLike
from typing import Any, TypedDict

import numpy as np
from numpy.typing import NDArray

version: str

def mpi_library() -> str: ...

class MeshArrays:
    def __init__(
        self, points: NDArray[np.float64], elements: list[tuple[int, NDArray[Any], str]], /
    ) -> None: ...

class Found(TypedDict):
    summary: str
    coordinates: NDArray[np.float64]
    cells: list[tuple[int, NDArray[np.int64]]]
    regions: dict[str, NDArray[np.int64]]
    tables: dict[str, str]
    snapshots: list[tuple[float, dict[str, tuple[bool, int, NDArray[np.float64]]]]]

class Simulation:
    def __init__(
        self,
        file: str | PathLike[str] | None,
        text: str,
        mesh: MeshArrays | None,
        comm: int | None,
        overrides: list[str],
        threads: int,
        device: int,
        keeps_mesh: bool,
        reports: bool,
        listener: Callable[[bytes], None],
        /,
    ) -> None: ...
    def check(self) -> None: ...
    def run(
        self,
        overrides: list[str],
        output: str | PathLike[str] | None,
        restart: str | PathLike[str] | None,
        series: bool,
        /,
    ) -> Found: ...
    def assemble(
        self, overrides: list[str], fixed: bool, /
    ) -> tuple[NDArray[np.float64], NDArray[np.int64], NDArray[np.int64], NDArray[np.float64]]: ...
