"""C and C++ sources that start with precompiled headers."""

import os
import zlib

from pybuild.action import Action
from pybuild.lower.context import Context, Unit
from pybuild.tools.host import Host


def compile(context: Context, unit: Unit, host: Host) -> list[str]:
    node, group, settings, after = unit
    folder, language, headers = context.folder(node), group.language, settings.precompiled_headers
    # A precompiled header suits only the flags that it was made with. Sources that share them share it.
    key = zlib.crc32(ascii((host.compile(settings, language).flags, headers)).encode())
    stem = f"{folder}/pch-{language}-{key:08x}"
    plain, source = f"{stem}.h", f"{stem}.pre.h"
    is_new = plain not in context.files
    text = context.files[plain] = os.fsencode("".join(f"#include {_spelled(header, folder)}\n" for header in headers))
    inputs = context.inputs(header for header in headers if header[0] != "/")

    # Editors, and compilers that precompile nothing, read the headers themselves.
    recipe = host.compile(settings, language, group.forced, first=(plain,))
    if made := host.precompile(settings, language, source):
        context.files[source] = text
        if is_new:
            absolute = f"{context.build_dir}/{source}"  # As Clang names it in the depfiles of the sources.
            implicit = (context.identity(node, language, host.tool), absolute, *settings.inputs, *inputs)
            context.add(Action(made.recipe, node.name, (source,), (made.file,), implicit, after))
        own = host.compile(settings, language, group.forced)
        recipe = own._replace(flags=(*made.flags, *own.flags), editor=recipe.editor)
        inputs = [made.file]
    settings = settings._replace(inputs=(*settings.inputs, *inputs))
    return context.compile_each(unit._replace(settings=settings), recipe, host.tool)


def _spelled(header: str, folder: str) -> str:
    if header[0] == "<":
        return header
    return f'"{header if header[0] == "/" else os.path.relpath(header, folder)}"'
