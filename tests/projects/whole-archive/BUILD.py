"""Each registration runs exactly once, though one arrives both directly and through a shared library."""

from pybuild import Build


def build(b: Build) -> None:
    count = b.shared_library("count", ["count.cpp"])
    inner = b.static_library("inner", ["register.cpp"], whole_archive=True, defines=["AMOUNT=1"], deps=[count])
    outer = b.static_library("outer", ["register.cpp"], whole_archive=True, defines=["AMOUNT=10"], deps=[count])
    unused = b.static_library("unused", ["register.cpp"], defines=["AMOUNT=100"], deps=[count])
    left, right = (b.interface_library(name, deps=[outer]) for name in ("left", "right"))
    plugin = b.shared_library("plugin", ["plugin.cpp"], deps=[inner])
    b.executable("app", ["main.cpp"], deps=[inner, plugin, left, right, unused, count])
