from pybuild import Build


def build(b: Build) -> None:
    b.option("tile", 16 // len(b.glob("*.cu")))
