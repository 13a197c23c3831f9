"""A generator that is built here writes a header, which a dependent of its library includes."""

import sys

from pybuild import Build, Settings


def build(b: Build) -> None:
    tool = b.executable("tool", ["tool.c"], default=False)
    (header,) = b.command([tool, "6"], stdout="six.h")
    (source,) = b.command([sys.executable, b.source_dir / "write.py", b.gen_dir / "seven.c"], outputs=["seven.c"])
    config = b.configure_file("config.h.in", "config.h", {"OFFSET": b.option("offset", 100), "ABSENT": False})
    numbers = b.static_library("numbers", [header, source, config], public=Settings(includes=[b.gen_dir]))
    b.executable("app", ["main.cpp"], deps=[numbers])
