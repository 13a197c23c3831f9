"""Finds a package by asking CMake, which alone can read its package files."""

import glob
import json
import os
import shlex
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import ninja

from pybuild import paths
from pybuild.probe.cache import Probe
from pybuild.probe.package import Missing, Package, Wanted, library_folders, system_prefixes
from pybuild.tools.host import Host
from pybuild.tools.machine import Machine

_BUILD_TYPES = {"release": "Release", "debug": "Debug", "relwithdebinfo": "RelWithDebInfo", "minsizerel": "MinSizeRel"}


def program(machine: Machine) -> str | None:
    return machine.which(["cmake"])


def folders(machine: Machine, prefix: str) -> list[str]:
    """The folders of a prefix in which a package usually has a folder of its own."""
    bases = (*library_folders(machine, prefix), f"{prefix}/share")
    return [prefix, *(folder for base in bases for folder in (f"{base}/cmake", base))]


def has_files(machine: Machine, name: str, prefix: str) -> bool:
    """Whether a prefix looks as if it holds this package, which costs far less than asking CMake."""
    places = [prefix, f"{prefix}/cmake"]
    for folder in filter(os.path.isdir, folders(machine, prefix)):
        own = [f"{folder}/{entry}" for entry in os.listdir(folder) if entry.lower().startswith(name.lower())]
        places += [*own, *(f"{place}/cmake" for place in own)]
    files = (f"{name}Config.cmake", f"{name.lower()}-config.cmake")
    return any(os.path.isfile(f"{place}/{file}") for place in places for file in files)


def find(probe: Probe, machine: Machine, wanted: Wanted, prefixes: list[str], hosts: Mapping[str, Host]) -> Package:
    if not (cmake := program(machine)):
        raise Missing("the program is not on PATH")
    probe.write("CMakeLists.txt", Path(__file__).with_name("find.cmake").read_text())
    probe.write("main.c", "")
    probe.write("main.cpp", "")
    argv = [cmake, "-S", ".", "-G", "Ninja", "-Wno-dev", "--no-warn-unused-cli"]
    argv += [f"-D{name}={text}" for name, text in _variables(machine, wanted, prefixes, hosts).items()]

    def configure(build: str, version: str) -> list[str]:
        for kind in ("codemodel-v2", "cmakeFiles-v1"):
            probe.write(f"{build}/.cmake/api/v1/query/{kind}", "")
        result = probe.run(machine, [*argv, "-B", build, f"-DWANTED_VERSION={version}"], {})
        if result.returncode:
            raise Missing(f"it failed:\n{result.stderr.strip()}")
        inputs = _reply(f"{probe.folder}/{build}", "cmakeFiles")["inputs"]
        files = [each["path"] for each in inputs if each.get("isExternal") and not each.get("isCMake")]
        probe.depends([*files, *map(os.path.dirname, files)])
        answer = os.fsdecode(Path(probe.folder, build, "answer").read_bytes()).split("\n")
        if answer[0] == "absent" and answer[1]:
            raise Missing(f"{answer[1]} cannot be used:\n{result.stderr.strip()}")
        return answer

    # To CMake a version means "compatible with", which may refuse a later one. So it is given only to pass over one
    # that is too old.
    build = "build"
    problem, file, version, components, targets, _ = configure(build, "")
    if problem == "absent":
        names = f"{wanted.name}Config.cmake or {wanted.name.lower()}-config.cmake"
        raise Missing(f"no {names} under {', '.join([*prefixes, *system_prefixes(machine)])}")
    file = file or f"what Find{wanted.name}.cmake found"
    if refusal := wanted.refusal(version):
        build = "newer"
        problem, newer, version, components, targets, _ = configure(build, wanted.minimum)
        if problem == "absent" or wanted.refusal(version):
            raise Missing(f"{file} {refusal}")
        file = newer or file
    if problem:
        raise Missing(f"{file} has no component '{problem}'; its targets are {targets.replace(';', ', ') or 'none'}")

    target = _reply(f"{probe.folder}/{build}", "target-pybuild_probe")
    compile_flags = {group["language"].lower(): _compile_flags(group) for group in target["compileGroups"]}
    link_flags = _split(target["link"].get("commandFragments", ()))
    probe.log.append(f"found {file}, version {version or 'unknown'}, targets {targets.replace(';', ', ') or 'none'}")
    return Package(wanted.name, version, compile_flags, link_flags, _listed(components), _listed(targets))


def _variables(machine: Machine, wanted: Wanted, prefixes: list[str], hosts: Mapping[str, Host]) -> dict[str, str]:
    build_type = _BUILD_TYPES[machine.build_type]
    variables = {
        "WANTED_NAME": wanted.name,
        "WANTED_COMPONENTS": ";".join(wanted.components),
        "WANTED_LANGUAGES": ";".join(hosts).upper(),
        "CMAKE_MAKE_PROGRAM": os.path.join(ninja.BIN_DIR, "ninja"),
        "CMAKE_BUILD_TYPE": build_type,
        "CMAKE_PREFIX_PATH": ";".join(prefixes),
        "CMAKE_FIND_PACKAGE_PREFER_CONFIG": "ON",
        "CMAKE_FIND_USE_PACKAGE_REGISTRY": "OFF",
        "CMAKE_POLICY_VERSION_MINIMUM": "3.5",
        "Python_EXECUTABLE": sys.executable,
        "Python3_EXECUTABLE": sys.executable,
    }
    for language, host in hosts.items():
        variables[f"CMAKE_{language.upper()}_COMPILER"] = ";".join(host.tool.argv)
        variables[f"CMAKE_{language.upper()}_FLAGS_{build_type.upper()}"] = ""
    nvcc = machine.named("CUDACXX", "cuda")
    if root := os.path.dirname(nvcc[0]) if nvcc else machine.variable("CUDA_HOME") or machine.variable("CUDA_PATH"):
        variables["CUDAToolkit_ROOT"] = root.removesuffix("/bin")
    if machine.cross:
        variables["CMAKE_SYSTEM_NAME"] = machine.platform.name.capitalize()
        variables["CMAKE_SYSTEM_PROCESSOR"] = machine.target.partition("-")[0] or os.uname().machine
    if machine.sysroot:
        outside = [prefix for prefix in prefixes if not paths.within(prefix, machine.sysroot)]
        variables["CMAKE_FIND_ROOT_PATH"] = ";".join([*outside, machine.sysroot])
        variables["CMAKE_FIND_ROOT_PATH_MODE_PROGRAM"] = "NEVER"
        variables |= {f"CMAKE_FIND_ROOT_PATH_MODE_{kind}": "ONLY" for kind in ("PACKAGE", "LIBRARY", "INCLUDE")}
    return variables


def _reply(build: str, kind: str) -> Any:
    (path,) = glob.glob(f"{glob.escape(build)}/.cmake/api/v1/reply/{kind}-*.json")
    return json.loads(os.fsdecode(Path(path).read_bytes()))


def _compile_flags(group: Any) -> list[str]:
    flags = _split(group.get("compileCommandFragments", ()))
    flags += ["-D" + each["define"] for each in group.get("defines", ())]
    return flags + ["-I" + each["path"] for each in group.get("includes", ())]


def _split(fragments: Any) -> list[str]:
    return [word for each in fragments for word in shlex.split(each["fragment"])]


def _listed(text: str) -> list[str]:
    return list(dict.fromkeys(filter(None, text.split(";"))))
