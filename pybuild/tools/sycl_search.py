"""Chooses the SYCL compiler."""

import os
from collections.abc import Callable

from pybuild.action import Argv
from pybuild.tools import computecpp
from pybuild.tools.host import Host
from pybuild.tools.machine import Machine, NotFound
from pybuild.tools.sycl import Sycl


def find(machine: Machine, named_cxx: Argv, cxx: Callable[[], Host]) -> Sycl:
    tool = machine.described("SYCLCXX", "sycl")
    if tool is None:
        argv = machine.named("SYCLCXX", "sycl")
        if not argv and named_cxx and os.path.basename(named_cxx[0]) == computecpp.PROGRAM:
            argv = named_cxx
        if not argv:
            if not (found := computecpp.find(machine)):
                raise NotFound("found no SYCL compiler", help="set -D SYCLCXX=PATH or -D COMPUTECPP_DIR=FOLDER")
            argv = (found,)
        tool = computecpp.probe(machine, (*argv, *machine.file["sycl"].get("flags", ())))
    return computecpp.ComputeCpp(machine, tool, cxx())
