"""Sorts a package's flags, which are meant for a host compiler, into settings that every language can take."""

import os
import re
from collections.abc import Iterator, Sequence

from pybuild import paths
from pybuild.errors import Location
from pybuild.model import File, Layer, Standard
from pybuild.probe.package import Package
from pybuild.tools.machine import Machine

_STANDARD = re.compile(r"-std=(?:gnu|c)(\+\+)?(\w\w)")
_DRAFTS = {"0x": "11", "1x": "11", "1y": "14", "1z": "17", "18": "17", "2a": "20", "2b": "23", "2x": "23", "2c": "26"}
_LIBRARY = re.compile(r"/.*\.(a|o|lib|dylib|tbd|so(\.\w+)*)")
_OPENS = re.compile(r",--?(whole-archive|push-state|start-group|no-as-needed|Bstatic)\b")
_CLOSES = re.compile(r",--?(no-whole-archive|pop-state|end-group|as-needed|Bdynamic)\b")


def layer(package: Package, machine: Machine, where: Location) -> Layer:
    lists: dict[str, list[str]] = {"system_includes": [], "defines": []}
    values: dict[str, Standard] = {}
    # As system folders these would come before the C++ library's own, and break its `#include_next`.
    implicit = {f"{root}/usr/include" for root in ("", machine.sysroot)}
    for language, flags in package.compile_flags.items():
        own = lists[f"{language}_flags"] = []
        for option, value in _options(flags, ("-isystem", "-I", "-D")):
            if option == "-D":
                lists["defines"].append(value)
            elif option:
                folder = os.path.normpath(value)
                lists["system_includes"] += [] if folder in implicit else [paths.check(folder, compiled=True)]
            elif match := _STANDARD.fullmatch(value):
                number = _DRAFTS.get(match[2], match[2])
                if number.isdigit() and int(number) < 80:
                    values["cxx_std" if match[1] else "c_std"] = Standard(int(number), minimum=True)
            else:
                own.append(value)
    lists["cuda_host_flags"] = lists.get("cxx_flags", [])
    # nvcc may not know what is meant for every compiler, and its host compiler has that already.
    shared = _phrases(lists["cuda_host_flags"])
    own = [word for phrase in _phrases(lists.get("cuda_flags", [])) if phrase not in shared for word in phrase]
    lists["cuda_flags"] = own
    lists["libs"], lists["link_flags"] = link(package.link_flags)
    for key in ("system_includes", "defines"):
        lists[key] = list(dict.fromkeys(lists[key]))
    return Layer(where, {key: tuple(items) for key, items in lists.items() if items}, values)


def link(words: Sequence[str]) -> tuple[list[str], list[str]]:
    """The libraries, and the flags. A library in a `-L` folder becomes its file, and so gets a run path."""
    options = list(_options(words, ("-L", "-l")))
    folders = [value for option, value in options if option == "-L"]
    libs: list[str] = []
    flags: list[str] = []
    group: list[str] | None = None
    depth, static = 0, False
    for option, value in options:
        passed_on = flags[-1:] == ["-Xlinker"]
        if option == "-l" or (not option and not passed_on and _is_library(value)):
            lib = _library(value, folders, static) if option else File(paths.check(os.path.normpath(value)))
            libs.append(lib)
            if group is not None:
                group.append(lib)
            # The flags round it apply to it alone, so it stays between them too.
            if depth or (flags and flags[-1].endswith("-force_load")):
                flags.append(lib if isinstance(lib, File) else f"-l{lib}")
        elif not option:
            flags.append(value)
            value = f"-Wl,{value}" if passed_on else value
            if value.startswith("-Wl,"):
                depth = 0 if "pop-state" in value else max(0, depth + _count(_OPENS, value) - _count(_CLOSES, value))
                static = "Bstatic" in value or (static and "Bdynamic" not in value and "pop-state" not in value)
                if "end-group" in value and group:  # Repeats do for a group where the project's own archives need it.
                    libs += group * (len(group) - 1)
                group = [] if "start-group" in value else None if "end-group" in value else group
    if any(flag.startswith("-Wl,") and ",-l" in flag for flag in flags):  # The linker looks for these by itself.
        flags = [*(f"-L{folder}" for folder in folders), *flags]
    return libs, flags


def _is_library(word: str) -> bool:
    """An archive may have any name."""
    if _LIBRARY.fullmatch(word):
        return True
    if not (os.path.isabs(word) and os.path.isfile(word)):
        return False
    with open(word, "rb") as file:
        return file.read(8) in (b"!<arch>\n", b"!<thin>\n")


def _phrases(flags: Sequence[str]) -> list[list[str]]:
    """Each option with the words that are its value."""
    phrases: list[list[str]] = []
    for word in flags:
        if phrases and (not word.startswith("-") or re.fullmatch(r"-X[a-z]+|--\w+-options", " ".join(phrases[-1]))):
            phrases[-1].append(word)
        else:
            phrases.append([word])
    return phrases


def _count(pattern: re.Pattern[str], flag: str) -> int:
    return len(pattern.findall(flag))


def _library(name: str, folders: Sequence[str], static: bool) -> str:
    suffixes = ("a",) if static else ("so", "dylib", "a")
    names = [name[1:]] if name.startswith(":") else [f"lib{name}.{suffix}" for suffix in suffixes]
    for path in (os.path.normpath(f"{folder}/{file}") for folder in folders for file in names):
        if os.path.isfile(path):
            return File(paths.check(path))
    return f":{names[0]}" if static else name


def _options(words: Sequence[str], known: Sequence[str]) -> Iterator[tuple[str, str]]:
    """Each known option with its value, joined to it or not. Any other word comes with an empty option."""
    rest = iter(words)
    for word in rest:
        option = next((option for option in known if word.startswith(option)), "")
        yield option, word.removeprefix(option) or next(rest, "")
