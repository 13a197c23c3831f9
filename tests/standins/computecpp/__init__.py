"""Builds a stand-in ComputeCpp installation."""

import shutil
import subprocess
from pathlib import Path

HERE = Path(__file__).parent


def library(path, source, name, compiler="gcc"):
    """Builds `src/SOURCE.c` into a shared library that reports itself as `name`."""
    path.parent.mkdir(parents=True, exist_ok=True)
    flags = ["-shared", "-fPIC", f'-DNAME="{name}"', f"-Wl,-soname,{path.name}"]
    subprocess.run([compiler, *flags, HERE / f"src/{source}.c", "-o", path, "-ldl"], check=True)


def install(root, compiler="gcc"):
    for folder in ("bin", "include"):
        shutil.copytree(HERE / folder, root / folder)
    library(root / "lib/libComputeCpp.so", "runtime", "release", compiler)
    library(root / "lib/libComputeCpp_d.so", "runtime", "debug", compiler)
    library(root / "lib/libOpenCL.so", "opencl", "bundled", compiler)
    return root
