"""Declares libraries and programs, and sorts their sources by language."""

import os
import re
from typing import Any

from pybuild.errors import BuildError, Location
from pybuild.load import values
from pybuild.load.layers import bind, bind_exported
from pybuild.load.scope import Scope, missing
from pybuild.load.settings import CompileKeywords, Sources, Target, TargetKeywords, caller
from pybuild.model import EMPTY, Group, Kind, Layer, Node
from pybuild.paths import is_simple

LANGUAGES = ("c", "cxx", "cuda", "sycl", "asm", "header")

_EXTENSIONS = {
    "c": "c",
    "cu": "cuda",
    **dict.fromkeys(("cpp", "cc", "cxx", "c++", "C"), "cxx"),
    **dict.fromkeys(("S", "s"), "asm"),
    **dict.fromkeys(("h", "hh", "hpp", "hxx", "h++", "cuh", "inl", "inc", "ipp", "tpp", "tcc", "def"), "header"),
    **dict.fromkeys(("o", "obj"), "object"),
}
_SYCL_PACKAGE = "package:sycl"


def declare(
    scope: Scope,
    kind: Kind,
    name: object,
    sources: object,
    keywords: Any,
    version: object = None,
    whole: object = False,
) -> Target:
    where, collected = caller(), scope.all
    name = collected.claim_name(name, where)
    public = bind_exported(scope, keywords.pop("public", None), "public")
    interface = bind_exported(scope, keywords.pop("interface", None), "interface")
    needs = scope.needs(keywords.pop("needs", ()))
    default = values.flag(keywords.pop("default", True), "default")
    native = values.flag(keywords.pop("native", False), "native")
    path, links = _files(scope, kind, name, keywords.pop("output", None), version, where)
    private = bind(scope, keywords, where, allowed=TargetKeywords.__optional_keys__)
    groups, objects = _sources(scope, sources)
    if any(group.language == "sycl" for group in groups):
        sycl = collected.toolchain.sycl
        collected.package(_SYCL_PACKAGE, Layer(where, {"system_includes": sycl.includes, "libs": sycl.libs}, {}))
        public = Layer(public.where or where, public.lists, public.values, (*public.deps, _SYCL_PACKAGE))
    if kind == "executable" and not (groups or objects or private.deps or public.deps):
        raise BuildError(f"the program '{name}' has no sources")
    collected.nodes[name] = Node(
        name, kind, where, path, scope.source_dir, groups, objects, scope.projects, private, public, interface,
        needs, default, str(version or ""), links, values.flag(whole, "whole_archive"), native,
    )  # fmt: skip
    return Target(name, path and f"{collected.build_dir}/{path}")


def declare_interface(scope: Scope, name: object, keywords: Any) -> Target:
    where = caller()
    name = scope.all.claim_name(name, where)
    needs = scope.needs(keywords.pop("needs", ()))
    layer = bind(scope, keywords, where, exported=True)
    scope.all.nodes[name] = Node(name, "interface", where, interface=layer, needs=needs)
    return Target(name)


def _files(
    scope: Scope, kind: Kind, name: str, output: object, version: object, where: Location
) -> tuple[str, tuple[str, ...]]:
    """The file that a target builds, and its other names."""
    if kind == "object":
        if output is not None:
            raise BuildError("an object library builds no single file, so it takes no 'output'")
        return "", ()
    if version is not None and not re.fullmatch(r"\w+(\.\w+)*", values.text(version, "version")):
        raise BuildError(f"{version!r} is not a version", help="write it like '1.2.3'")
    platform = scope.all.toolchain.platform
    path = platform.artifact(kind, name) if output is None else scope.output(output, "output", scope.all.build_dir)
    path, links = platform.versions(path, str(version or ""))
    for file in (path, *links):
        scope.all.claim_output(file, where)
    return path, links


def _sources(scope: Scope, sources: object) -> tuple[tuple[Group, ...], tuple[str, ...]]:
    """The files in groups that compile alike, and the names of the object libraries."""
    chosen: dict[str, tuple[str | None, Layer]] = {}
    objects: dict[str, None] = {}
    plain = (None, EMPTY)
    folder = scope.spell(".", "sources", compiled=True) + "/"
    inside = scope.all.build_dir + "/"
    for item in values.items(sources, "sources"):
        # The common case, without the cost of normalising and checking each path in full.
        if type(item) is str and is_simple(item) and not (path := folder + item).startswith(inside) and _exists(path):
            chosen.setdefault(path, plain)
        elif isinstance(item, Sources):
            _add_sources(scope, item, chosen, plain)
        elif not isinstance(item, Target):
            chosen.setdefault(scope.input(item, "sources", compiled=True), plain)
        elif scope.all.nodes[item.name].kind == "object":
            objects[item.name] = None
        else:
            raise BuildError(f"'{item.name}' is not an object library", help="list it in deps, not among the sources")

    groups: dict[tuple[str, Layer, bool], list[str]] = {}
    for path, (language, layer) in chosen.items():
        extension = path.rpartition(".")[2]
        natural = _EXTENSIONS.get(extension)
        language = language or natural or _EXTENSIONS.get(extension.lower()) or _unknown_language(path)
        forced = natural != ("cxx" if language == "sycl" else language) or extension == "S"
        groups.setdefault((language, layer, forced), []).append(path)
    return tuple([Group(key[0], tuple(paths), key[1], key[2]) for key, paths in groups.items()]), tuple(objects)


def _exists(path: str) -> bool:
    return path[0] == "/" and os.access(path, os.F_OK)


def _add_sources(scope: Scope, item: Sources, chosen: dict[str, tuple[str | None, Layer]], plain: object) -> None:
    """A file's `Sources` wins over a plain mention, so that it can refine one file of a glob."""
    layer = bind(scope, item._keywords, item._where, allowed=CompileKeywords.__optional_keys__)
    try:
        entry = (item._language and values.choice(item._language, "language", LANGUAGES), layer)
        for path in [scope.input(path, "Sources", compiled=True) for path in item._paths]:
            if chosen.get(path, plain) not in (plain, entry):
                raise BuildError(f"{path} is in two Sources of one target", help="give it all its settings in one")
            chosen[path] = entry
    except BuildError as error:
        error.where = item._where
        raise


def _unknown_language(path: str) -> str:
    if path[0] != "/":  # A command's other outputs are welcome among the sources: they are made first.
        return "header"
    if os.path.isdir(path):
        raise missing(path, "sources")
    raise BuildError(
        f"the extension of {path} gives no language",
        help=f"write Sources(..., language=...) with one of {', '.join(LANGUAGES)}",
    )
