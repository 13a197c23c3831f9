"""Spells a package as pkg-config's files."""

import os
import re
from collections.abc import Iterable, Iterator

from pybuild.errors import BuildError
from pybuild.lower.export.package import PREFIX, TOOLKIT, Library, Module, Package
from pybuild.model import File


def files(package: Package) -> dict[str, str]:
    """Texts by their paths from the library folder."""
    return {f"pkgconfig/{module.name}.pc": _text(package, module) for module in package.modules}


def _text(package: Package, module: Module) -> str:
    export, settings = package.export, module.settings
    is_c = module.libraries and all(library.is_c for library in module.libraries)
    cflags = [
        *(f"-I{folder}" for folder in settings.includes),
        *(f"-isystem{folder}" for folder in settings.system_includes),
        *(f"-D{define}" for define in settings.defines),
        *_paired(settings.flags.get("c_flags" if is_c else "cxx_flags", ())),
    ]
    libs = list(settings.flags.get("libs", ()))
    libs = [
        lib if isinstance(lib, File) else f"-l{lib}" for index, lib in enumerate(libs) if lib not in libs[index + 1 :]
    ]
    variables = {
        "prefix": "${pcfiledir}/" + os.path.relpath("/", f"/{package.libdir}/pkgconfig"),
        "libdir": _words([f"{PREFIX}/{package.libdir}"]),
        "cudalibdir": _words([package.toolkit]) if any(TOOLKIT in lib for lib in libs) else "",
        # A minimum has no flag: `-std` would also lower a consumer's standard.
        "c_std": f"{settings.c_std.number:02}" if settings.c_std else "",
        "cxx_std": f"{settings.cxx_std.number:02}" if settings.cxx_std else "",
    }
    fields = {
        "Name": module.name,
        "Description": (export.description or module.name).replace("#", "\\#").replace("${", "$ {").rstrip("\\"),
        "Version": export.version,
        "Requires": ", ".join(module.requires),
        "Cflags": _words(cflags),
        "Libs": _words([*settings.flags.get("link_flags", ()), *_libraries(package, module), *libs]),
    }
    lines = [
        *(f"{name}={value}" for name, value in variables.items() if value),
        "",
        *(f"{name}: {value}" for name, value in fields.items() if value),
    ]
    return "\n".join(lines) + "\n"


def _paired(flags: Iterable[str]) -> Iterator[str]:
    """Joins options to their values, where a compiler allows it: pkg-config would drop an option that is repeated."""
    rest = iter(flags)
    for flag in rest:
        yield flag + next(rest, "") if flag in ("-D", "-U", "-I", "-isystem", "-include") else flag


def _libraries(package: Package, module: Module) -> list[str]:
    """pkg-config drops and moves words, so each linker option is one word with the archives that it is about."""
    libraries, is_apple = module.libraries, package.platform.name == "darwin"
    is_msvc = package.platform.family == "msvc"
    words = [*dict.fromkeys(f"-L{PREFIX}/{os.path.dirname(library.linkable) or '.'}" for library in libraries)]
    for library in libraries:
        if library.whole and is_apple:
            words.append(f"-Wl,-force_load,{PREFIX}/{library.file}")
        elif library.whole and is_msvc:
            words.append(f"-WHOLEARCHIVE:{PREFIX}/{library.file}")
        elif library.whole:
            words.append(f"-Wl,--whole-archive,{_exact(library)},--no-whole-archive")
    searches_again = is_apple or is_msvc
    words += (_named(package, library) for library in libraries if searches_again or not library.device_linked)
    if any(library.cycle > 1 for library in libraries) and not searches_again:
        words.append(f"-Wl,--start-group,{','.join(map(_exact, libraries))},--end-group")
    return words


def _named(package: Package, library: Library) -> str:
    usual = (package.platform.imports if library.kind == "shared" else "") or package.platform.artifact(
        library.kind, "{}"
    )
    is_usual = os.path.basename(library.linkable) == os.path.basename(usual.format(library.name))
    return f"-l{library.name}" if is_usual else f"{PREFIX}/{library.linkable}"


def _exact(library: Library) -> str:
    return f"-l:{os.path.basename(library.linkable)}"


def _words(words: Iterable[str]) -> str:
    return " ".join(map(_word, words))


def _word(text: str) -> str:
    if re.search(r"[\n\r]", text):
        raise BuildError(f"a .pc file cannot hold the line break in {text!r}")
    text = re.sub(r"""[\s"'\\#{]""", r"\\\g<0>", text)
    return text.replace(PREFIX, "${prefix}").replace(TOOLKIT, "${cudalibdir}")
