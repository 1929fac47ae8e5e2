"""Builds the Python package with CMake. pyproject.toml has the rest."""

import os
import re
import subprocess
import sys
from pathlib import Path

from setuptools import Extension, setup
from setuptools.command.build_ext import build_ext

CHECKOUT = Path(__file__).resolve().parent


class BuildWithCMake(build_ext):  # type: ignore[misc]
    """CMAKE_ARGS may hold further options, such as -DPETSC_DIR=..."""

    def build_extension(self, extension: Extension) -> None:
        options = [f"-DWEFT_PYTHON={sys.executable}", "-DWEFT_PROGRAM=OFF", "-DWEFT_TESTS=OFF"]
        options += ["-DCMAKE_UNITY_BUILD=ON", "-DCMAKE_UNITY_BUILD_BATCH_SIZE=0"]
        options += os.environ.get("CMAKE_ARGS", "").split()
        jobs = os.environ.get("CMAKE_BUILD_PARALLEL_LEVEL", str(len(os.sched_getaffinity(0))))
        prefix = Path(self.get_ext_fullpath(extension.name)).resolve().parent.parent
        for arguments in (
            ["-S", str(CHECKOUT), "-B", self.build_temp, *options],
            ["--build", self.build_temp, "--target", "weft_python", "--parallel", jobs],
            ["--install", self.build_temp, "--component", "wheel", "--prefix", str(prefix)],
        ):
            subprocess.run(["cmake", *arguments], check=True)


setup(
    version=re.findall(r'version = "(.+)"', (CHECKOUT / "include/weft/version.hpp").read_text())[0],
    ext_modules=[Extension("weft._core", sources=[])],
    cmdclass={"build_ext": BuildWithCMake},
    options={"build": {"build_base": "build-wheel"}},
)
