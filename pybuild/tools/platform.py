"""How each operating system names its programs and libraries."""

import sys
from typing import NamedTuple


class Platform(NamedTuple):
    name: str
    executable: str
    static: str
    shared: str
    versioned: str  # How a version goes into a shared library's name, if it does.
    object: str
    origin: str  # What a run path calls the folder of the file that holds it.

    def artifact(self, kind: str, name: str) -> str:
        return {"executable": self.executable, "static": self.static, "shared": self.shared}[kind].format(name)

    def versions(self, path: str, version: str) -> tuple[str, tuple[str, ...]]:
        """The real file of a shared library, and its other names, starting with the one that programs load."""
        if not version or not self.versioned:
            return path, ()
        stem = path.removesuffix(self.shared.rpartition("}")[2])
        real, major = (self.versioned.format(path=path, stem=stem, version=v) for v in (version, version.split(".")[0]))
        return real, (major, path) if major != real else (path,)


LINUX = Platform("linux", "bin/{}", "lib/lib{}.a", "lib/lib{}.so", "{path}.{version}", ".o", "$ORIGIN")
DARWIN = Platform("darwin", "bin/{}", "lib/lib{}.a", "lib/lib{}.dylib", "{stem}.{version}.dylib", ".o", "@loader_path")


def for_target(triple: str) -> Platform:
    """The platform of a target triple, or of this machine for an empty one."""
    text = triple or sys.platform
    return DARWIN if "darwin" in text or "apple" in text else LINUX
