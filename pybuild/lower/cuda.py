"""CUDA sources, and what they add to a link."""

import os
from collections.abc import Sequence

from pybuild import paths
from pybuild.action import Action
from pybuild.errors import BuildError
from pybuild.lower.context import Compiled, Context, Runtime, Unit
from pybuild.model import Node

_RUNTIMES = {"static": "cudart_static", "shared": "cudart"}


def compile(context: Context, unit: Unit) -> list[str]:
    nvcc = context.tools(unit.node).cuda
    sources = unit.group.paths
    if all(nvcc.carries(paths.join(context.build_dir, source)) for source in sources):
        return context.compile_each(unit, nvcc.compile(unit.settings, unit.group.forced), nvcc.tool)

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
    """The link's own `cuda_runtime` decides, or else that of the first library in it that states one."""
    stated = [context.plan.settings(node).cuda_runtime, *(each.unit.settings.cuda_runtime for each in compiled)]
    library = _RUNTIMES.get(next(filter(None, stated), "static"))
    return Runtime(libs=context.tools(node).cuda.toolkit.libraries(library) if library else ())
