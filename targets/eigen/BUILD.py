"""A SYCL test, built as Eigen builds its own."""

from pathlib import Path

from pybuild import Build, Sources


def build(b: Build) -> None:
    root = b.option("eigen_root", Path("sample"), help="A tree laid out like Eigen's")
    if not b.has("sycl"):
        b.warn("eigen-sycl-test is left out: there is no SYCL compiler")
        return
    b.project("eigen", root=root, cxx_std=17, sycl_include_after=True)
    test = b.executable(
        "eigen-sycl-test",
        [Sources("unsupported/test/cxx11_tensor_sycl.cpp", language="sycl")],
        includes=[".", "test"],
        defines=["EIGEN_TEST_MAX_SIZE=320"],
    )
    b.test(test, labels=["sycl"])
