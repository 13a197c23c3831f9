"""Decides where each installed file lands."""

import json
import os
from collections.abc import Iterator
from typing import NamedTuple

from pybuild.errors import BuildError
from pybuild.lower.context import Context
from pybuild.model import PRIVATE, Install

FILE = f"{PRIVATE}/installs.json"

_FOLDERS = {"executable": "bin", "static": "lib", "shared": "lib"}


class Placement(NamedTuple):
    source: str  # A file or folder.
    destination: str  # Relative to the prefix.


def lower(context: Context) -> list[str]:
    """Records the installs for `pybuild install`. Returns what must be built for it."""
    placements = _placements(context)
    needs = context.buildable(dict.fromkeys(source for source, _ in placements))
    recorded = {"prefix": str(context.options["prefix"]), "files": placements, "needs": needs}
    context.files[FILE] = json.dumps(recorded).encode()
    return needs


def _placements(context: Context) -> list[Placement]:
    sources: dict[str, tuple[str, Install]] = {}
    for install in context.plan.declared.installs:
        for source, folder in _files(context, install):
            destination = os.path.normpath(os.path.join(folder, os.path.basename(source)))
            first, other = sources.setdefault(destination, (source, install))
            if first != source:
                message = f"{source} and {first} would both be installed as {destination}"
                raise BuildError(message, install.where, f"the other install is at {other.where}")
    return [Placement(source, destination) for destination, (source, _) in sources.items()]


def _files(context: Context, install: Install) -> Iterator[tuple[str, str]]:
    if install.kind == "target":
        node = context.plan.nodes[install.source]
        for path in (node.path, *node.links):
            yield path, install.to or _FOLDERS[node.kind]
    else:
        yield install.source, install.to or "."
