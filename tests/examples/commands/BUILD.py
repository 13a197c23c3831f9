from pybuild import Build


def build(b: Build) -> None:
    app = b.executable("app", ["main.cpp"])
    b.test(app)
    b.install(app)
