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
    if not (inputs := _relocatable(context, node)):
        return []
    if awkward := [path for path in inputs if not nvcc.carries(path)]:
        raise BuildError(f"nvcc misreads the path {awkward[0]}, so cannot link it", help="rename the file or folder")
    members = [each.unit.settings for each in compiled if each.unit.settings.cuda_rdc]
    lists = {frozenset(nvcc.archs(each.cuda_archs)) for each in members or [settings]}
    lto = any(each.lto for each in (settings, *members))
    recipe = nvcc.device_link(settings, archs.linked(lists), lto, uneven=len(lists) > 1)
    output = f"{context.folder(node)}/device-link{context.tools(node).platform.object}"
    implicit = (context.identity(node, "cuda", nvcc.tool), *context.inputs(settings.inputs))
    context.add(Action(recipe, node.name, inputs, (output,), implicit))
    return [output, *_shadowed(context, node, inputs)]


def _relocatable(context: Context, node: Node) -> list[str]:
    """The files of a link that hold relocatable code, and the prebuilt ones, any of which may."""
    linkage = context.plan.linkage(node)
    holders = [node, *(member for group in linkage.order for member in group if member.kind == "static")]
    files = [
        path
        for holder in holders
        for unit, objects in context.compiled[holder.name]
        if unit.group.language == "object" or (unit.group.language == "cuda" and unit.settings.cuda_rdc)
        for path in objects
    ]
    libs = [lib for layer in linkage.layers for lib in layer.lists.get("libs", ()) if isinstance(lib, File)]
    return list(dict.fromkeys(files + [lib for lib in libs if lib.endswith((".a", ".lib"))]))


def _shadowed(context: Context, node: Node, inputs: Sequence[str]) -> list[str]:
    """The inputs of a device link that the host linker would take from a shared library, so must be given first.

    An image is loaded only once each of its objects has registered, and the library's copies register with the
    library's image. A link with no other relocatable code needs no image, and shares the library's.
    """
    shared = [member for group in context.plan.linkage(node).order for member in group if member.kind == "shared"]
    elsewhere = {path for member in shared for path in _relocatable(context, member)}
    own = {path for each in context.compiled[node.name] for path in each.objects}
    shadowed = [path for path in inputs if path in elsewhere and path not in own]
    return shadowed if len(shadowed) < len(inputs) else []


def _stubs(context: Context, node: Node) -> list[str]:
    """The driver's stubs that a program's shared libraries link. With no driver installed, the linker would
    otherwise find their symbols undefined."""
    nodes = context.plan.nodes
    packages = [name for name in ("package:CUDA::cuda_driver", "package:CUDA::nvml") if name in nodes]
    if not packages or node.kind != "executable":
        return []
    below = graph.postorder([node.name], context.plan.deps)
    return [lib for name in packages if name in below for lib in nodes[name].interface.lists["libs"]]


def _nvcc(context: Context, node: Node) -> "Nvcc":
    from pybuild.tools.nvcc import POOL

    nvcc = context.tools(node).cuda
    context.pools[POOL] = nvcc.jobs
    return nvcc
