"""Tags a folder of installed files, adds their metadata, and packs it as a wheel."""

import os
import shutil
import sys
import sysconfig
from pathlib import Path

from packaging import tags
from wheel.wheelfile import WheelFile  # type: ignore[import-untyped]

from pybuild.errors import BuildError
from pybuild.wheel.settings import Settings


def write(settings: Settings, root: str, target: str, folder: str) -> str:
    metadata, tag = settings.metadata, _tag(settings, root, target)
    info = Path(root, f"{settings.stem}.dist-info")
    info.mkdir(parents=True, exist_ok=True)
    (info / "METADATA").write_bytes(bytes(metadata.as_rfc822()))
    (info / "WHEEL").write_text(f"Wheel-Version: 1.0\nGenerator: pybuild\nRoot-Is-Purelib: false\nTag: {tag}\n")
    groups = {"console_scripts": metadata.scripts, "gui_scripts": metadata.gui_scripts, **metadata.entrypoints}
    if any(groups.values()):
        sections = [
            f"[{group}]\n" + "".join(f"{name} = {value}\n" for name, value in entries.items())
            for group, entries in groups.items()
            if entries
        ]
        (info / "entry_points.txt").write_text("\n".join(sections), encoding="utf-8")
    for path in settings.licenses:
        (info / "licenses" / path).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(path, info / "licenses" / path)

    name = f"{settings.stem}-{tag}.whl"
    os.makedirs(folder, exist_ok=True)
    with WheelFile(os.path.join(folder, name), "w") as wheel:
        wheel.write_files(root)
    return name


def _tag(settings: Settings, root: str, target: str) -> tags.Tag:
    # Never manylinux, which is a promise about the libraries used, for auditwheel to check.
    own = next(tag for tag in tags.sys_tags() if not tag.platform.startswith(("manylinux", "musllinux")))
    platform = own.platform
    if target:
        if "linux" not in target:
            raise BuildError(f"pybuild cannot tag a wheel for {target}", help="build it on that system")
        processor = target.partition("-")[0]
        platform = "linux_" + {"arm": "armv7l", "powerpc64le": "ppc64le"}.get(processor, processor)
    tag = tags.Tag(own.interpreter, own.abi, platform)
    if settings.python_tag:
        tag = tags.Tag(settings.python_tag, "none" if settings.python_tag == "py3" else "abi3", platform)

    suffix = sysconfig.get_config_var("EXT_SUFFIX")
    if tag != own and (module := next(Path(root).rglob(f"*{suffix}"), None)):
        raise BuildError(
            f"only a Python like {sys.executable} imports {module.name}, but the wheel is tagged {tag}",
            help="end the module's name in .abi3.so for the stable ABI, or else in plain .so",
        )
    return tag
