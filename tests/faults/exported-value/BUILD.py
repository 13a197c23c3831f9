from pybuild import Build, Settings


def build(b: Build) -> None:
    b.static_library("core", [], public=Settings(pic=True))
