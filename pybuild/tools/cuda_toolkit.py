"""Finds a CUDA toolkit, and the libraries in it."""

import glob
import os
import re
import sys
from typing import NamedTuple

from pybuild.action import Argv
from pybuild.errors import BuildError, suggest
from pybuild.model import File
from pybuild.tools import archs
from pybuild.tools.machine import Machine, NotFound, Tool, probed

_SYSTEM = ("rt", "pthread", "dl")
_NPP = ("nppial", "nppicc", "nppidei", "nppif", "nppig", "nppim", "nppist", "nppisu", "nppitc", "npps")
# CMake's `CUDA::` names, each with what it needs. Most also come as NAME_static.
_NEEDS: dict[str, tuple[str, ...]] = {
    **dict.fromkeys(("cudart", "cuda_driver", "cudadevrt", "culibos", "cublasLt", "cufft", "curand", "cusparse"), ()),
    **dict.fromkeys(("cupti", "cuFile", "nppc", "nvjpeg", "nvJitLink", "nvfatbin", "nvml", "nvrtc", "OpenCL"), ()),
    **dict.fromkeys(("nvToolsExt", "nvptxcompiler"), ()),
    **dict.fromkeys(_NPP, ("nppc",)),
    "cublas": ("cublasLt",),
    "cufftw": ("cufft",),
    "cusolver": ("cublas", "cusparse"),
}
_HEADER_ONLY = {"toolkit": (), "nvtx3": ("dl",)}
_STEMS = {"cuda_driver": "cuda", "nvml": "nvidia-ml", "cuFile": "cufile"}
_ARCHIVES = ("cudadevrt", "culibos")


class Toolkit(NamedTuple):
    tool: Tool
    root: str
    includes: tuple[str, ...]
    library_dirs: tuple[str, ...]  # With `stubs` last.
    archs: tuple[str, ...]

    def libraries(self, name: str) -> list[str]:
        """What to link for one of CMake's `CUDA::` names, in order."""
        if name in _HEADER_ONLY:
            return list(_HEADER_ONLY[name])
        base, static = name.removesuffix("_static"), name.endswith("_static")
        if base not in _NEEDS:
            known = [*_NEEDS, *_HEADER_ONLY, *(f"{library}_static" for library in _NEEDS)]
            raise BuildError(f"CUDA has no library '{name}'", help=suggest(name, known))
        libs = [self._file(name, _STEMS.get(base, base) + name[len(base) :], static or name in _ARCHIVES)]
        for needed in _NEEDS[base]:
            libs += self.libraries(needed + name[len(base) :])
        if static:
            libs += _SYSTEM if base == "cudart" else (*self.libraries("culibos"), *_SYSTEM)
        return libs

    def _file(self, name: str, stem: str, static: bool) -> str:
        filename = f"lib{stem}.a" if static else f"lib{stem}.so"
        if not self.tool.files:
            return File(os.path.join(self.library_dirs[-1 if name in ("cuda_driver", "nvml") else 0], filename))
        for folder in self.library_dirs:  # PyPI's toolkit has only versioned names.
            if found := sorted(glob.glob(glob.escape(os.path.join(folder, filename)) + "*")):
                return File(found[0])
        raise BuildError(
            f"the CUDA library '{name}' is not installed: there is no {filename} in {', '.join(self.library_dirs)}",
            help="install that part of the toolkit",
        )


def find_nvcc(machine: Machine) -> Argv:
    argv = machine.named("CUDACXX", "cuda") or (_search(machine),)
    real = os.path.realpath(argv[0])  # nvcc looks for its toolkit beside the name that it was called by.
    program = real if os.path.islink(argv[0]) and os.path.basename(real) == "nvcc" else argv[0]
    return (program, *argv[1:], *machine.file["cuda"].get("flags", ()))


def _search(machine: Machine) -> str:
    chosen = machine.options.defined("CUDA_HOME") or machine.file["cuda"].get("root")
    if chosen:
        if found := machine.which(["nvcc"], [f"{chosen}/bin"]):
            return found
        raise BuildError(f"there is no bin/nvcc in {chosen}", help="name a toolkit with -D CUDA_HOME=FOLDER")
    homes = [f"{home}/bin" for name in ("CUDA_HOME", "CUDA_PATH") if (home := machine.variable(name))]
    wheels = [path for site in sys.path for path in sorted(glob.glob(f"{glob.escape(site)}/nvidia/cu*/bin"))[::-1]]
    conda = [f"{prefix}/bin"] if (prefix := machine.options.environment.get("CONDA_PREFIX")) else []
    if found := machine.which(["nvcc"], [*homes, *machine.search_path, *conda, *wheels, "/usr/local/cuda/bin"]):
        return found
    raise NotFound(
        "found no CUDA compiler in CUDA_HOME, CUDA_PATH, PATH, this Python's packages or /usr/local/cuda",
        help="name one with -D CUDACXX=PATH, or run: pip install 'cuda-toolkit[nvcc,cudart,cccl,crt,nvvm]'",
    )


def probe(machine: Machine, argv: Argv, host: str) -> Toolkit:
    """Asks nvcc where its toolkit is, which sees through wrapper scripts."""
    help = "name a working nvcc with -D CUDACXX=PATH, or another host compiler with -D CUDAHOSTCXX=PATH"
    answer = machine.ask([*argv, "-ccbin", host, "--dryrun", "-E", "-x", "cu", os.devnull], help=help)
    facts = dict(re.findall(r"^#\$ (\w+)=(.*)", answer, re.MULTILINE))
    version = tuple(map(int, re.findall(r"__CUDACC_VER_(?:MAJOR|MINOR|BUILD)__=(\d+)", answer)[:3]))
    if "_HERE_" not in facts or not version:
        raise BuildError(f"{argv[0]} does not answer like nvcc", help=help)
    root = os.path.normpath(facts.get("TOP", facts["_HERE_"] + "/.."))

    def folders(*names: str, fallback: str) -> list[str]:
        named = [path for name in names for path in re.findall(r'"(?:-[IL])?(/[^"]*)"', facts.get(name, ""))]
        return [path for path in dict.fromkeys(map(os.path.realpath, [*named, fallback])) if os.path.isdir(path)]

    includes = folders("INCLUDES", "SYSTEM_INCLUDES", fallback=f"{root}/include")
    library_dirs = sorted(folders("LIBRARIES", fallback=f"{root}/lib"), key=lambda path: path.endswith("/stubs"))
    numbers = map(int, re.findall(r"sm_(\d+)", machine.ask([*argv, "--list-gpu-code"], help="CUDA 11.1 is the oldest")))
    tool = probed("nvcc", version, argv, root, *filter(os.path.isfile, [f"{facts['_HERE_']}/nvcc"]))
    return Toolkit(tool, root, tuple(includes), tuple(library_dirs), archs.with_variants(numbers, version))


def described(machine: Machine, tool: Tool) -> Toolkit:
    root = machine.file.require("cuda", "root")
    numbers = [
        found[0]
        for name in machine.file.require("cuda", "archs")
        if (found := re.search(r"\d+", name.replace(".", "")))
    ]
    if not numbers:
        raise machine.file.error("cuda", "archs", "'archs' names no architecture", "write it like [80, 90]")
    supported = archs.with_variants(map(int, numbers), tool.version)
    return Toolkit(tool, root, (f"{root}/include",), (f"{root}/lib64", f"{root}/lib64/stubs"), supported)
