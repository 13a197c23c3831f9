from pybuild import Build


def build(b: Build) -> None:
    b.project("kernels", cuda_archs=["Ampere"])
