"""CMake's JSON trace: the commands that it ran, with their variables expanded."""

import json
from collections.abc import Collection
from typing import NamedTuple

from pybuild.errors import Location


class Call(NamedTuple):
    command: str
    args: list[str]
    where: Location

    @property
    def words(self) -> list[str]:
        """The arguments with their lists split, which the trace leaves undone."""
        return [word for arg in self.args for word in arg.split(";") if word]


def flags(file: str) -> list[str]:
    return ["--trace-expand", "--trace-format=json-v1", f"--trace-redirect={file}"]


def read(file: str, commands: Collection[str]) -> list[Call]:
    with open(file, errors="surrogateescape") as lines:
        return [
            Call(entry["cmd"].lower(), entry["args"], Location(entry["file"], entry["line"]))
            for entry in map(json.loads, lines)
            if entry.get("cmd", "").lower() in commands
        ]
