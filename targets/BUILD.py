"""The three targets, each on its sample sources."""

from pybuild import Build


def build(b: Build) -> None:
    b.project("targets")
    b.subdir("catboost")
    b.subdir("pytorch")
    b.subdir("eigen")
