from pybuild import Build


def build(b: Build) -> None:
    b.option("fp16", True)
