"""CMake's `configure_file` templates."""

import os
import re
from collections.abc import Mapping

from pybuild.errors import BuildError

_FALSE = re.compile(rb"(?i:0|off|no|false|n|ignore)|NOTFOUND|.*-NOTFOUND|", re.DOTALL)
_DEFINE = re.compile(rb"#([ \t]*)cmakedefine[ \t]+([A-Za-z_0-9]*)")
_DEFINE01 = re.compile(rb"#([ \t]*)cmakedefine01[ \t]+([A-Za-z_0-9]*)")
_AT = re.compile(rb"@([A-Za-z_0-9/.+-]+)@")
_EITHER = re.compile(rb"@([A-Za-z_0-9/.+-]+)@|\$\{([A-Za-z_0-9/.+-]*)\}")


def configure(template: bytes, values: Mapping[str, object], at_only: bool) -> bytes:
    known = {name.encode(): os.fsencode(_text(name, value)) for name, value in values.items()}
    lines = template.removeprefix(b"\xef\xbb\xbf").split(b"\n")
    if not lines[-1]:
        lines.pop()
    pattern = _AT if at_only else _EITHER
    return b"".join(
        pattern.sub(lambda match: known.get(match[match.lastindex or 1], b""), _define(line.removesuffix(b"\r"), known))
        + b"\n"
        for line in lines
    )


def _define(line: bytes, known: Mapping[bytes, bytes]) -> bytes:
    if match := _DEFINE.search(line):
        if _FALSE.fullmatch(known.get(match[2], b"")):
            return b"/* #undef " + match[2] + b" */"
        return line.replace(b"#" + match[1] + b"cmakedefine", b"#" + match[1] + b"define")
    if match := _DEFINE01.search(line):
        line = line.replace(b"#" + match[1] + b"cmakedefine01", b"#" + match[1] + b"define")
        return line + (b" 0" if _FALSE.fullmatch(known.get(match[2], b"")) else b" 1")
    return line


def _text(name: str, value: object) -> str:
    if value is None:
        return ""
    if isinstance(value, bool):
        return str(int(value))
    if isinstance(value, list | tuple):
        return ";".join(_text(name, item) for item in value)
    if isinstance(value, str | int | float | os.PathLike):
        return str(value)
    raise BuildError(f"the value of '{name}' is a {type(value).__name__}, which has no text in a template")
