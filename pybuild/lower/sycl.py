"""SYCL sources: a device pass and a host pass joined by an integration header, or the compiler's own driver."""

from collections.abc import Sequence

from pybuild.action import IN, Action
from pybuild.lower.context import Compiled, Context, Runtime, Unit
from pybuild.model import Node


def compile(context: Context, unit: Unit) -> list[str]:
    node, group, settings, after = unit
    tools = context.tools(node)
    sycl, host = tools.sycl, tools.sycl.host
    editor = host.compile(settings, "cxx", group.forced).editor
    if sycl.mode == "driver":
        return context.compile_each(unit, sycl.driver(settings, group.forced)._replace(editor=editor), sycl.tool)

    device_inputs = (context.identity(node, "sycl", sycl.tool), *settings.inputs)
    host_inputs = (context.identity(node, "cxx", host.tool), *settings.inputs)
    objects = []
    for source, stem in zip(group.paths, context.stems(unit), strict=True):
        device = sycl.device_pass(settings, group.forced, stem)
        context.add(Action(device.recipe, node.name, (source,), (device.code, device.header), device_inputs, after))
        first, main = (IN, device.header) if settings.sycl_include_after else (device.header, IN)
        recipe = host.compile(settings, "cxx", True, main, (first,))._replace(editor=editor)
        objects.append(stem + tools.platform.object)
        context.add(Action(recipe, node.name, (source,), objects[-1:], (device.header, *host_inputs), after))
    return objects


def runtime(context: Context, node: Node, compiled: Sequence[Compiled]) -> Runtime:
    """The runtime libraries arrive by themselves: every SYCL target depends on them publicly."""
    return Runtime()
