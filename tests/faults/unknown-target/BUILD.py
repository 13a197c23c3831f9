from pybuild import Build


def build(b: Build) -> None:
    b.static_library("kernels", [])
    b.executable("app", ["main.c"], deps=["kernel"])
