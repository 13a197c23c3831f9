"""Copies the installed files into a prefix."""

import json
import os
import shutil
from collections.abc import Iterator
from typing import Any

from pybuild.errors import BuildError
from pybuild.lower.install import FILE


def read(build_dir: str) -> Any:
    with open(os.path.join(build_dir, FILE), "rb") as file:
        return json.load(file)


def install(build_dir: str, prefix: str | None = None) -> None:
    recorded = read(build_dir)
    root = os.environ.get("DESTDIR", "") + os.path.abspath(prefix or recorded["prefix"])
    sources: dict[str, str] = {}
    for source, destination in recorded["files"]:
        for path, place in _files(os.path.join(build_dir, source), os.path.join(root, destination)):
            if sources.setdefault(place, path) != path:
                raise BuildError(f"{path} and {sources[place]} would both be installed as {place}")
    for place, path in sources.items():
        os.makedirs(os.path.dirname(place), exist_ok=True)
        if os.path.lexists(place):  # Writing into the old file would crash a program that runs from it.
            os.remove(place)
        beside = os.path.islink(path) and sources.get(os.path.join(os.path.dirname(place), os.readlink(path)))
        shutil.copy2(path, place, follow_symlinks=not beside)
    print(f"Installed {len(sources)} file{'' if len(sources) == 1 else 's'} in {root}")


def _files(source: str, destination: str) -> Iterator[tuple[str, str]]:
    if not os.path.isdir(source):
        yield source, destination
    for folder, _, names in os.walk(source):
        for name in sorted(names):
            path = os.path.join(folder, name)
            yield path, os.path.join(destination, os.path.relpath(path, source))
