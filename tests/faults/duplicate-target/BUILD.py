from pybuild import Build


def build(b: Build) -> None:
    b.executable("app", ["main.c"])
    b.static_library("app", [])
