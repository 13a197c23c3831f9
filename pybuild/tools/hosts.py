"""Tells which family a C or C++ compiler belongs to."""

import os
import re

from pybuild.action import Argv
from pybuild.tools import gnu
from pybuild.tools.host import Host
from pybuild.tools.machine import Machine, Tool


def probe(machine: Machine, argv: Argv, language: str) -> Host:
    """Goes by the program's name, as Clang itself does."""
    if machine.sysroot and not machine.on_windows and not os.path.isdir(machine.sysroot):
        raise machine.file.error("", "sysroot", f"there is no folder {machine.sysroot}", "correct the path")
    name = os.path.basename(argv[0]).lower()
    if re.fullmatch(r"(.*-)?cl(-[\d.]+)?(\.exe)?", name) or "--driver-mode=cl" in argv:
        from pybuild.tools import msvc

        return msvc.probe(machine, argv, language)
    return gnu.probe(machine, argv, language)


def described(machine: Machine, tool: Tool) -> Host:
    if tool.id in ("msvc", "clang-cl"):
        from pybuild.tools.msvc import Msvc

        return Msvc(machine, tool)
    return gnu.Gnu(machine, tool)
