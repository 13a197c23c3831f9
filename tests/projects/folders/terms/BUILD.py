from pybuild import Build, Target


def build(b: Build) -> Target:
    return b.static_library("terms", b.glob("**/*.c"))
