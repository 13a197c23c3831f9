"""Drafts installs."""

import fnmatch
import os
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from pybuild import paths
from pybuild.errors import Location
from pybuild.importer import exports
from pybuild.importer.draft import COMMANDS, INSTALLS, Draft
from pybuild.importer.globs import Globs
from pybuild.importer.reply import Frame, frames
from pybuild.importer.syntax import Call, Code, Ref, literal

_USUAL = {"executable": "bin", "static": "lib", "shared": "lib"}
_DESCRIBED = {"code": "install(CODE)", "script": "install(SCRIPT)"}
_PERMISSIONS = {"PERMISSIONS", "FILE_PERMISSIONS", "DIRECTORY_PERMISSIONS"}
_OTHER_MODES = "the installed files do not get the permissions that are asked for"
_EMPTY = "left out, since pybuild installs no empty folder"


def add(draft: Draft, globs: Globs) -> None:
    reply = draft.reply
    rules = [
        (index, rule, list(frames(directory.data["backtraceGraph"], rule.get("backtrace"), reply.source_dir)))
        for index, directory in enumerate(reply.directories)
        for rule in directory.data["installers"]
    ]
    # What each directory puts in each folder of the prefix. A target's usual folder goes without saying.
    placed: dict[tuple[int, str | None], list[Any]] = defaultdict(list)
    files: dict[tuple[int, str | None], dict[str, None]] = defaultdict(dict)  # Those of them that are plain files.
    places: set[str] = set()  # Of the files, from the prefix.
    namelinks = {rule["targetId"] for _, rule, _ in rules if rule.get("targetInstallNamelink") == "only"}
    components = {"Unspecified"}
    packages = _packages(draft, rules)
    for index, rule, backtrace in rules:
        where, kind = reply.place(backtrace), rule["type"]
        to = exports.in_prefix(draft, rule.get("destination", "."))
        if kind == "cxxModuleBmi":  # Every install(TARGETS) has one. Modules themselves are noted with their target.
            continue
        if kind not in ("target", "file", "fileSet", "directory", "export"):
            draft.note(where, f"{_DESCRIBED.get(kind, f'an install of the kind {kind}')} is left out")
            continue
        if to is None or rule.get("isExcludeFromAll"):
            reason = "it lies outside the prefix" if to is None else "it is not installed by default"
            draft.note(where, f"the install to {rule['destination']} is left out: {reason}")
            continue
        if rule["component"] not in components:
            components.add(rule["component"])
            draft.note(where, "these install components are always installed together", rule["component"])
        words = _arguments(draft, backtrace, rule["destination"])
        if _PERMISSIONS & set(words):
            names = (name for _, name in _paths(draft, rule))
            draft.note(where, _OTHER_MODES, *(name if name != "." else to for name in names))
        if kind == "target":
            target = reply.targets[rule["targetId"]]
            if not target.file:
                draft.note(where, f"the objects of '{target.name}' are not installed")
            elif rule.get("targetInstallNamelink") != "only":
                if rule.get("targetInstallNamelink") == "skip" and target.id not in namelinks:
                    draft.note(
                        where, "libraries that are installed with the link that NAMELINK_SKIP omits", target.name
                    )
                place, ref = None if to == _USUAL[target.kind] else to, Ref(target.id, strict=True)
                if rpath := _run_path(draft, index, os.path.basename(rule["paths"][0])):
                    draft.add(index, INSTALLS, Call("b.install", [ref, place] if place else [ref], {"rpath": rpath}))
                elif place or target.id not in packages.exported:
                    placed[index, place].append(ref)
        elif kind == "directory":
            for folder, item in _folders(draft, index, rule, to, words, where, places):
                placed[index, folder].append(item)
        elif kind != "export":
            for source, name in _paths(draft, rule):
                if _is_replaced(draft, source, name, to, packages.names):
                    inner = next((each.where for each in backtrace if not reply.is_cmakes(each.where.file)), where)
                    draft.note(inner, "left out in favour of the package files that b.export writes", name)
                    draft.unread[:] = (path for path in draft.unread if path != source)
                elif os.path.exists(source) or source in draft.made:
                    draft.want(source, where)
                    places.add(place := paths.join(to, name))
                    _note_mode(draft, source, place, words, where)
                    placed[index, os.path.dirname(place) or "."].append(_named(draft, index, source, place))
                    if os.path.basename(source) == name:
                        files[index, to][source] = None
                else:
                    draft.note(where, f"{name} is not installed: no step says that it makes it")
    packages.finish(places)
    for (index, to), items in placed.items():
        items = globs.fold(index, items, files[index, to], "FILES")
        only = items[0] if len(items) == 1 else items
        only = Code(only.text[1:]) if isinstance(only, Code) and only.text[0] == "*" else only
        draft.add(index, INSTALLS, Call("b.install", [only] if to is None else [only, to]))


def _packages(draft: Draft, rules: Sequence[tuple[int, Any, Sequence[Frame]]]) -> exports.Packages:
    packages = exports.Packages(draft)
    beside: dict[str | None, list[str]] = defaultdict(list)
    for _, rule, _ in rules:
        if rule["type"] == "file":
            beside[exports.in_prefix(draft, rule["destination"])] += [name for _, name in _paths(draft, rule)]
    for index, rule, backtrace in rules:
        to = exports.in_prefix(draft, rule.get("destination", "."))
        if rule["type"] == "export" and to and not rule.get("isExcludeFromAll"):
            words = _arguments(draft, backtrace, rule["exportName"])
            packages.add(exports.Set(index, rule, words, draft.reply.place(backtrace), to), beside[to])
    return packages


def _note_mode(draft: Draft, source: str, place: str, words: Sequence[str], where: Location) -> None:
    """pybuild takes from the source whether a file is executable, and CMake from the call."""
    if not os.path.isfile(source) or {*_PERMISSIONS, "USE_SOURCE_PERMISSIONS"} & set(words):
        return
    if (is_program := "PROGRAMS" in words[:1]) != os.access(source, os.X_OK):
        draft.note(where, f"{_OTHER_MODES}, until their sources get `chmod {'+' if is_program else '-'}x`", place)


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


def _paths(draft: Draft, rule: Any) -> Iterator[tuple[str, str]]:
    """Each file or folder, with its path from the destination."""
    for entry in rule["paths"]:
        source, name = (entry, os.path.basename(entry)) if isinstance(entry, str) else (entry["from"], entry["to"])
        if source:  # install(DIRECTORY) may name none.
            yield paths.join(draft.reply.source_dir, source), name


def _arguments(draft: Draft, backtrace: Sequence[Frame], word: str) -> list[str]:
    """Those of the call behind a rule. A line in a function runs many times, so one word tells the runs apart."""
    runs = [call.words for call in draft.calls if backtrace and call.where == backtrace[0].where]
    return next((words for words in runs if word in words), runs[0] if runs else [])


def _folders(
    draft: Draft, index: int, rule: Any, to: str, words: Sequence[str], where: Location, places: set[str]
) -> Iterator[tuple[str, Any]]:
    """What to install in which folder. Adds the place of each file to `places`."""
    if not any(rule["paths"]):
        draft.note(where, _EMPTY, to)
    for source, name in _paths(draft, rule):
        folder = os.path.normpath(f"{to}/{name}")
        listed = {path for path in draft.made if paths.within(path, source)}
        if not listed and not os.path.isdir(source):
            draft.note(where, f"{os.path.basename(source)} is not installed: no step says that it makes it")
            continue
        walked = list(os.walk(source))
        listed.update(f"{parent}/{file}" for parent, _, names in walked for file in names)
        files = sorted(file for file in listed if _is_chosen(file, source, words))
        filled = {str(parent) for file in files for parent in Path(file).parents}
        for parent, inner, _ in walked:
            place = paths.join(folder, os.path.relpath(parent, source))
            # FILES_MATCHING lets every folder through, whatever it holds.
            if parent not in filled and (parent == source or not _is_excluded(parent, source, words)):
                draft.note(where, _EMPTY, place)
            for link in (f"{parent}/{each}" for each in inner):
                if os.path.islink(link) and _is_chosen(link, source, words):
                    text = "links to folders that are not installed as links"
                    draft.note(where, text, paths.join(place, os.path.basename(link)))
        for file in files:
            places.add(place := paths.join(folder, os.path.relpath(file, source)))
            _note_mode(draft, file, place, words, where)
        is_whole = 0 < len(files) == len(listed) and not draft.layout.is_generated(source)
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
    matches = "FILES_MATCHING" not in words or any(re.search(regex, file) for regex, _ in _filters(words))
    return matches and not _is_excluded(file, top, words)


def _is_excluded(path: str, top: str, words: Sequence[str]) -> bool:
    parts = os.path.relpath(path, top).split("/")
    way = ["/".join([top, *parts[: size + 1]]) for size in range(len(parts))]
    return any(re.search(regex, each) for regex, excludes in _filters(words) if excludes for each in way)


def _filters(words: Sequence[str]) -> Iterator[tuple[str, bool]]:
    """Each as a regular expression, with whether it excludes."""
    for at, word in enumerate(words[:-1]):
        if word in ("PATTERN", "REGEX"):
            regex = words[at + 1] if word == "REGEX" else "/" + fnmatch.translate(words[at + 1]).replace(".*", "[^/]*")
            yield regex, words[at + 2 : at + 3] == ["EXCLUDE"]
