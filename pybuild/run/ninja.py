"""Runs Ninja in a build folder."""

import os
import shlex
import shutil
import subprocess
import sys
from collections.abc import Sequence

from pybuild.config import saved
from pybuild.errors import BuildError


def find_ninja(folders: Sequence[str]) -> str:
    """The Ninja that the user would type, or else the one installed with pybuild.

    One version discards the log of another and rebuilds everything, so the user's own comes first.
    """
    if found := shutil.which("ninja", path=os.pathsep.join([*folders, os.path.dirname(sys.executable)])):
        return os.path.abspath(found)
    import ninja

    return os.path.join(ninja.BIN_DIR, "ninja")


def _command(build_dir: str) -> list[str]:
    choices = saved.read(build_dir)
    if choices is None:
        raise BuildError(f"{build_dir} is not a pybuild build folder", help="run `pybuild gen`, or name one with -B")
    if choices.build_dir != os.path.realpath(build_dir) or not os.path.exists(f"{build_dir}/build.ninja"):
        from pybuild.config.request import Request
        from pybuild.generate import generate

        generate(Request(build_dir, remembered=True))
    return [find_ninja(os.get_exec_path()), "-C", build_dir]


def build(build_dir: str, args: Sequence[str]) -> int:
    return subprocess.call([*_command(build_dir), *args])


def ask(build_dir: str, args: Sequence[str]) -> subprocess.CompletedProcess[str]:
    """What Ninja prints, with nothing before a step's description."""
    env = {**os.environ, "NINJA_STATUS": "step: "}
    result = subprocess.run([*_command(build_dir), *args], capture_output=True, errors="surrogateescape", env=env)
    if result.returncode:
        raise BuildError(f"Ninja failed:\n{(result.stdout + result.stderr).strip()}")
    return result


def refresh(build_dir: str) -> None:
    """Regenerates the build folder if it is out of date, and builds nothing."""
    print(end=ask(build_dir, ["build.ninja"]).stderr, file=sys.stderr)


def dirty(build_dir: str, targets: Sequence[str]) -> set[str]:
    """The first output of each step that Ninja would run."""
    lines = ask(build_dir, ["-n", "--", *targets]).stdout.split("\n")
    return {shlex.split(line)[-1] for line in lines if line.startswith("step: ")}
