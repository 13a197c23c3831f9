"""What a link's arguments mean."""

import os
import re
from collections.abc import Container, Iterable, Sequence
from typing import NamedTuple

from pybuild import paths
from pybuild.importer.shell import PAIR, paired

_FILE = re.compile(r"[^-].*\.(a|o|dylib|so(\.[\w.+~-]+)?)")
_VERSION = re.compile(r"(?<=\.so)\.[\w.+~-]+$")
# What each build system adds for itself, and compile flags, which CMake repeats in a link to no effect.
_IGNORED = re.compile(
    r"-(shared|fPIC|pedantic.*|w|O(?!fast)\w*|g(?!z)\w*|[DUIo].*|std=.*|m(arch|tune|cpu)=.*|W(?!l,).*|include\0.*)"
    r"|-Wl,(-rpath-link|--dependency-file)[,=].*|-Wl,--(start|end)-group|-Wl,--push-state"
)
# A compile's -f flag does nothing in a link, unless it brings in a runtime or picks the linker.
_FOR_CODE = re.compile(
    r"-f(?!(no-)?(sanitize|openmp|openacc|profile|cs-profile|memory-profile)|use-ld|ast-math|unsafe-math|ramework"
    r"|tree-parallelize|gnu-tm|split-stack|vtable-verify|hardened|xray-instrument|sycl|offload|gpu-rdc).*"
)


class Link(NamedTuple):
    libraries: dict[str, str]  # How each was spelt, by its file without a version, or by its name if none was found.
    whole: frozenset[str]  # Those of them that are linked whole.
    flags: tuple[str, ...]
    folders: tuple[str, ...]


def unversioned(file: str) -> str:
    return _VERSION.sub("", file)


def is_for_code(flag: str) -> bool:
    return bool(_FOR_CODE.fullmatch(flag))


def parse(words: Iterable[str], cwd: str, implicit: Sequence[str], compiled: Container[str] = ()) -> Link:
    """`implicit` has the folders that the linker searches anyway, and `compiled` the flags of the compiles."""
    words = [word for word in paired(words) if not (word in compiled and is_for_code(word))]
    folders = [paths.join(cwd, word[2:].lstrip(PAIR)) for word in words if word.startswith("-L")]
    libraries: dict[str, str] = {}
    whole, flags, inside = set(), [], False
    for word in words:
        if word.startswith("-l") or _FILE.fullmatch(word):
            spelling = word[2:].lstrip(PAIR) if word[0] == "-" else paths.join(cwd, word)
            file = _identity(spelling, [*folders, *implicit])
            libraries[file] = spelling
            whole.update([file] if inside else [])
        elif re.fullmatch(r"-Wl,(--push-state,)?--whole-archive|-Wl,--(no-whole-archive|pop-state)", word):
            inside = word.endswith("--whole-archive")
        elif not word.startswith("-L") and not _IGNORED.fullmatch(word):
            flags.append(word)
    extra = tuple(dict.fromkeys(folder for folder in folders if folder not in implicit))
    return Link(libraries, frozenset(whole), tuple(dict.fromkeys(flags)), extra)


def _identity(spelling: str, folders: Sequence[str]) -> str:
    if "/" not in spelling:
        names = [spelling[1:]] if spelling[0] == ":" else [f"lib{spelling}.so", f"lib{spelling}.a"]
        files = (f"{folder}/{name}" for folder in folders for name in names)
        if not (found := next(filter(os.path.exists, files), None)):
            return spelling
        spelling = found
    folder, name = os.path.split(spelling)
    return unversioned(f"{os.path.realpath(folder)}/{name}")
