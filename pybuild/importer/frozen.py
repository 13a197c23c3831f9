"""Notes what the project read, ran or changed while CMake configured it, which `pybuild gen` will not do again."""

import os
import shlex
from itertools import pairwise, takewhile

from pybuild import paths
from pybuild.errors import Location
from pybuild.importer.draft import Draft
from pybuild.importer.globs import FOUND_TODAY

_READING = ("READ", "STRINGS", "SIZE", "TIMESTAMP", "MD5", "SHA1", "SHA256", "SHA512")
_WRITTEN = "written into the source tree while configuring, which pybuild never does"


def dates(source: str) -> dict[str, int]:
    """When each file of a source tree last changed."""
    found = {}
    for parent, folders, names in os.walk(source):
        folders[:] = [name for name in folders if name != ".git"]
        found.update({f"{parent}/{name}": os.lstat(f"{parent}/{name}").st_mtime_ns for name in names})
    return found


def note(draft: Draft, before: dict[str, int]) -> None:
    """`before` has the dates from before CMake ran."""
    after = dates(draft.reply.source_dir)
    changed = {path for path in before.keys() | after.keys() if before.get(path) != after.get(path)}
    for call in filter(draft.is_own, draft.calls):
        words = call.words
        if call.command == "execute_process":
            programs = (os.path.basename(program) for word, program in pairwise(words) if word == "COMMAND")
            draft.note(call.where, "no longer run, so the definitions hold today's result", *map(shlex.quote, programs))
        elif (
            call.command == "file"
            and words[0] in _READING
            and draft.is_source(file := paths.join(call.folder, words[1]))
        ):
            draft.note(call.where, "no longer read, so the definitions hold today's values", draft.shown(file))
        elif call.command == "aux_source_directory":
            draft.note(call.where, FOUND_TODAY, draft.shown(paths.join(call.folder, words[0])))
        elif "IMPLICIT_DEPENDS" in words:
            draft.note(call.where, "IMPLICIT_DEPENDS is left out: give the command a depfile")
        elif call.command == "file":
            copied = (paths.join(call.folder, word) for word in words[1:] if words[0] == "COPY")
            folders = list(filter(os.path.isdir, takewhile(lambda path: not path.endswith("/DESTINATION"), copied)))
            if folders:
                draft.note(call.where, FOUND_TODAY, *map(draft.shown, folders))
            # Some of these leave a file alone if it is right already.
            outputs = [path for word, path in pairwise(words) if word in ("OUTPUT", "DESTINATION") and path[0] == "/"]
            changed.update(filter(draft.is_source, map(os.path.normpath, outputs)))
        elif "CMAKE_CONFIGURE_DEPENDS" in words[:-1]:
            files = (paths.join(call.folder, word) for word in words[words.index("CMAKE_CONFIGURE_DEPENDS") + 1 :])
            draft.note(call.where, "a change to these no longer regenerates the build", *map(draft.shown, files))
    for path in sorted(changed.union(filter(draft.is_source, draft.configured))):
        top = Location(f"{draft.reply.source_dir}/CMakeLists.txt")
        draft.note(draft.origin(path, top), _WRITTEN, draft.shown(path))
