from pybuild import Build


def build(b: Build) -> None:
    b.subdir("inner")
