"""Drafts the files that CMake wrote while it configured."""

import os
from collections.abc import Iterator, Sequence
from pathlib import Path

from pybuild import paths
from pybuild.errors import BuildError, Location
from pybuild.importer.draft import FILES, Draft
from pybuild.importer.probes import Template
from pybuild.importer.syntax import Call, Code, literal
from pybuild.load.sources import EXTENSIONS
from pybuild.load.template import configure

_LONGEST = 80  # Characters. A longer text is kept in a file beside the definition.
_TRUTH = {"ON": True, "TRUE": True, "OFF": False, "FALSE": False}


def add(draft: Draft, templates: Sequence[Template]) -> None:
    """Runs last, when it is known which files are read."""
    layout = draft.layout
    for template in {each.output: each for each in templates}.values():
        own = not draft.reply.is_cmakes(template.input) and not layout.is_generated(template.input)
        if not own or template.output in draft.made:
            continue
        if not layout.is_generated(template.output):
            draft.note(_origin(draft, template.input), f"{template.output} is no longer rewritten: it is a source")
        elif template.output in draft.wanted or not template.output.endswith((".cmake", ".pc", "/CMakeLists.txt")):
            _configured(draft, template)
    for path, where in list(draft.wanted.items()):
        for file in _headers(path) if os.path.isdir(path) else [path]:
            if file not in draft.made and os.path.isfile(file) and not layout.target(file):
                _captured(draft, file, _origin(draft, file, where))


def _configured(draft: Draft, template: Template) -> None:
    """Adds nothing if pybuild would not write what CMake wrote."""
    if not os.path.isfile(template.output):
        return
    text, result = Path(template.input).read_bytes(), Path(template.output).read_bytes()
    at_only, directory = "@ONLY" in template.options, draft.layout.directory(template.build)
    input, output = draft.input(directory, template.input), draft.output(directory, template.output)
    truths = {name: _TRUTH.get(value.upper(), value) for name, value in template.values.items()}
    for values in (truths, template.values):
        try:
            same = configure(text, values, at_only, template.input) == result
        except BuildError:
            same = False
        if same:
            spelt = {name: draft.text(directory, v) if isinstance(v, str) else v for name, v in values.items()}
            call = Call("b.configure_file", [input, output, spelt], {"at_only": at_only or None})
            break
    else:
        if text != result:
            return
        call = Call("b.command", [["cp", *(draft.path(directory, p) for p in template[:2])]], {"outputs": [output]})
    draft.add(directory, FILES, call)
    draft.made.add(template.output)


def _headers(folder: str) -> Iterator[str]:
    for parent, folders, files in os.walk(folder):
        folders[:] = sorted(name for name in folders if name not in ("CMakeFiles", "_deps") and name[0] != ".")
        yield from (f"{parent}/{name}" for name in sorted(files) if name.rpartition(".")[2] in EXTENSIONS)


def _captured(draft: Draft, file: str, where: Location) -> None:
    name, directory = os.path.relpath(file, draft.reply.build_dir), draft.layout.directory(file)
    try:
        content = Path(file).read_bytes().decode()
    except UnicodeDecodeError:
        draft.note(where, "left out, since it is not UTF-8 text, though CMake wrote it while configuring", name)
        return
    output, text = draft.output(directory, file), draft.text(directory, content)
    if isinstance(text, str) and len(text) > _LONGEST:
        draft.files[os.path.normpath(f"{draft.layout.folders[directory]}/captured/{output}")] = text
        text = Code(f'(Path(__file__).parent / {literal("captured/" + output)}).read_text("utf-8")')
    draft.add(directory, FILES, Call("b.write_file", [output, text]))
    draft.made.add(file)
    draft.note(where, "written with the text that CMake gave it this time", name)


def _origin(draft: Draft, file: str, otherwise: Location | None = None) -> Location:
    """The line of the project that names a file."""
    for call in draft.calls:
        ours = call.command in ("file", "configure_file") and not draft.reply.is_cmakes(call.where.file)
        if ours and any(word == file or file.endswith(f"/{word}") for word in call.args[:3]):
            return call.where
    return otherwise or Location(paths.join(draft.reply.source_dir, "CMakeLists.txt"))
