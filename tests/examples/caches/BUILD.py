from pybuild import Build


def build(b: Build) -> None:
    b.executable("app", ["main.cpp"])
