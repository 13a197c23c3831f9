from pybuild import Build


def build(b: Build) -> None:
    b.static_library("kernels", ["kernel.cu"])
