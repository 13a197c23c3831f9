"""Reads the user's TOML files."""

import re
from typing import Any

from pybuild.errors import BuildError, Location


def read_toml(path: str) -> dict[str, Any]:
    import tomllib

    try:
        with open(path, encoding="utf-8-sig") as file:
            return tomllib.loads(file.read())
    except OSError as error:
        raise BuildError(f"cannot read this file: {error.strerror}", Location(path)) from None
    except UnicodeDecodeError:
        raise BuildError("this file is not UTF-8", Location(path), "save it as UTF-8") from None
    except tomllib.TOMLDecodeError as error:
        line = re.search(r"at line (\d+)", str(error))
        raise BuildError(f"this is not valid TOML: {error}", Location(path, int(line[1]) if line else 0)) from None
