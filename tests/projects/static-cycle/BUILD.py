"""Static libraries may need each other."""

from pybuild import Build, Settings


def build(b: Build) -> None:
    b.static_library("even", ["even.c", "zero.c"], public=Settings(deps=["odd"], defines=["EVEN=1"]))
    b.static_library("odd", ["odd.c"], public=Settings(deps=["even"], defines=["ODD=10"]))
    b.executable("app", ["main.cpp"], deps=["even"])
