"""Turns an installed package into a target."""

import re

from pybuild.errors import BuildError
from pybuild.load import values
from pybuild.load.scope import Scope
from pybuild.load.settings import Target, caller
from pybuild.probe import flags, near, search
from pybuild.probe.package import Missing, NoComponent, Wanted


def dependency(scope: Scope, name: object, version: object, components: object, required: object) -> Target | None:
    where, collected = caller(), scope.all
    wanted, required = _wanted(name, version, components), values.flag(required, "required")
    title = wanted.name + (f">={wanted.minimum}" if wanted.minimum else "")
    try:
        package, origin = search.find(collected.probes, collected.toolchain, wanted, where)
    except Missing as reasons:
        if not required:
            return None
        machine = collected.toolchain.machine
        if isinstance(reasons, NoComponent):
            meant = near.component(machine, wanted, reasons)
            help = f"did you mean '{meant}'?" if meant else "choose among its targets, or install that part of it"
            raise BuildError(f"the package '{wanted.name}' was found, but {reasons}", help=help) from None
        later = f", version {wanted.minimum} or later" if wanted.minimum else ""
        help = "install its development files, or name the folder that holds them: -D prefix_path=DIR"
        if meant := near.package(machine, wanted):
            help = f"did you mean '{meant}'? If not, {help}"
        raise BuildError(f"found no package '{wanted.name}'{later}{reasons}", help=help) from None
    title += f"[{','.join(wanted.components)}]" if wanted.components else ""
    return collected.package(f"package:{title}", flags.layer(package, collected.toolchain.machine, where), origin)


def _wanted(name: object, version: object, components: object) -> Wanted:
    name = values.text(name, "name")
    if not re.fullmatch(r"\w[\w.+-]*", name):
        help = "give a version as version='1.2', and a target such as Boost::system as components=['system']"
        raise BuildError(f"{name!r} is not a package's name", help=help)
    minimum = "" if version is None else values.text(version, "version").strip().removeprefix(">=").strip()
    if version is not None and not re.fullmatch(r"\d+(\.\d+){0,3}", minimum):
        raise BuildError(f"{version!r} is not a version", help="give the oldest that will do, like '1.2'")
    parts = tuple(dict.fromkeys(values.text(item, "components") for item in values.items(components, "components")))
    for part in parts:
        if not re.fullmatch(r"\w[\w.+:-]*", part):
            raise BuildError(f"{part!r} is not a component's name", help="list each component by itself")
    return Wanted(name, minimum, parts)
