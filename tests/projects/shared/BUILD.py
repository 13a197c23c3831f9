"""Versions, exact outputs and hidden symbols. Code that ends up in a shared library is position-independent."""

from pybuild import Build


def build(b: Build) -> None:
    deep = b.shared_library("deep", ["deep.c"], version="2.0.1", output="elsewhere/libdeep.so")
    state = b.static_library("state", ["state.c"], c_flags=["-O0"], deps=[deep])
    front = b.shared_library(
        "front",
        ["front.cpp"],
        version="1",
        visibility="hidden",
        deps=[state],
        link_flags=[("-Wl,--version-script=", b.source_dir / "front.map")],
    )
    b.executable("app", ["main.cpp"], deps=[front])
