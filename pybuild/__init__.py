"""Ninja builds for C, C++, CUDA and SYCL, described in plain Python."""

from pybuild.load.api import Build
from pybuild.load.settings import Settings, Sources, Target

__all__ = ["Build", "Settings", "Sources", "Target"]
