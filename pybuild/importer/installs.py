"""Drafts installs, and exported packages."""

import fnmatch
import os
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from pybuild import paths
from pybuild.errors import Location
from pybuild.importer.draft import COMMANDS, INSTALLS, Draft
from pybuild.importer.reply import Frame, frames
from pybuild.importer.syntax import Call, Code, Ref, literal

_USUAL = {"executable": "bin", "static": "lib", "shared": "lib"}
_DESCRIBED = {"code": "install(CODE)", "script": "install(SCRIPT)"}


def add(draft: Draft) -> None:
    reply = draft.reply
    rules = [
        (index, rule, list(frames(directory.data["backtraceGraph"], rule.get("backtrace"), reply.source_dir)))
        for index, directory in enumerate(reply.directories)
        for rule in directory.data["installers"]
    ]
    # What each directory puts in each folder of the prefix. A target's usual folder goes without saying.
    placed: dict[tuple[int, str | None], list[Any]] = defaultdict(list)
    packages: dict[str, str] = {}  # By destination. One export set may be installed more than once.
    exported: set[str] = set()
    for index, rule, backtrace in (each for each in rules if each[1]["type"] == "export"):
        ids = {each["id"] for each in rule["exportTargets"]}
        if not ids <= exported and (name := _export(draft, index, rule, backtrace)):
            packages[rule["destination"]] = name
            exported |= ids
    for index, rule, backtrace in rules:
        where, kind = reply.place(backtrace), rule["type"]
        to = _in_prefix(draft, rule.get("destination", "."))
        if kind == "cxxModuleBmi":  # Every install(TARGETS) has one. Modules themselves are noted with their target.
            continue
        _note_extras(draft, rule, backtrace)
        if kind not in ("target", "file", "fileSet", "directory", "export"):
            draft.note(where, f"{_DESCRIBED.get(kind, f'an install of the kind {kind}')} is left out")
        elif to is None or rule.get("isExcludeFromAll"):
            reason = "it lies outside the prefix" if to is None else "it is not installed by default"
            draft.note(where, f"the install to {rule['destination']} is left out: {reason}")
        elif kind == "target":
            target = reply.targets[rule["targetId"]]
            if not target.file:
                draft.note(where, f"the objects of '{target.name}' are not installed")
            elif rule.get("targetInstallNamelink") != "only":
                place, ref = None if to == _USUAL[target.kind] else to, Ref(target.id, strict=True)
                if rpath := _run_path(draft, index, os.path.basename(rule["paths"][0])):
                    draft.add(index, INSTALLS, Call("b.install", [ref, place] if place else [ref], {"rpath": rpath}))
                elif place or target.id not in exported:
                    placed[index, place].append(ref)
        elif kind == "directory":
            for folder, item in _folders(draft, index, rule, to, backtrace):
                placed[index, folder].append(item)
        elif kind != "export":
            for source, name in _paths(draft, rule):
                if _is_replaced(draft, source, name, rule["destination"], packages):
                    inner = next((each.where for each in backtrace if not reply.is_cmakes(each.where.file)), where)
                    draft.note(inner, "left out in favour of the package files that b.export writes", name)
                elif os.path.exists(source) or source in draft.made:
                    draft.want(source, where)
                    place = paths.join(to, name)
                    placed[index, os.path.dirname(place) or "."].append(_named(draft, index, source, place))
                else:
                    draft.note(where, f"{name} is not installed: no step says that it makes it")
    for (index, to), items in placed.items():
        only = items[0] if len(items) == 1 else items
        only = Code(only.text[1:]) if isinstance(only, Code) and only.text[0] == "*" else only
        draft.add(index, INSTALLS, Call("b.install", [only] if to is None else [only, to]))


def _note_extras(draft: Draft, rule: Any, backtrace: Sequence[Frame]) -> None:
    words = _arguments(draft, backtrace, rule.get("destination", ""))
    if rule["component"] != "Unspecified":
        top = Location(f"{draft.reply.source_dir}/CMakeLists.txt")
        draft.note(top, "these install components are always installed together", rule["component"])
    plain = (
        rule["type"] == "file"
        and "PROGRAMS" in words
        and any(os.path.isfile(p) and not os.access(p, os.X_OK) for p, _ in _paths(draft, rule))
    )
    if plain or {"PERMISSIONS", "FILE_PERMISSIONS", "DIRECTORY_PERMISSIONS"} & set(words):
        draft.note(draft.reply.place(backtrace), "the installed files do not get the permissions that are asked for")


def _run_path(draft: Draft, index: int, name: str) -> list[str]:
    """INSTALL_RPATH, which only CMake's install script tells."""
    script = Path(draft.reply.directories[index].build, "cmake_install.cmake").read_text(errors="surrogateescape")
    block = next((block for block in script.split("\nif(") if f'/{name}"' in block), "")
    check = re.search(r'\sRPATH (?:"(.*)"|\[=*\[(.*)\]=*\])\)', block)
    return [folder for folder in (check[1] or check[2] or "").replace("\\$", "$").split(":") if folder] if check else []


def _named(draft: Draft, index: int, source: str, place: str) -> Any:
    """A file is installed under its own name, so one that CMake renames is copied first."""
    if os.path.basename(source) == os.path.basename(place):
        return draft.input(index, source)
    copy = Code(f"b.gen_dir / {literal(f'renamed/{place}')}")
    draft.add(index, COMMANDS, Call("b.command", [["cp", draft.path(index, source), copy]], {"outputs": [copy]}))
    return copy


def _is_replaced(draft: Draft, source: str, name: str, destination: str, packages: Mapping[str, str]) -> bool:
    if name.endswith(".pc") and packages:
        is_frozen = draft.layout.is_generated(source) and source not in draft.configured | draft.made
        return is_frozen or name.lower() in (f"{package.lower()}.pc" for package in packages.values())
    return destination in packages and bool(re.search(r"(?i)config(-?version)?\.cmake$", name))


def _in_prefix(draft: Draft, destination: str) -> str | None:
    prefix = draft.reply.cache["CMAKE_INSTALL_PREFIX"]
    folder = paths.join(prefix, destination)
    return os.path.relpath(folder, prefix) if paths.within(folder, prefix) else None


def _paths(draft: Draft, rule: Any) -> Iterator[tuple[str, str]]:
    """Each file or folder, with its path from the destination."""
    for entry in rule["paths"]:
        source, name = (entry, os.path.basename(entry)) if isinstance(entry, str) else (entry["from"], entry["to"])
        if isinstance(entry, str) and not entry.startswith("/"):
            name = entry
        yield paths.join(draft.reply.source_dir, source), name


def _arguments(draft: Draft, backtrace: Sequence[Frame], word: str) -> list[str]:
    """Those of the call behind a rule. A line in a function runs many times, so one word tells the runs apart."""
    runs = [call.words for call in draft.calls if backtrace and call.where == backtrace[0].where]
    return next((words for words in runs if word in words), runs[0] if runs else [])


def _folders(draft: Draft, index: int, rule: Any, to: str, backtrace: Sequence[Frame]) -> Iterator[tuple[str, Any]]:
    words, where = _arguments(draft, backtrace, rule["destination"]), draft.reply.place(backtrace)
    for source, name in _paths(draft, rule):
        folder = os.path.normpath(f"{to}/{name}")
        listed = {f"{parent}/{file}" for parent, _, files in os.walk(source) for file in files}
        listed |= {path for path in draft.made if paths.within(path, source)}
        files = sorted(file for file in listed if _is_chosen(file, source, words))
        is_whole = len(files) == len(listed) and not draft.layout.is_generated(source)
        children = sorted(f"{source}/{child}" for child in os.listdir(source)) if is_whole else []
        if is_whole and "/" in folder and os.path.basename(folder) == os.path.basename(source):
            yield os.path.dirname(folder), draft.input(index, source)
        elif is_whole:
            yield from ((folder, item) for item in _globbed(draft, index, source, "", children))
        else:
            groups: dict[tuple[str, str], list[str]] = defaultdict(list)
            for file in files:
                draft.want(file, where)
                groups[os.path.dirname(file), os.path.splitext(file)[1]].append(file)
            for (parent, extension), members in groups.items():
                place = os.path.normpath(f"{folder}/{os.path.relpath(parent, source)}")
                yield from ((place, item) for item in _globbed(draft, index, parent, extension, members))


def _globbed(draft: Draft, index: int, folder: str, extension: str, files: list[str]) -> list[Any]:
    pattern = draft.input(index, f"{folder}/*{extension}")
    if isinstance(pattern, str) and len(files) > 2 and not re.search(r"[?\[]", pattern):
        matches = sorted(f"{folder}/{name}" for name in os.listdir(folder) if name.endswith(extension))
        if matches == files and not any(os.path.basename(file)[0] == "." for file in files):
            return [Code(f"*b.glob({literal(pattern)})")]
    return [draft.input(index, file) for file in files]


def _is_chosen(file: str, top: str, words: Sequence[str]) -> bool:
    """Whether the PATTERN and REGEX options of install(DIRECTORY) let a file through."""
    parts = os.path.relpath(file, top).split("/")
    way = ["/".join([top, *parts[: size + 1]]) for size in range(len(parts))]
    chosen = "FILES_MATCHING" not in words
    for at, word in enumerate(words[:-1]):
        if word in ("PATTERN", "REGEX"):
            regex = words[at + 1] if word == "REGEX" else "/" + fnmatch.translate(words[at + 1]).replace(".*", "[^/]*")
            if words[at + 2 : at + 3] == ["EXCLUDE"]:
                if any(re.search(regex, path) for path in way):
                    return False
            elif re.search(regex, file):
                chosen = True
    return chosen


def _export(draft: Draft, index: int, rule: Any, backtrace: Sequence[Frame]) -> str:
    """The package's name, or nothing if it cannot be exported."""
    words, where = _arguments(draft, backtrace, rule["exportName"]), draft.reply.place(backtrace)
    folders = [part for part in rule["destination"].split("/") if part not in ("", "cmake", "lib", "lib64", "share")]
    name: str = folders[-1] if folders else rule["exportName"]
    namespace = words[words.index("NAMESPACE") + 1].removesuffix("::") if "NAMESPACE" in words else ""
    targets = [Ref(each["id"]) for each in rule["exportTargets"]]
    for at, first in enumerate(draft.statements):
        if first.call.function == "b.export" and first.call.args[0] == name:  # A package may have several sets.
            first.call.args[1] += targets
            draft.statements[at] = first if first.directory == index else first._replace(directory=0)
            return name
    if not (version := _version(draft, where)):
        draft.note(where, f"the export set '{rule['exportName']}' is left out: a package needs a version")
        return ""
    if not namespace:
        draft.note(where, f"the targets of the package '{name}' gain the namespace {name}::")
    keywords = {"namespace": namespace if namespace not in ("", name) else None, "version": version}
    draft.add(index, INSTALLS, Call("b.export", [name, targets], keywords))
    return name


def _version(draft: Draft, where: Location) -> str:
    calls = [call for call in draft.calls if call.command in ("write_basic_package_version_file", "project")]
    stated = [call for call in calls if "VERSION" in call.words[:-1]]
    stated.sort(key=lambda call: (call.command == "project", call.where.file != where.file))
    return stated[0].words[stated[0].words.index("VERSION") + 1] if stated else ""
