"""A build backend for pip and its kind (PEP 517): `build-backend = "pybuild.wheel"`."""

import os
import tempfile

from pybuild.errors import reported
from pybuild.wheel import archive, sdist, staging
from pybuild.wheel.settings import ConfigSettings, Settings

__all__ = ["build_sdist", "build_wheel"]


def build_wheel(
    wheel_directory: str, config_settings: ConfigSettings | None = None, metadata_directory: str | None = None
) -> str:
    with reported(), tempfile.TemporaryDirectory(prefix="pybuild-") as scratch:
        settings = Settings(config_settings or {}, os.path.join(scratch, "build"))
        root = os.path.join(scratch, "wheel")
        build = staging.generate(settings)
        settings.take_version(build.plan.declared.projects)
        staging.install(settings, build, root)
        return archive.write(settings, root, build.toolchain.machine.target, wheel_directory)


def build_sdist(sdist_directory: str, config_settings: ConfigSettings | None = None) -> str:
    with reported(), tempfile.TemporaryDirectory(prefix="pybuild-") as scratch:
        settings = Settings(config_settings or {}, os.path.join(scratch, "build"))
        if "version" in settings.metadata.dynamic:
            settings.take_version(staging.evaluate(settings).plan.declared.projects)
        return sdist.write(settings, sdist_directory)
