"""Codeplay's ComputeCpp: finding an installation, and compute++'s flags."""

import os
from collections.abc import Iterable

from pybuild.action import IN, OUT, Argv, Recipe
from pybuild.config.options import truth
from pybuild.errors import BuildError, suggest
from pybuild.model import Effective, File
from pybuild.tools.file import parse_version
from pybuild.tools.gnu import DEPFILE, preprocessor_flags
from pybuild.tools.host import Host
from pybuild.tools.machine import Machine, Tool, probed
from pybuild.tools.sycl import DevicePass, Sycl

PROGRAM = "compute++"

_TUNING = ("-O2", "-mllvm", "-inline-threshold=1000", "-intelspirmetadata")
_SPIR = ("spir", "spir32", "spir64", "custom-spir32", "custom-spir64")
_EXTENSIONS = {
    **dict.fromkeys(_SPIR, "bc"),
    **dict.fromkeys((name.replace("spir", "spirv") for name in _SPIR), "spv"),
    **dict.fromkeys(("ptx64", "amdgcn"), "s"),
}
_STANDARDS = {11: "11", 14: "14", 17: "1z", 20: "2a", 23: "2b"}
_OLDEST_HOST = {"gcc": (4, 8), "clang": (3, 6)}
_RUNTIMES = {False: ("ComputeCpp", "ComputeCpp_vs2015"), True: ("ComputeCpp_d", "ComputeCpp", "ComputeCpp_vs2015_d")}
_HELP = "point -D COMPUTECPP_DIR at a whole installation"


def in_named_folder(machine: Machine) -> str | None:
    """The compute++ of the installation that the user named, if they named one."""
    host_root = _setting(machine, "COMPUTECPP_HOST_DIR", "host_root") if machine.cross else ""
    if not (root := host_root or _setting(machine, "COMPUTECPP_DIR", "root")):
        return None
    return _first(PROGRAM, [f"{root}/bin/{PROGRAM}", f"{root}/{PROGRAM}"])


def probe(machine: Machine, argv: Argv) -> Tool:
    folders = [os.path.dirname(argv[0]), os.path.dirname(os.path.realpath(argv[0]))]
    info = _first("computecpp_info", [f"{folder}/computecpp_info" for folder in folders])
    answer = machine.ask([info, "--dump-version"], help=_HELP)
    support = machine.run([info, "--dump-is-supported"])
    if support.returncode:
        note = "platform support unknown"
    elif support.stdout.strip().lower() in ("", "0", "false", "off", "no"):
        note = "platform not officially supported"
    else:
        note = "platform supported"
    return probed("computecpp", parse_version(answer), argv, answer, info)._replace(note=note)


class ComputeCpp(Sycl):
    def __init__(self, machine: Machine, tool: Tool, host: Host) -> None:
        self.machine = machine
        self.host = host
        is_cxx = os.path.basename(host.tool.path) == PROGRAM
        self.mode = machine.options["sycl_mode"] or ("driver" if is_cxx else "header")
        self.bitcode = machine.options["sycl_target"].lower() or "spir64"
        self.extension = "o" if self.bitcode.startswith("aorta-") else _EXTENSIONS.get(self.bitcode)
        if self.extension is None:
            help = suggest(self.bitcode, _EXTENSIONS, f"choose from {', '.join(_EXTENSIONS)} and aorta-*")
            raise BuildError(f"ComputeCpp has no bitcode '{self.bitcode}'", help=help)
        if host.tool.version < (oldest := _OLDEST_HOST.get(host.tool.id, ())):
            raise BuildError(f"ComputeCpp needs {host.tool.id} {'.'.join(map(str, oldest))} or later, not {host.tool}")
        self.tool = tool._replace(note=", ".join(filter(None, [f"{self.mode} mode", self.bitcode, tool.note])))

        beside = os.path.dirname(os.path.dirname(os.path.realpath(tool.path) if tool.files else tool.path))
        root = _setting(machine, "COMPUTECPP_DIR", "root") or beside
        self.includes = (f"{root}/include",)
        self.libs = self._libraries(root)
        if tool.files:
            _first("CL/sycl.hpp", [f"{root}/include/CL/sycl.hpp"])

    def device_pass(self, settings: Effective, forced: bool, stem: str) -> DevicePass:
        flags = ("-sycl", *self._flags(settings, ()))
        header = f"{stem}.sycl"
        language = ("-x", "c++") if forced else ()
        args = ("-sycl-ih", header, "-o", OUT, *language, "-c", IN, "-MD", "-MF", DEPFILE, "-MT", OUT)
        recipe = Recipe("device", self.tool.argv, flags, args, DEPFILE, "gcc", response="gnu")
        return DevicePass(recipe, f"{stem}.{self.extension}", header)

    def driver(self, settings: Effective, forced: bool) -> Recipe:
        code = [*(["-g"] if "deb" in self.machine.build_type else []), *self.host.code_flags(settings)]
        flags = ("-sycl-driver", *self._flags(settings, code), *(["-fsycl-ih-last"] * settings.sycl_include_after))
        args = ("-MD", "-MF", DEPFILE, *(("-x", "c++") if forced else ()), "-c", IN, "-o", OUT)
        return Recipe("compile", self.tool.argv, flags, args, DEPFILE, "gcc", response="gnu")

    def _flags(self, settings: Effective, code: Iterable[str]) -> list[str]:
        return [
            *_TUNING,
            *self._cross(),
            *("-sycl-target", self.bitcode),
            *self._standard(settings),
            *code,
            *preprocessor_flags(settings),
            *settings.flags.get("cxx_flags", ()),
            *settings.flags.get("sycl_flags", ()),
        ]

    def _cross(self) -> list[str]:
        machine = self.machine
        if not machine.cross:
            return []
        flags = []
        toolchain = _setting(machine, "COMPUTECPP_TOOLCHAIN_DIR", "gcc_toolchain")
        try:
            if toolchain and not truth(machine.variable("COMPUTECPP_DONT_USE_TOOLCHAIN")):
                flags.append(f"--gcc-toolchain={toolchain}")
        except ValueError as error:
            raise BuildError(f"COMPUTECPP_DONT_USE_TOOLCHAIN: {error}") from None
        if sysroot := machine.variable("COMPUTECPP_SYSROOT_DIR") or machine.sysroot:
            flags.append(f"--sysroot={sysroot}")
        if triple := machine.variable("COMPUTECPP_TARGET_TRIPLE") or machine.target:
            flags += ("-target", triple)
        return flags

    def _standard(self, settings: Effective) -> list[str]:
        # With none asked for, the device follows the host compiler's default, so that both see one program.
        standard = self.host.standard(settings.cxx_std) or self.host.default_std
        if standard is None:
            return []
        if standard.number not in _STANDARDS:
            raise BuildError(
                f"ComputeCpp cannot compile C++{standard.number:02}", help="set cxx_std to 11, 14, 17 or 20"
            )
        return [f"-std={'gnu' if standard.gnu else 'c'}++{_STANDARDS[standard.number]}"]

    def _libraries(self, root: str) -> tuple[str, ...]:
        def file(name: str) -> str:
            return f"{root}/{self.machine.platform.artifact('shared', name)}"

        runtimes = [file(name) for name in _RUNTIMES[self.machine.build_type == "debug"]]
        opencl = self.machine.file["sycl"].get("opencl")
        if not self.tool.files:
            return File(runtimes[0]), File(opencl) if opencl else "OpenCL"
        own = [path for path in (file("OpenCL"), file("OpenCL") + ".1") if os.path.isfile(path)]
        system = (self.host.find_library(name) for name in ("libOpenCL.so", "libOpenCL.so.1"))
        if not (opencl := opencl or next(iter(own), None) or next(filter(None, system), None)):
            raise BuildError(
                f"ComputeCpp needs the OpenCL library, which is neither in {root}/lib nor on the system",
                help="install an OpenCL loader, such as Debian's ocl-icd-opencl-dev",
            )
        return File(_first("runtime library", runtimes)), File(opencl)


def _setting(machine: Machine, variable: str, key: str) -> str:
    return str(machine.options.defined(variable) or machine.file["sycl"].get(key) or machine.variable(variable))


def _first(what: str, candidates: list[str]) -> str:
    for path in candidates:
        if os.path.isfile(path):
            return path
    raise BuildError(f"ComputeCpp's {what} is missing: looked for {', '.join(dict.fromkeys(candidates))}", help=_HELP)
