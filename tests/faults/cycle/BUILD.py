from pybuild import Build


def build(b: Build) -> None:
    b.shared_library("a", [], deps=["b"])
    b.static_library("b", [], deps=["c"])
    b.static_library("c", [], deps=["a"])
