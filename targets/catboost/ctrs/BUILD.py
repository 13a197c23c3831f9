"""CatBoost's catboost/cuda/ctrs."""

from pybuild import Build, Settings


def build(b: Build) -> None:
    b.subdir("ut")
    public = Settings(
        deps=[
            "contrib-libs-cxxsupp",
            "yutil",
            b.cuda.library("toolkit"),
            "catboost-cuda-cuda_lib",
            "private-libs-ctr_description",
            "catboost-cuda-cuda_util",
            "catboost-libs-helpers",
            "contrib-libs-gamma_function_apache_math_port",
        ]
    )
    ctrs = b.static_library(
        "catboost-cuda-ctrs",
        ["kernel/ctr_calcers.cu", "ctr_bins_builder.cpp", "ctr_calcers.cpp", "ctr.cpp", "prior_estimator.cpp"],
        cuda_archs=["sm_35", "compute_50", "sm_52", "compute_60", "61", "70", "sm_80", "sm_86", "sm_89", "sm_90"],
        cuda_flags=["--ptxas-options=-v"],
        public=public,
        interface=Settings(deps=["catboost-cuda-ctrs.global"]),
    )
    # Static registrations, which nothing names: whoever links ctrs gets them all.
    b.static_library("catboost-cuda-ctrs.global", ["ctr_kernels.cpp"], whole_archive=True, deps=[ctrs], public=public)
