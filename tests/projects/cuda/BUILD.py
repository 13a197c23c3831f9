"""A C program gets the CUDA and C++ runtimes through a chain of static libraries."""

from pybuild import Build


def build(b: Build) -> None:
    kernels = b.static_library("kernels", ["kernels.cu"], defines=["SIZES=64,128"], cuda_archs=["80"])
    middle = b.static_library("middle", ["middle.cpp"], deps=[kernels, b.cuda.library("toolkit")])
    b.executable("app", ["main.c"], deps=[middle])
