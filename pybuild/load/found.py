"""What a definition may know about the compilers."""

from pathlib import Path
from typing import TYPE_CHECKING

from pybuild.load import values
from pybuild.load.scope import Scope
from pybuild.load.settings import Target, caller
from pybuild.model import Layer
from pybuild.tools.machine import Tool

if TYPE_CHECKING:
    from pybuild.tools.nvcc import Nvcc


class Compiler:
    def __init__(self, tool: Tool) -> None:
        self.id = tool.id
        self.version = tool.version
        self.path = Path(tool.path)


class Cuda(Compiler):
    def __init__(self, nvcc: "Nvcc", scope: Scope) -> None:
        super().__init__(nvcc.tool)
        self.host = Compiler(nvcc.host.tool)
        self.supported_archs = nvcc.toolkit.archs
        self._nvcc = nvcc
        self._scope = scope

    @property
    def archs(self) -> tuple[str, ...]:
        """The architectures that this project builds for, in CMake's spelling."""
        from pybuild.tools import archs

        asked = self._nvcc.machine.options["cuda_archs"]
        stated = [layer.values["cuda_archs"] for layer in self._scope.projects if "cuda_archs" in layer.values]
        return archs.describe(self._nvcc.archs(archs.parse(asked, None) if asked else stated[-1] if stated else None))

    def library(self, name: str) -> Target:
        """One of the toolkit's libraries, for `deps`, by its name after CMake's `CUDA::`. `toolkit` is the headers."""
        name = values.text(name, "name").removeprefix("CUDA::")
        toolkit = self._nvcc.toolkit
        lists = {
            "system_includes": toolkit.includes,
            "libs": tuple(toolkit.libraries(name, self._nvcc.host.find_library)),
        }
        return self._scope.all.package(f"package:CUDA::{name}", Layer(caller(), lists, {}))
