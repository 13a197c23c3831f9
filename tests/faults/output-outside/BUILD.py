from pybuild import Build


def build(b: Build) -> None:
    b.write_file(b.source_dir / "config.h", "")
