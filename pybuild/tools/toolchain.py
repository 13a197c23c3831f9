"""The compilers of one build. Each is looked for only when something needs it."""

import os
import re
from functools import cached_property
from typing import TYPE_CHECKING

from pybuild.action import Argv
from pybuild.tools import hosts
from pybuild.tools.host import Host
from pybuild.tools.machine import Machine, NotFound, Tool

if TYPE_CHECKING:
    from pybuild.tools.nvcc import Nvcc
    from pybuild.tools.sycl import Sycl

_VARIABLES = {"c": "CC", "cxx": "CXX"}
_PROGRAMS = {"c": ("cc", "gcc", "clang"), "cxx": ("c++", "g++", "clang++")}


class Toolchain:
    def __init__(self, machine: Machine) -> None:
        self.machine = machine
        self.platform = machine.platform
        self.found: dict[str, Tool] = {}  # By language.

    @cached_property
    def native(self) -> "Toolchain":
        """The compilers for programs that run on the build machine."""
        if not self.machine.cross:
            return self
        return Toolchain(Machine(self.machine.options, self.machine.file.native(), self.machine.warn, native=True))

    def host(self, language: str) -> Host:
        return self.cxx if language == "cxx" else self.c

    @cached_property
    def c(self) -> Host:
        return self._host("c")

    @cached_property
    def cxx(self) -> Host:
        return self._host("cxx")

    @cached_property
    def cuda(self) -> "Nvcc":
        from pybuild.tools import nvcc

        compiler = nvcc.find(self.machine, lambda: self.cxx)
        self.found["cuda"] = compiler.tool
        return compiler

    @cached_property
    def sycl(self) -> "Sycl":
        from pybuild.tools import sycl_search

        compiler = sycl_search.find(self.machine, self._named("cxx"), lambda: self.cxx)
        self.found["sycl"] = compiler.tool
        return compiler

    def _host(self, language: str) -> Host:
        if tool := self.machine.described(_VARIABLES[language], language):
            host = hosts.described(self.machine, tool)
        else:
            argv = self._named(language) or (self._search(language),)
            host = hosts.probe(self.machine, (*argv, *self.machine.file[language].get("flags", ())), language)
        self.found[language] = host.tool
        return host

    def _named(self, language: str) -> Argv:
        if "version" in self.machine.file[language]:
            return ()
        return self.machine.named(_VARIABLES[language], language)

    def _search(self, language: str) -> str:
        """The sibling of the other language's compiler, if that was named, and otherwise the usual names."""
        other = "c" if language == "cxx" else "cxx"
        if self.platform.family == "msvc":  # One program compiles both languages.
            return self._first(language, [*self._named(other)[:1], "clang-cl", "cl", *self._beside_clang("clang-cl")])
        names = []
        for path in self._named(other)[:1]:
            siblings = dict(zip(_PROGRAMS[other], _PROGRAMS[language], strict=True))
            pattern = rf"(?<![^/-])({'|'.join(map(re.escape, siblings))})(?=(-[\d.]+)?$)"
            if match := re.search(pattern, path):
                names.append(path[: match.start()] + siblings[match[0]] + path[match.end() :])
        target = self.machine.target
        if not target:
            return self._first(language, [*names, *_PROGRAMS[language]])
        _, gcc, clang = _PROGRAMS[language]
        # Distributions name their compilers without the triple's vendor.
        triples = dict.fromkeys([target, re.sub(r"-[^-]+(?=-linux-)", "", target)])
        return self._first(language, [*names, *(f"{triple}-{gcc}" for triple in triples), clang])

    def _beside_clang(self, name: str) -> list[str]:
        """Debian puts only some of LLVM's programs on PATH."""
        clang = self.machine.which(["clang"])
        return [f"{os.path.dirname(os.path.realpath(clang))}/{name}"] if clang else []

    def _first(self, language: str, names: list[str]) -> str:
        if found := self.machine.which(names):
            return found
        how = f"as '{language}' in [native]" if self.machine.native else f"with -D {_VARIABLES[language]}=PATH"
        raise NotFound(
            f"found no {'C' if language == 'c' else 'C++'} compiler: looked for {', '.join(names)} on PATH",
            help=f"install one, or name it {how}",
        )
