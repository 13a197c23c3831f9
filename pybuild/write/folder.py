"""Writes a build folder, in an order that leaves it usable wherever the run is stopped."""

import fcntl
import json
import os
import re
import shutil
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from itertools import chain
from typing import TextIO

from pybuild import paths
from pybuild.action import PHONY, Lowered, Symlink
from pybuild.config import saved
from pybuild.config.saved import Choices
from pybuild.errors import Warnings
from pybuild.model import PRIVATE, Executable
from pybuild.write import compdb, history, regeneration
from pybuild.write.manifest import Manifest

_OUTPUTS = f"{PRIVATE}/outputs.txt"
_NEEDS_NEW_NINJA = re.compile("""[&'"?]""")  # Before 1.13, a depfile that holds one of these never settles.


@contextmanager
def locked(build_dir: str) -> Iterator[None]:
    """Makes the folder, and keeps every other `gen` waiting."""
    is_new = not os.path.exists(build_dir)
    os.makedirs(f"{build_dir}/{PRIVATE}", exist_ok=True)
    if is_new:
        write_if_changed(f"{build_dir}/.gitignore", b"*\n")
    with open(f"{build_dir}/{PRIVATE}/lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        yield


def write(choices: Choices, lowered: Lowered, watched: Sequence[str], started: int, ninja: str, warn: Warnings) -> None:
    build_dir = choices.build_dir
    dates = regeneration.dates(filter(paths.writable, watched))
    future = regeneration.in_future(dates)
    for path in future:
        warn(f"{path} is dated in the future, so every build will check it")
    if future:
        lowered = lowered._replace(files={**lowered.files, regeneration.FUTURE: json.dumps(future).encode()})
    present = [path for path in dates if path not in future]
    outputs = [
        *lowered.files,
        *chain.from_iterable([action.outputs for action in lowered.actions if action.recipe is not PHONY]),
    ]
    dead = sorted(set(_recorded(build_dir)).difference(outputs))
    superseded = history.before(build_dir, {**lowered.files, saved.FILE: saved.encode(choices)}, dead)

    # Until the stamp is back, Ninja regenerates before it builds.
    with suppress(FileNotFoundError):
        os.remove(f"{build_dir}/{regeneration.STAMP}")
    write_if_changed(f"{build_dir}/{saved.FILE}", saved.encode(choices))
    _remove(build_dir, dead)
    write_if_changed(f"{build_dir}/{_OUTPUTS}", os.fsencode("\n".join(outputs)))
    for path, data in lowered.files.items():
        (_link if isinstance(data, Symlink) else write_if_changed)(f"{build_dir}/{path}", data)
    with _replacing(f"{build_dir}/compile_commands.json") as file:
        compdb.write(file, lowered.actions, build_dir)
    with _replacing(f"{build_dir}/build.ninja") as file:
        manifest = Manifest(file, _oldest_ninja(lowered, warn), lowered.pools)
        manifest.actions(lowered.actions)
        manifest.default("all")
        manifest.section("pybuild's own steps")
        manifest.actions(regeneration.actions(choices, lowered, present, bool(future), ninja), sections=False)
    history.keep(build_dir, superseded)
    regeneration.stamp(build_dir, started if any(dates[path] > started for path in present) else None)


def clear(build_dir: str) -> None:
    """Deletes what pybuild and Ninja made here, and nothing else."""
    _remove(build_dir, [*_recorded(build_dir), ".ninja_log", ".ninja_deps"])
    for entry in list(os.scandir(f"{build_dir}/{PRIVATE}")):
        if entry.is_dir(follow_symlinks=False):
            shutil.rmtree(entry)
        elif entry.name not in ("lock", os.path.basename(saved.FILE)):
            os.remove(entry)


def write_if_changed(path: str, data: bytes) -> None:
    runs = isinstance(data, Executable)
    with suppress(FileNotFoundError), open(path, "rb") as old:
        if old.read() == data and bool(os.fstat(old.fileno()).st_mode & 0o100) == runs:
            return
    os.makedirs(os.path.dirname(path), exist_ok=True)
    with _replacing(path) as file:
        file.buffer.write(data)
        if runs:
            mode = os.fstat(file.fileno()).st_mode
            os.fchmod(file.fileno(), mode | (mode & 0o444) >> 2)


def _link(path: str, target: bytes) -> None:
    if os.path.islink(path):
        if os.readlink(path) == os.fsdecode(target):
            return
        os.remove(path)
    os.makedirs(os.path.dirname(path), exist_ok=True)
    os.symlink(target, path)


@contextmanager
def _replacing(path: str) -> Iterator[TextIO]:
    """A file that takes the place of `path` only once it is whole."""
    partial = f"{path}.partial"
    try:
        with open(partial, "w", 1 << 16, encoding="utf-8", errors="surrogateescape", newline="\n") as file:
            yield file
        os.replace(partial, path)
    except OSError as error:
        error.filename = path
        raise
    finally:
        with suppress(FileNotFoundError):
            os.remove(partial)


def _recorded(build_dir: str) -> list[str]:
    with suppress(FileNotFoundError), open(f"{build_dir}/{_OUTPUTS}", "rb") as file:
        return list(filter(None, os.fsdecode(file.read()).split("\n")))
    return []


def _remove(build_dir: str, files: Iterable[str]) -> None:
    """Removes outputs, and the folders that this leaves empty."""
    for path in files:
        with suppress(OSError):
            full = f"{build_dir}/{path}"
            (shutil.rmtree if os.path.isdir(full) and not os.path.islink(full) else os.remove)(full)
            while path := os.path.dirname(path):
                os.rmdir(f"{build_dir}/{path}")


def _oldest_ninja(lowered: Lowered, warn: Warnings) -> str:
    sources = [action.inputs[0] for action in lowered.actions if action.recipe.editor]
    if _NEEDS_NEW_NINJA.search("".join(sources)):
        warn(f"only Ninja 1.13 and later can track {next(filter(_NEEDS_NEW_NINJA.search, sources))}")
        return "1.13"
    return "1.10"
