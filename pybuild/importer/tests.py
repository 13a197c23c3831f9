"""Drafts tests, from CTest's listing."""

import os
from typing import Any

from pybuild.errors import Location
from pybuild.importer import shell
from pybuild.importer.draft import TESTS, Draft
from pybuild.importer.reply import frames
from pybuild.importer.syntax import Call, Ref

_CARRIED = {
    *("DEPENDS", "FIXTURES_SETUP", "FIXTURES_REQUIRED", "FIXTURES_CLEANUP"),
    *("ENVIRONMENT", "LABELS", "SKIP_RETURN_CODE", "TIMEOUT", "WILL_FAIL", "WORKING_DIRECTORY"),
}


def add(draft: Draft, listing: Any) -> None:
    reply = draft.reply
    by_list = {f"{each.source}/CMakeLists.txt": index for index, each in enumerate(reply.directories)}
    by_name = {target.name: target for target in reply.own}
    names: set[str] = set()
    # CTest lists the order that fixtures give among DEPENDS, and ignores a name there that no test has.
    kept = {test["name"] for test in listing["tests"] if "command" in test and not _properties(test).get("DISABLED")}
    for test in listing["tests"]:
        where = reply.place(list(frames(listing["backtraceGraph"], test.get("backtrace"), reply.source_dir)))
        properties, name = _properties(test), test["name"]
        properties["DEPENDS"] = [
            other for other in dict.fromkeys(properties.get("DEPENDS", ())) if other in kept and other != name
        ]
        if name not in by_name and (target := by_name.get(name.removesuffix("_NOT_BUILT"))):
            draft.note(draft.where(target), f"the tests that CMake discovers in '{target.name}' run as one")
            draft.add(target.directory, TESTS, Call("b.test", [Ref(target.id, strict=True)]))
        elif properties.get("DISABLED") or "command" not in test:
            reason = "it is disabled" if "command" in test else "its program was not found"
            draft.note(where, f"the test '{name}' is left out: {reason}")
        else:
            while name in names:  # CMake lets each folder use a name once.
                name += "_"
            names.add(name)
            _test(draft, by_list.get(where.file, 0), name, test["command"], properties, where)


def _properties(test: Any) -> dict[str, Any]:
    return {each["name"]: each["value"] for each in test.get("properties", ())}


def _test(draft: Draft, directory: int, name: str, argv: list[str], properties: Any, where: Location) -> None:
    layout = draft.layout
    if lost := sorted(properties.keys() - _CARRIED):
        draft.note(where, f"tests that lose their {', '.join(lost)}", name)
    if "FIXTURES_CLEANUP" in properties:
        draft.note(where, "clean-ups that no longer run when only a test of their fixture is selected", name)
    argv = shell.without_cmake(argv)
    if os.path.basename(argv[0]) in ("cmake", "ctest"):
        draft.note(where, f"tests that still run {os.path.basename(argv[0])}", name)
    env = dict(entry.partition("=")[::2] for entry in properties.get("ENVIRONMENT", ()))
    named = [piece for word in (*argv, *env.values()) for piece, is_path in layout.split(word) if is_path]
    for path in filter(os.path.isfile, named):
        draft.want(path, where)

    # A test that is told a build folder may look for any program in it.
    folders = {path for path in named if layout.is_generated(path) and os.path.isdir(path)}
    cwd, home = properties.get("WORKING_DIRECTORY"), draft.reply.directories[directory].build
    folders |= {cwd} if layout.is_generated(cwd) and any(word.startswith("./") for word in argv) else set()
    draft.searched |= folders
    needs = [Ref(t.id) for t in draft.reply.own if t.kind == "executable" and os.path.dirname(t.file) in folders]
    has_files = folders or draft.left or any(os.path.dirname(path) == cwd for path in draft.configured | draft.made)

    program, *args = draft.program(directory, argv[0]), *(draft.argument(directory, word) for word in argv[1:])
    if properties.get("WILL_FAIL"):
        program, args = "sh", ["-c", '"$@"; test $? -gt 0 -a $? -lt 128', "sh", program, *args]
    target = layout.target(argv[0]) if isinstance(program, Ref) else None
    timeout = properties.get("TIMEOUT")
    keywords = {
        "name": None if target and draft.name(target) == name else name,
        "args": args,
        "env": {variable: draft.argument(directory, value) for variable, value in env.items()},
        "cwd": draft.location(directory, cwd) if cwd != home or has_files else None,
        "labels": properties.get("LABELS"),
        "timeout": (int(timeout) if timeout == int(timeout) else timeout) if timeout else None,
        "skip_code": properties.get("SKIP_RETURN_CODE"),
        "needs": needs,
        "after": properties["DEPENDS"],
    }
    draft.add(directory, TESTS, Call("b.test", [program], keywords))
