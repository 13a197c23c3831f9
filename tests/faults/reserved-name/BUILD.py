from pybuild import Build


def build(b: Build) -> None:
    b.executable("test", ["main.c"])
