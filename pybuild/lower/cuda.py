"""CUDA sources, and what they add to a link."""

import os
from collections.abc import Sequence
from typing import TYPE_CHECKING

from pybuild import paths
from pybuild.action import Action
from pybuild.errors import BuildError
from pybuild.lower.context import Compiled, Context, Runtime, Unit
from pybuild.model import File, Node
from pybuild.resolve import graph

if TYPE_CHECKING:
    from pybuild.tools.nvcc import Nvcc

_RUNTIMES = {"static": "cudart_static", "shared": "cudart"}


def compile(context: Context, unit: Unit) -> list[str]:
    nvcc = _nvcc(context, unit.node)
    sources, recipe = unit.group.paths, nvcc.compile(unit.settings, unit.group.forced)
    if context.options["cuda_split"]:
        from pybuild.lower import split

        if objects := split.compile(context, unit, recipe):
            return objects
    if all(nvcc.carries(paths.join(context.build_dir, source)) for source in sources):
        return context.compile_each(unit, recipe, nvcc.tool)

    # nvcc would split or expand these names, so it compiles a file that includes the source.
    implicit = (context.identity(unit.node, "cuda", nvcc.tool), *unit.settings.inputs)
    objects = []
    for source, stem in zip(sources, context.stems(unit), strict=True):
        if '"' in source:
            raise BuildError(f"nvcc cannot compile {source}, whose path holds '\"'", help="rename the file or folder")
        included = source if source[0] == "/" else os.path.relpath(source, os.path.dirname(stem))
        recipe = nvcc.compile(unit.settings, False, stem + ".cu")
        recipe = recipe._replace(files=(*recipe.files, (stem + ".cu", f'#include "{included}"\n')))
        objects.append(stem + context.tools(unit.node).platform.object)
        context.add(Action(recipe, unit.node.name, (source,), objects[-1:], implicit, unit.after))
    return objects


def runtime(context: Context, node: Node, compiled: Sequence[Compiled]) -> Runtime:
    """What CUDA adds to a link, whose CUDA code is `compiled`. This also lowers its device link, if it has one."""
    objects = _device_link(context, node, compiled) if _is_relocatable(node, compiled) else ()
    return Runtime(objects, [*runtime_libraries(context, node, compiled), *_stubs(context, node)])


def runtime_libraries(context: Context, node: Node, compiled: Sequence[Compiled]) -> list[str]:
    """The link's own `cuda_runtime` decides, or else that of the first library in it that states one."""
    relocatable = _is_relocatable(node, compiled)
    if not compiled and not relocatable:
        return []
    stated = [context.plan.settings(node).cuda_runtime, *(each.unit.settings.cuda_runtime for each in compiled)]
    if not (library := _RUNTIMES.get(next(filter(None, stated), "static"))):
        return []
    toolkit = context.tools(node).cuda.toolkit
    return [*(toolkit.libraries("cudadevrt") if relocatable else ()), *toolkit.libraries(library)]


def _is_relocatable(node: Node, compiled: Sequence[Compiled]) -> bool:
    """A target's own `cuda_rdc` counts with no CUDA source too, for the prebuilt files that it links."""
    return bool(node.private.values.get("cuda_rdc")) or any(each.unit.settings.cuda_rdc for each in compiled)


def _device_link(context: Context, node: Node, compiled: Sequence[Compiled]) -> list[str]:
    """One step over all the relocatable code. It reads objects, not their archives, so host edits never rerun it."""
    from pybuild.tools import archs

    nvcc, settings = _nvcc(context, node), context.plan.settings(node)
    members = [each for each in compiled if each.unit.settings.cuda_rdc]
    prebuilt = _prebuilt(context, node)
    if not members and not prebuilt:
        return []
    if awkward := [path for path in prebuilt if not nvcc.carries(path)]:
        raise BuildError(
            f"nvcc cannot device-link {awkward[0]}: it misreads that path", help="rename the file or folder"
        )
    lists = {frozenset(nvcc.archs(each.cuda_archs)) for each in [each.unit.settings for each in members] or [settings]}
    lto = settings.lto or any(each.unit.settings.lto for each in members)
    recipe = nvcc.device_link(settings, archs.linked(lists), lto, uneven=len(lists) > 1)
    inputs = list(dict.fromkeys([*(path for each in members for path in each.objects), *prebuilt]))
    output = f"{context.folder(node)}/device-link{context.tools(node).platform.object}"
    implicit = (context.identity(node, "cuda", nvcc.tool), *context.inputs(settings.inputs))
    context.add(Action(recipe, node.name, inputs, (output,), implicit))
    return [output]


def _prebuilt(context: Context, node: Node) -> list[str]:
    """The objects and archives in a link that were made elsewhere. Any of them may hold relocatable code."""
    linkage = context.plan.linkage(node)
    holders = [node, *(member for group in linkage.order for member in group if member.kind == "static")]
    units = [each.unit for holder in holders for each in context.compiled[holder.name]]
    objects = [path for unit in units if unit.group.language == "object" for path in unit.group.paths]
    libs = [lib for layer in linkage.layers for lib in layer.lists.get("libs", ()) if isinstance(lib, File)]
    return objects + [lib for lib in libs if lib.endswith((".a", ".o", ".lib", ".obj"))]


def _stubs(context: Context, node: Node) -> list[str]:
    """The driver's stubs that a program's shared libraries link. With no driver installed, the linker would
    otherwise find their symbols undefined."""
    nodes = context.plan.nodes
    packages = [name for name in ("package:CUDA::cuda_driver", "package:CUDA::nvml") if name in nodes]
    if not packages or node.kind != "executable":
        return []
    below = graph.postorder([node.name], lambda name: context.plan.used[name] + nodes[name].interface.deps)
    return [lib for name in packages if name in below for lib in nodes[name].interface.lists["libs"]]


def _nvcc(context: Context, node: Node) -> "Nvcc":
    from pybuild.tools.nvcc import POOL

    nvcc = context.tools(node).cuda
    context.pools[POOL] = nvcc.jobs
    return nvcc
