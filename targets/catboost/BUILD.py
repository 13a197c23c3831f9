"""Plays the top of CatBoost's tree for ctrs/BUILD.py: the project's flags, and samples of what ctrs depends on."""

from pathlib import Path

from pybuild import Build, Settings

DEPENDENCIES = {
    "yutil": "util/generic/ymath.cpp",
    "catboost-cuda-cuda_lib": "catboost/cuda/cuda_lib/kernel_registry.cpp",
    "private-libs-ctr_description": "catboost/private/libs/ctr_description/prior.cpp",
    "catboost-cuda-cuda_util": "catboost/cuda/cuda_util/device.cpp",
    "catboost-libs-helpers": "catboost/libs/helpers/check.cpp",
    "contrib-libs-gamma_function_apache_math_port": "contrib/libs/gamma_function_apache_math_port/log_beta.cpp",
}


def build(b: Build) -> None:
    sample = b.source_dir / "sample"
    root = b.option("catboost_root", Path("sample"), help="A tree laid out like CatBoost's")
    b.project(
        "catboost",
        root=root / "catboost/cuda",
        includes=[root],
        cuda_flags=["--expt-extended-lambda", "--expt-relaxed-constexpr"],
    )
    b.subdir("ctrs")

    runtime = b.interface_library("contrib-libs-cxxsupp", cxx_std=17, includes=[sample])
    for name, source in DEPENDENCIES.items():
        b.static_library(name, [sample / source], deps=[b.cuda.library("toolkit")], public=Settings(deps=[runtime]))
