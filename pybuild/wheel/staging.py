"""Builds the project, and installs it into the folder that becomes the wheel."""

import os
import shutil
import sys

from pybuild import generate as pipeline
from pybuild.config import saved
from pybuild.config.request import choose, environment
from pybuild.errors import BuildError, Warnings
from pybuild.run import install as installer
from pybuild.run import ninja
from pybuild.wheel.settings import Settings
from pybuild.write.folder import write_if_changed


def evaluate(settings: Settings) -> pipeline.Evaluated:
    warn = Warnings()
    return pipeline.evaluate(choose(settings.request._replace(fresh=True), warn), warn)


def generate(settings: Settings) -> pipeline.Evaluated:
    """A kept folder lends its objects, but not its options or environment: a wheel follows from its own settings."""
    build_dir = settings.request.build_dir
    if old := saved.read(build_dir):
        choose(settings.request, Warnings())  # Refuses another project's folder.
        write_if_changed(f"{build_dir}/{saved.FILE}", saved.encode(old._replace(options={}, environment=environment())))
    return pipeline.generate(settings.request)


def install(settings: Settings, build: pipeline.Evaluated, root: str) -> None:
    build_dir = build.choices.build_dir
    if not build.plan.declared.installs:
        help = "name the wheel's files with b.install(...)"
        raise BuildError("the project installs nothing, so its wheel would be empty", help=help)
    jobs = [f"-j{settings.jobs}"] if settings.jobs else []
    if build.lowered.install_needs and (status := ninja.build(build_dir, [*jobs, "--", *build.lowered.install_needs])):
        sys.exit(status)
    installer.install(build_dir, os.path.join(root, settings.prefix), destdir="")
    for folder, names, _ in os.walk(root):
        if "__pycache__" in names:  # An installed folder of sources may have been imported from.
            shutil.rmtree(os.path.join(folder, "__pycache__"))
    if strays := [name for name in ("bin", "lib", "include", "share") if os.path.isdir(os.path.join(root, name))]:
        advice = "set prefix = 'PACKAGE' under [tool.pybuild.wheel], or give b.install a to="
        Warnings()(f"the wheel puts {', '.join(strays)} at the top of site-packages; {advice}")
