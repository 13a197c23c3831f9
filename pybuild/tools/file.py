"""Reads and checks a toolchain file."""

import os
import re
from collections.abc import Mapping
from typing import Any

from pybuild import paths
from pybuild.config.toml import read_toml
from pybuild.errors import BuildError, Location, suggest

FORMAT = 1

_COMPILER = {"path": "program", "id": "word", "version": "version", "flags": "list"}
_SCHEMA: Mapping[str, Mapping[str, str]] = {
    "": {"format": "number", "target": "text", "sysroot": "path", "emulator": "command", "build_machine": "word"},
    "c": _COMPILER,
    "cxx": _COMPILER,
    "ar": {"path": "program"},
    "link": {"path": "program", "flags": "list"},
    "native": {"c": "program", "cxx": "program"},
    "cuda": {**_COMPILER, "host": "program", "root": "path", "archs": "list"},
    "sycl": {**_COMPILER, "root": "path", "host_root": "path", "gcc_toolchain": "path", "opencl": "path"},
}
_HOSTS = ("gcc", "clang", "msvc", "clang-cl")
_IDS = {"c": _HOSTS, "cxx": _HOSTS, "cuda": ("nvcc",), "sycl": ("computecpp", "dpcpp")}
_DRIVE = re.compile(r"[A-Za-z]:[/\\]")


class ToolchainFile:
    """The tables of a toolchain file, with paths made absolute. Keys outside any table are in the table ``""``."""

    def __init__(self, path: str = "") -> None:
        self.path = path
        self._tables: dict[str, dict[str, Any]] = {name: {} for name in _SCHEMA}
        data = read_toml(path) if path else {}
        if isinstance(data.get("format"), int) and data["format"] > FORMAT:
            raise self.error("", "format", f"this pybuild reads toolchain files up to format {FORMAT}", "upgrade it")
        for name, value in data.items():
            if not isinstance(value, dict):
                self._set("", name, value)
            elif name and name in _SCHEMA:
                for key, item in value.items():
                    self._set(name, key, item)
            else:
                raise self.error(name, "", f"unknown table [{name}]", _suggest(name, [*_SCHEMA][1:]))

    def __getitem__(self, table: str) -> Mapping[str, Any]:
        return self._tables[table]

    def native(self) -> "ToolchainFile":
        """This file without all that it says of the target."""
        file = ToolchainFile()
        file.path, file._tables["native"] = self.path, self._tables["native"]
        return file

    def require(self, table: str, key: str) -> Any:
        """A fact without which a compiler that is described, not probed, cannot be used."""
        if key not in self[table]:
            help = "add it, or remove 'version' to have the compiler probed"
            raise self.error(table, "", f"[{table}] states a version, so it must also state '{key}'", help)
        return self[table][key]

    def error(self, table: str, key: str, message: str, help: str = "") -> BuildError:
        return BuildError(message, Location(self.path, self._line(table, key)), help)

    def _set(self, table: str, key: str, value: object) -> None:
        if key not in _SCHEMA[table]:
            place = f" in [{table}]" if table else ""
            help = f"write a table: [{key}], then path = ..." if not table and key in _SCHEMA else ""
            raise self.error(table, key, f"unknown key '{key}'{place}", help or _suggest(key, [*_SCHEMA[table]]))
        try:
            self._tables[table][key] = value = self._convert(_SCHEMA[table][key], value)
        except ValueError as error:
            raise self.error(table, key, f"'{key}' must be {error}, not {value!r}") from None
        if key == "id" and value not in _IDS[table]:
            raise self.error(table, key, f"unknown compiler id '{value}'", _suggest(str(value), [*_IDS[table]]))
        if key == "build_machine" and value != "windows":
            raise self.error(table, key, f"'{key}' can only be 'windows'", "leave it out to build on this machine")

    def _convert(self, kind: str, value: object) -> object:
        if kind == "number":
            if not isinstance(value, int):
                raise ValueError("a whole number")
            return value
        if kind == "command":
            if not (isinstance(value, list) and value and all(isinstance(item, str) for item in value) and value[0]):
                raise ValueError('a program and its arguments, like ["qemu-aarch64", "-L", "/sysroot"]')
            return (self._convert("program", value[0]), *(self._convert("text", item) for item in value[1:]))
        if kind == "list":
            if not isinstance(value, list) or not all(isinstance(item, str | int) for item in value):
                raise ValueError("a list of strings")
            return tuple(map(str, value))
        if not isinstance(value, str) or not paths.writable(value):
            raise ValueError("one line of text in quotes")
        if kind == "version":
            if not (version := parse_version(value)):
                raise ValueError('a version like "12.2"')
            return version
        if kind in ("path", "program") and not value.strip():
            raise ValueError(f"a {kind}")
        if _DRIVE.match(value):
            return value.replace("\\", "/")
        if kind == "path" or (kind == "program" and "/" in value):
            return paths.join(os.path.dirname(self.path), os.path.expanduser(value))
        return value.strip().lower() if kind == "word" else value

    def _line(self, table: str, key: str) -> int:
        """Where a key or table stands. The TOML reader keeps no positions."""
        current = ""
        with open(self.path, encoding="utf-8-sig") as file:
            for number, line in enumerate(file, 1):
                if header := re.match(r"\s*\[+\s*([^]\s]+)", line):
                    current = header[1]
                if current == table and (header if not key else re.match(rf"\s*{re.escape(key)}\s*=", line)):
                    return number
        return 0


def parse_version(text: str) -> tuple[int, ...]:
    """The first dotted number in `text`, so that `CE 2.11.0` is (2, 11, 0)."""
    match = re.search(r"\d+(\.\d+)*", text)
    return tuple(map(int, match[0].split("."))) if match else ()


def _suggest(name: str, known: list[str]) -> str:
    return suggest(name, known, f"choose from {', '.join(known)}")
