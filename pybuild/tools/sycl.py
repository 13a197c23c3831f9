"""What a SYCL compiler must be able to spell."""

from abc import ABC, abstractmethod
from typing import NamedTuple

from pybuild.action import Recipe
from pybuild.model import Effective
from pybuild.tools.host import Host
from pybuild.tools.machine import Tool


class DevicePass(NamedTuple):
    """Compiles the IN source for the device. It writes the OUT file and the integration header."""

    recipe: Recipe
    code: str
    header: str


class Sycl(ABC):
    tool: Tool
    host: Host
    mode: str  # `header` or `driver`.
    includes: tuple[str, ...]  # For whatever uses SYCL, or depends on a target that does.
    libs: tuple[str, ...]

    @abstractmethod
    def device_pass(self, settings: Effective, forced: bool, stem: str) -> DevicePass:
        """The first pass of header mode, with files whose names start with `stem`."""

    @abstractmethod
    def driver(self, settings: Effective, forced: bool) -> Recipe:
        """Driver mode: compiles the IN source into the OUT object in one step."""
