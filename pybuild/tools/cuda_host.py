"""nvcc's host compiler: which one it is, and whether the toolkit accepts it."""

import re
from collections.abc import Callable, Sequence

from pybuild.action import Argv
from pybuild.errors import BuildError
from pybuild.tools import hosts
from pybuild.tools.cuda_toolkit import Toolkit
from pybuild.tools.host import Host
from pybuild.tools.machine import Machine

_OBJECTION = re.compile(r"host_config\.h.*error:(?: #error)?[ -]*(.*?)(?: \. | The nvcc flag|$)", re.MULTILINE)


def find(machine: Machine, cxx: Callable[[], Host], described: bool) -> Host:
    """The one that was named for CUDA, and otherwise the C++ compiler."""
    if described:
        path = machine.file["cuda"].get("host")
        host = type(cxx())(machine, cxx().tool._replace(argv=(path,)), None) if path else cxx()
    else:
        named = machine.named("CUDAHOSTCXX", "cuda", "host")
        host = hosts.probe(machine, named, "cxx") if named else cxx()
    if host.tool.id == "clang-cl":
        raise BuildError("nvcc cannot use clang-cl as its host compiler", help="name cl with -D CUDAHOSTCXX=PATH")
    return host


def command(host: Host) -> Argv:
    """The compiler and its flags, without the launcher of `CXX="ccache g++"`: nvcc takes one program."""
    _, *rest = argv = host.tool.argv
    if rest and rest[0][:1] != "-" and (compiler := host.machine.which(rest[:1])):
        return (compiler, *rest[1:])
    return argv


def objection(machine: Machine, toolkit: Toolkit, compiler: Sequence[str]) -> str:
    """What the toolkit's own check says against a compiler. Its header alone is far quicker than a compile."""
    argv = [*compiler, "-D__CUDACC__", *(f"-I{folder}" for folder in toolkit.includes), "-E", "-x", "c++", "-"]
    found = _OBJECTION.search(machine.run(argv, "#include <crt/host_config.h>\n").stderr)
    return found[1].strip(' "') if found else ""


def remedy(machine: Machine, toolkit: Toolkit) -> str:
    """Help for a compiler that does not fit: the newest installed one that does."""
    suffixes = [*(f"-{major}" for major in range(30, 5, -1)), ""]
    installed = filter(None, (machine.which([name + suffix]) for name in ("g++", "clang++") for suffix in suffixes))
    fitting = next((path for path in installed if not objection(machine, toolkit, [path])), None)
    fix = f"use -D CUDAHOSTCXX={fitting}" if fitting else "install one that fits, and use -D CUDAHOSTCXX=PATH"
    return f"{fix}; or take the risk with -D cuda_flags=-allow-unsupported-compiler"
