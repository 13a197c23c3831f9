from pybuild import Build


def build(b: Build) -> None:
    b.write_file("config.h", "")
    b.command(["true"], outputs=["config.h"])
