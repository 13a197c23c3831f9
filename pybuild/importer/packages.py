"""Turns imported targets into the calls that find them."""

import re
from collections.abc import Sequence

from pybuild.importer import trace
from pybuild.importer.reply import Target
from pybuild.importer.syntax import Call

_BUILT_IN = {"Threads": "threads", "OpenMP": "openmp"}


def finder(target: Target, calls: Sequence[trace.Call]) -> Call | None:
    """Nothing, for a target that the project made up itself: its settings then go to those that use it."""
    namespace, _, component = target.name.rpartition("::")
    if namespace == "CUDA":
        return Call("b.cuda.library", [component])
    if namespace in _BUILT_IN:
        return Call("b.dependency", [_BUILT_IN[namespace]])
    if namespace == "PkgConfig":
        return _pkg_config(component, calls)
    places = [frame.where for frame in target.frames() if frame.command == "find_package"]
    searches = [call.words for call in calls if call.command == "find_package" and call.where in places]
    if not searches:
        return None
    # One package may find another, and one line in a function may find many.
    words = next((words for words in searches if words[0].lower() == (namespace or component).lower()), searches[0])
    version = re.match(r"\d+(\.\d+)*", words[1]) if len(words) > 1 else None
    args = [words[0], version[0]] if version else [words[0]]
    if namespace == component == words[0]:
        return Call("b.dependency", list(args))
    return Call("b.dependency", list(args), {"components": [component if namespace == words[0] else target.name]})


def _pkg_config(prefix: str, calls: Sequence[trace.Call]) -> Call | None:
    for call in calls:
        if call.command == "pkg_check_modules" and call.words[0] == prefix:
            modules = [word for word in call.words[1:] if not re.fullmatch(r"[A-Z_]+", word)]
            if len(modules) == 1 and (match := re.fullmatch(r"([\w.+-]+)(?:>=([\d.]+))?", modules[0])):
                return Call("b.dependency", list(filter(None, match.groups())))
    return None
