"""Subfolders, globs, and a project's own dependencies, which skip what they need themselves."""

from pybuild import Build


def build(b: Build) -> None:
    b.project("folders", deps=["base"])
    b.static_library("lower", ["lower.c"])
    b.static_library("base", ["base.c"], deps=["lower"])
    b.executable("app", ["main.cpp"], deps=[b.subdir("terms")])
