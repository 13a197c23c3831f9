"""Links and archives whose inputs would not fit on a command line."""

import os

import pytest
from support import need

COUNT = 20_000
WINDOWS = 'target = "x86_64-pc-windows-msvc"\nlink.flags = ["/NODEFAULTLIB", "/SUBSYSTEM:CONSOLE", "/ENTRY:main"]\n'


@pytest.mark.parametrize("toolchain", ["", WINDOWS], ids=["gnu", "msvc"])
def test_twenty_thousand_objects(project, toolchain):
    need("lld-link")
    files = {"empty.c": "", "last.c": "int last(void) { return 0; }", "tools.toml": toolchain}
    files["main.c"] = "int last(void);\nint main(void) { return last(); }"
    project.define('b.object_library("seed", ["empty.c", "last.c"])', files).gen("--toolchain", "tools.toml")
    project.build()
    empty, last = sorted((project.build_dir / "obj/seed").iterdir())
    (folder := project.source / "objets trouvés").mkdir()
    for number in range(COUNT):
        os.link(last if number == COUNT - 1 else empty, folder / f"{number:05}.o")
    project.define(f"""
        objects = [f"objets trouvés/{{number:05}}.o" for number in range({COUNT})]
        b.static_library("many", objects)
        b.executable("app", ["main.c", *objects], link_flags={[] if toolchain else ["-fuse-ld=lld"]})
    """).gen()
    project.build()  # It links only if the last object arrives.
    (archive,) = (project.build_dir / "lib").iterdir()
    assert len(project.run(need("llvm-ar"), "t", archive).splitlines()) == COUNT
