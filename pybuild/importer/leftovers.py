"""Finds what a project put in the build folder while CMake configured it, and what each copy is a copy of."""

import filecmp
import os
import re
from collections.abc import Iterator, Sequence

from pybuild import paths
from pybuild.importer import trace
from pybuild.importer.layout import Layout

# What only CMake and its modules read, and the package files, which matter only where they are installed.
_CMAKES = re.compile(
    r"CMakeFiles|_deps|Testing|\.cmake|\.git|\.ninja_\w+|.*-(prefix|stamp)|.*\.(cmake|cmake\.in|pc|ninja)"
    r"|CMake(Cache|Lists)\.txt|compile_commands\.json|DartConfiguration\.tcl|CPack\w+\.\w+"
)


def find(layout: Layout, calls: Sequence[trace.Call]) -> list[str]:
    """Files, links and empty folders."""
    asked = [word for call in calls if call.args[:1] == ["MAKE_DIRECTORY"] for word in call.words[1:]]
    for_outputs = {os.path.dirname(path) for edge in layout.reply.edges for path in edge.outputs}

    def below(folder: str) -> Iterator[str]:
        for name in sorted(os.listdir(folder)):
            path = f"{folder}/{name}"
            if _CMAKES.fullmatch(name) or not layout.is_generated(path) or os.path.exists(f"{path}/CMakeCache.txt"):
                continue
            if os.path.islink(path) or not os.path.isdir(path):
                yield path
            elif os.listdir(path):
                yield from below(path)
            elif path not in for_outputs or path in asked:
                yield path

    return list(below(layout.reply.build_dir))


def originals(layout: Layout, calls: Sequence[trace.Call]) -> dict[str, str]:
    """The source behind each file that `file(COPY)` or its like made, if the two are still the same."""
    builds = {directory.source: directory.build for directory in layout.reply.directories}
    pairs = []
    for call in (call for call in calls if call.command == "file"):
        kind, *words = call.words
        here = os.path.dirname(call.where.file)
        build = builds.get(here, layout.reply.build_dir)
        if kind in ("COPY_FILE", "CREATE_LINK"):
            pairs.append((paths.join(here, words[0]), paths.join(build, words[1])))
        elif kind in ("COPY", "INSTALL") and "DESTINATION" in words[:-1]:
            at = words.index("DESTINATION")
            to = paths.join(build, words[at + 1])
            pairs += [(paths.join(here, word), paths.join(to, os.path.basename(word) or ".")) for word in words[:at]]
    found = {}
    for source, to in pairs:
        inside = (f"{parent}/{name}" for parent, _, names in os.walk(source) for name in names)
        for file in (source, *inside):
            copy = to + file[len(source) :]
            if os.path.isfile(file) and os.path.isfile(copy) and filecmp.cmp(file, copy, shallow=False):
                found[copy] = file
    return {copy: file for copy, file in found.items() if not layout.is_generated(file)}
