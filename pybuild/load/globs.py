"""Finds files by pattern, and the folders whose change could change the result."""

import fnmatch
import os
import re

from pybuild import paths
from pybuild.model import PRIVATE


def search(root: str, pattern: str, build_dir: str) -> tuple[list[str], list[str]]:
    """The matches of a pattern from `root`, sorted, and the folders to watch.

    As in a shell, a wildcard skips hidden names. It never enters a build folder, and `**` follows no links.
    """
    found = ["/" if pattern.startswith("/") else root]
    watched: dict[str, None] = {}
    parts = [part for part in pattern.split("/") if part] or ["."]
    for part in [*parts, "*"] if parts[-1] == "**" else parts:
        folders = [path for path in found if os.path.isdir(path)]
        if part == "**":
            found = [path for folder in folders for path in _below(folder, build_dir)]
            continue
        watched.update(dict.fromkeys(folders))
        if re.search(r"[*?[]", part):
            found = [path for folder in folders for path in _matches(folder, part, build_dir)]
        else:
            found = [paths.join(folder, part) for folder in folders]
    return sorted({path for path in found if os.path.exists(path)}), list(watched)


def _matches(folder: str, part: str, build_dir: str) -> list[str]:
    names = [
        name for name in os.listdir(folder) if fnmatch.fnmatchcase(name, part) and (name[0] != "." or part[0] == ".")
    ]
    found = [os.path.join(folder, name) for name in names]
    return [path for path in found if path != build_dir and not os.path.isdir(f"{path}/{PRIVATE}")]


def _below(top: str, build_dir: str) -> list[str]:
    folders = [top]
    for folder in folders:
        folders += [
            path for path in _matches(folder, "*", build_dir) if os.path.isdir(path) and not os.path.islink(path)
        ]
    return folders
