"""Records what `pybuild install` copies, and links again whatever needs another run path once it is installed."""

import json
import os

from pybuild import paths
from pybuild.lower import link
from pybuild.lower.context import Context
from pybuild.lower.layout import Layout
from pybuild.model import PRIVATE, Install, Node

FILE = f"{PRIVATE}/installs.json"


def lower(context: Context) -> list[str]:
    """Returns what must be built for the install."""
    plan, layout, first_action = context.plan, Layout(context), len(context.actions)
    for install in plan.declared.installs:
        layout.add(install)
    if plan.declared.exports:
        from pybuild.lower import export

        export.lower(context, layout)
    files, links = [], []
    for (destination, _), (install, source, target) in layout.placements.items():
        node = plan.nodes[install.source] if install.kind == "target" else None
        if target:
            links.append((target, destination))
        elif node and node.kind != "static" and source == node.path:
            files.append((_linked_for(context, layout, node, install, destination), destination))
        else:
            files.append((source, destination))
    made = {action.outputs[0] for action in context.actions[first_action:]}
    needs = list(dict.fromkeys(source for source, _ in files if source in made or source in plan.made))
    recorded = {"format": 1, "prefix": str(context.options["prefix"]), "files": files, "links": links, "needs": needs}
    context.files[FILE] = json.dumps(recorded).encode()
    return needs


def _linked_for(context: Context, layout: Layout, node: Node, install: Install, destination: str) -> str:
    """The file to install: the one in the build folder, if its run path holds at `destination` too."""
    origin = context.tools(node).platform.origin
    if not origin:
        return node.path
    loaded = link.loaded(context, node)
    rpath = link.run_path(context, node, destination, _installed(context, layout, node, install, loaded))
    for entry in install.rpath or ():
        relative = os.path.normpath(entry)
        rpath.append(entry if entry[0] in "/$@" else origin if relative == "." else f"{origin}/{relative}")
    rpath = list(dict.fromkeys(rpath))
    if rpath == link.run_path(context, node, node.path, loaded):
        return node.path
    output = f"{context.folder(node)}/installed/{paths.plain(destination)}"
    context.add(link.relink(context, node, output, rpath))
    return output


def _installed(context: Context, layout: Layout, node: Node, install: Install, loaded: list[str]) -> list[str]:
    """Where the libraries in `loaded` lie after the install. A given `rpath` stands for all that lie elsewhere."""
    found = []
    for path in loaded:
        if destination := layout.find(path):
            found.append(destination)
        elif install.rpath is not None:
            continue
        elif path[0] == "/" and not any(
            other.folder and paths.within(path, other.folder) for other in context.plan.nodes.values()
        ):
            found.append(path)
        else:
            text = f"'{node.name}' loads {path}, which is not installed: install it too, or say where it is with rpath="
            context.toolchain.machine.warn(text, install.where)
    return found
