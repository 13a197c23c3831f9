"""The steps in CMake's build.ninja: the one place that has custom commands with their generator expressions done."""

import re
from pathlib import Path
from typing import NamedTuple

from pybuild import paths

_STATEMENT = re.compile(r"^build ((?:\$.|[^:$])+): (\S+)(.*)\n((?:  .*\n)*)", re.MULTILINE)
_WORD = re.compile(r"(?:\$.|[^ $])+")


class Edge(NamedTuple):
    rule: str
    outputs: tuple[str, ...]
    inputs: tuple[str, ...]
    after: tuple[str, ...]
    variables: dict[str, str]


def read(build_dir: str) -> list[Edge]:
    def files(text: str) -> tuple[str, ...]:
        words = _WORD.findall(text.replace("${cmake_ninja_workdir}", ""))
        return tuple(dict.fromkeys(paths.join(build_dir, _plain(word)) for word in words if word != "|"))

    edges = []
    text = Path(build_dir, "build.ninja").read_text(errors="surrogateescape")
    for outputs, rule, rest, block in _STATEMENT.findall(text):
        if "_COMPILER__" not in rule:
            inputs, _, after = rest.partition(" || ")
            variables = {name: _plain(value) for name, value in re.findall(r"^  (\w+) = (.*)", block, re.MULTILINE)}
            edges.append(Edge(rule, files(outputs), files(inputs), files(after), variables))
    return edges


def _plain(text: str) -> str:
    return re.sub(r"\$([$ :])", r"\1", text)
