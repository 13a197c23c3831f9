"""PyTorch's aten/src/THC: hands its sources and include folders to the parent, and installs its headers."""

from pathlib import Path

from pybuild import Build


def thc(stems: str, *suffixes: str) -> list[str]:
    return [f"THC{stem}{suffix}" for stem in stems.split() for suffix in suffixes]


TYPES = ["Byte", "Char", "Short", "Int", "Long", "Half", "Float", "Double"]
# Compiled once for each type, because all types in one file take too long.
SPLIT = thc("TensorSort TensorMathCompareT TensorMathPointwise TensorMathCompare TensorMathReduce TensorMasked", "")

SOURCES = [
    *thc("CachingAllocator CachingHostAllocator General StorageCopy Stream Tensor TensorCopy TensorRandom", ".cpp"),
    "THCThreadLocal.cpp",
    *thc("ReduceApplyUtils Blas Sleep Storage StorageCopy Tensor TensorCopy TensorMath TensorMathBlas", ".cu"),
    *thc("TensorMathMagma TensorMathPairwise TensorMathReduce TensorMathScan TensorIndex TensorRandom", ".cu"),
    *thc("TensorScatterGather TensorTopK TensorSort SortUtils TensorMode", ".cu"),
]
HEADERS = [
    "THC.h",
    *thc("Allocator Blas CachingAllocator CachingHostAllocator Half Sleep Storage StorageCopy Stream Tensor", ".h"),
    *thc("TensorCopy TensorMath TensorRandom ThreadLocal GenerateAllTypes GenerateFloatTypes", ".h"),
    *(f"THCGenerate{kind}Type.h" for kind in TYPES),
    *thc("General Generator Storage Tensor TensorCopy", ".hpp"),
    *thc("Apply AsmUtils Atomics DeviceUtils IntegerDivider Numerics Reduce ReduceAll ReduceApplyUtils", ".cuh"),
    *thc("ScanUtils SortUtils TensorInfo TensorMathMagma TensorMathPointwise TensorMathReduce TensorMode", ".cuh"),
    *thc("TensorRandom TensorSort TensorTopK TensorTypeUtils ThrustAllocator", ".cuh"),
    *thc("DeviceTensor DeviceTensorUtils", ".cuh", "-inl.cuh"),
]
GENERIC = [
    *thc("Storage StorageCopy Tensor TensorCopy", ".h", ".cu", ".cpp"),
    *thc("TensorIndex TensorMasked TensorMath TensorMathBlas TensorMathCompare TensorMathCompareT", ".h", ".cu"),
    *thc("TensorMathMagma TensorMathPairwise TensorMathPointwise TensorMathReduce TensorMathScan", ".h", ".cu"),
    *thc("TensorMode TensorRandom TensorScatterGather TensorSort TensorTopK", ".h", ".cu"),
]


def for_type(b: Build, stem: str, kind: str) -> Path:
    """The tree's own file if it has one, or else one written in the build folder."""
    name = f"generated/{stem}{kind}.cu"
    if existing := b.glob(name):
        return existing[0]
    includes = [f"{stem}.cuh", "THCTensor.hpp", f"generic/{stem}.cu", f"THCGenerate{kind}Type.h"]
    return b.write_file(name, "".join(f'#include "{path}"\n' for path in includes))


def build(b: Build) -> tuple[list[Path], list[Path]]:
    magma = b.option("USE_MAGMA", False, help="Define USE_MAGMA in THCGeneral.h")
    fp16 = b.option("CUDA_HAS_FP16", False, help="Build THCHalf.cu even before CUDA 7.5")
    include = b.option("ATEN_INSTALL_INCLUDE_SUBDIR", "include", help="Where in the prefix THC's headers go")

    general = b.configure_file("THCGeneral.h.in", "THCGeneral.h", {"USE_MAGMA": magma})
    b.install([*HEADERS, general], f"{include}/THC")
    b.install([f"generic/{name}" for name in GENERIC], f"{include}/THC/generic")

    sources = [b.source_dir / name for name in SOURCES]
    sources += [for_type(b, stem, kind) for kind in TYPES for stem in SPLIT]
    if fp16 or b.cuda.version >= (7, 5):
        sources.append(b.source_dir / "THCHalf.cu")
    return sources, [b.gen_dir, b.source_dir]
