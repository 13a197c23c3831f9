"""Private, public and interface settings each reach exactly whom they should."""

from pybuild import Build, Settings


def build(b: Build) -> None:
    b.project("visibility", defines=["PROJECT"])
    headers = b.interface_library("headers", includes=["include"], cxx_std=20)
    hidden = b.static_library("hidden", ["hidden.c"], libs=["m"], public=Settings(defines=["HIDDEN"]))
    b.executable("app", ["main.cpp"], deps=["shown", None], cxx_std=11)
    b.static_library(
        "shown",
        ["shown.cpp"],
        defines=["PRIVATE"],
        deps=[hidden],
        public=Settings(defines=["PUBLIC"], deps=[headers]),
        interface=Settings(defines=["INTERFACE"]),
    )
