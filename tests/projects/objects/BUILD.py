"""Object libraries, sources that share a name, and settings for one source."""

from pybuild import Build, Settings, Sources


def build(b: Build) -> None:
    parts = b.object_library("parts", ["a/part.c", "b/part.c"], public=Settings(defines=["PARTS=100"]))
    both = b.static_library("both", [parts], interface=Settings(defines=["PARTS=100"]))
    extra = Sources("extra.txt", language="cxx", defines=["EXTRA=20"])
    b.executable("app", ["main.cpp", extra, "constant.S"], deps=[both])
