"""C, C++ and assembly sources."""

from pybuild.lower.context import Context, Unit


def compile(context: Context, unit: Unit) -> list[str]:
    host = context.tools(unit.node).host(unit.group.language)
    return context.compile_each(unit, host.compile(unit.settings, unit.group.language, unit.group.forced), host.tool)
