from pybuild import Build


def build(b: Build) -> None:
    b.install(["a/api.h", "a/api.h"], "include")
    b.install("b/api.h", "include")
