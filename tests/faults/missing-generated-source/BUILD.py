from pybuild import Build


def build(b: Build) -> None:
    b.write_file("table.c", "")
    b.executable("app", [b.gen_dir / "tables.c"])
