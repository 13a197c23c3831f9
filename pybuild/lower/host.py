"""C, C++ and assembly sources."""

from pybuild.lower import precompiled
from pybuild.lower.context import Context, Unit


def compile(context: Context, unit: Unit) -> list[str]:
    host = context.tools(unit.node).host(unit.group.language)
    if unit.settings.precompiled_headers and unit.group.language != "asm":
        return precompiled.compile(context, unit, host)
    return context.compile_each(unit, host.compile(unit.settings, unit.group.language, unit.group.forced), host.tool)
