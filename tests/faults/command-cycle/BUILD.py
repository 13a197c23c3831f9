from pybuild import Build


def build(b: Build) -> None:
    tool = b.executable("tool", ["main.c"], deps=["tables"])
    b.static_library("tables", b.command([tool], stdout="tables.c"))
