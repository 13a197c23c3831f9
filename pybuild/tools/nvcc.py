"""nvcc's flags, and the escaping that carries each one whole through nvcc and the shell that it starts."""

import os
import re
import shlex
from collections.abc import Callable, Iterable, Sequence
from functools import cached_property

from pybuild.action import IN, OUT, Recipe
from pybuild.errors import BuildError
from pybuild.model import PRIVATE, Arch, ArchRequest, Effective
from pybuild.tools import archs, cuda_toolkit, gnu, response
from pybuild.tools.cuda_toolkit import Toolkit
from pybuild.tools.gnu import DEPFILE, OPTIMISATION, preprocessor_flags, std_flags
from pybuild.tools.host import Host
from pybuild.tools.machine import Machine

_OPTIMISATION = {**OPTIMISATION, "minsizerel": ("-O1",)}
_AWKWARD_FOLDER = re.compile(r"""[,'"\\`]""")
_AWKWARD_SOURCE = re.compile(r"""[,$"\\`]""")

_PRUNE = f"{PRIVATE}/prune-depfile.sh"
_PRUNE_TEXT = r"""# Rewrites nvcc's depfile without the names that are no files. nvcc lists the name in each
# #line directive, and Ninja would rebuild forever for want of it.
set -f
IFS='
'
for name in $(sed -e '1s/^[^:]*://' -e 's/^ *//' -e 's/ *\\$//' -e 's/\\ / /g' "$1"); do
    if [ -f "$name" ]; then printf '%s\n' "$name"; fi
done | sed -e 's/[ #]/\\&/g' -e 's/\$/$$/g' -e 's/^/out: /' > "$1.new" && mv "$1.new" "$1"
"""


def find(machine: Machine, cxx: Callable[[], Host]) -> "Nvcc":
    if tool := machine.described("CUDACXX", "cuda", "nvcc"):
        path = machine.file["cuda"].get("host")
        host = type(cxx())(machine, cxx().tool._replace(argv=(path,)), None) if path else cxx()
        return Nvcc(machine, cuda_toolkit.described(machine, tool), host)
    argv = cuda_toolkit.find_nvcc(machine)
    named = machine.named("CUDAHOSTCXX", "cuda", "host")
    host = gnu.probe(machine, named, "cxx") if named else cxx()
    return Nvcc(machine, cuda_toolkit.probe(machine, argv, host.tool.path), host)


class Nvcc:
    def __init__(self, machine: Machine, toolkit: Toolkit, host: Host) -> None:
        self.machine = machine
        self.toolkit = toolkit
        self.host = host
        self.tool = toolkit.tool._replace(
            argv=(*toolkit.tool.argv, "-ccbin", host.tool.path, *_to_host(host.tool.argv[1:])),
            identity=f"{toolkit.tool.identity} {host.tool.identity}",
            files=(*toolkit.tool.files, *host.tool.files),
            note=f"host {host.tool}",
        )
        self.used: dict[ArchRequest | None, tuple[Arch, ...]] = {}

    def archs(self, request: ArchRequest | None) -> tuple[Arch, ...]:
        if request not in self.used:
            toolkit = f"CUDA {'.'.join(map(str, self.tool.version[:2]))}"
            self.used[request] = archs.select(
                request, self.toolkit.archs, toolkit, lambda: self.gpus, self.machine.warn
            )
        return self.used[request]

    @cached_property
    def gpus(self) -> list[int]:
        """The architectures of this machine's GPUs."""
        folders = [os.path.dirname(path) for path in self.toolkit.tool.files]
        if query := self.machine.which(["__nvcc_device_query"], folders):
            result = self.machine.run([query])
        elif query := self.machine.which(["nvidia-smi"]):
            result = self.machine.run([query, "--query-gpu=compute_cap", "--format=csv,noheader"])
        else:
            return []
        return [] if result.returncode else sorted(set(map(int, re.findall(r"\d+", result.stdout.replace(".", "")))))

    def carries(self, source: str) -> bool:
        """Whether nvcc can take this path on its command line."""
        return not _AWKWARD_SOURCE.search(source)

    def compile(self, settings: Effective, forced: bool, source: str = IN) -> Recipe:
        includes, files = _includes(settings)
        flags = (
            *_OPTIMISATION[self.machine.build_type],
            *self._standard(settings),
            *gencode(self.archs(settings.cuda_archs)),
            *map(_define, settings.defines),
            *includes,
            *_to_host([*self.host.code_flags(settings), *settings.flags.get("cuda_host_flags", ())]),
            *settings.flags.get("cuda_flags", ()),
        )
        args = ("-MD", "-MF", DEPFILE, *(("-x", "cu") if forced else ()), "-c", source, "-o", OUT)
        return Recipe(
            "compile",
            self.tool.argv,
            flags,
            args,
            DEPFILE,
            "gcc",
            after=(("sh", _PRUNE, DEPFILE),),
            response="nvcc",
            files=((_PRUNE, _PRUNE_TEXT), *files),
            editor=self._editor(settings),
        )

    def _standard(self, settings: Effective) -> list[str]:
        if (standard := self.host.standard(settings.cxx_std)) is None:
            return []
        if standard.year > (2020 if self.tool.version >= (12,) else 2017) and self.tool.version < (13, 3):
            raise BuildError(
                f"{self.tool} does not support C++{standard.number}",
                help="give the CUDA sources an older one: Sources(..., cxx_std=17)",
            )
        return [f"-std=c++{3 if standard.number == 98 else standard.number:02}"]

    def _editor(self, settings: Effective) -> Recipe:
        """The same compile in Clang's words: editors report nvcc's flags as errors."""
        flags = (
            *("-x", "cuda", f"--cuda-path={self.toolkit.root}", "--cuda-host-only", "-Wno-unknown-cuda-version"),
            f"--cuda-gpu-arch=sm_{max(self.archs(settings.cuda_archs)).name}",
            *std_flags(self.host.standard(settings.cxx_std), "cxx"),
            *preprocessor_flags(settings._replace(system_includes=(*settings.system_includes, *self.toolkit.includes))),
        )
        return Recipe("compile", ("clang++",), flags, ("-c", IN, "-o", OUT))


def gencode(selected: Iterable[Arch]) -> list[str]:
    return [f"-gencode=arch=compute_{arch.name},code={arch}" for arch in selected]


def _listed(text: str) -> str:
    """One element of the comma-separated list that nvcc takes an option's value for."""
    return re.sub(r'[\\,"]', r"\\\g<0>", text)


def _define(define: str) -> str:
    # nvcc puts a define between double quotes for the shell, and escapes only the quotes in it.
    return "-D" + _listed(re.sub(r"[\\$`]", r"\\\g<0>", define))


def _to_host(flags: Iterable[str]) -> list[str]:
    # nvcc pastes these into a shell command as they are.
    return [f"-Xcompiler={_listed(shlex.quote(flag))}" for flag in flags]


def _includes(settings: Effective) -> tuple[Sequence[str], Sequence[tuple[str, str]]]:
    """The include flags, and any file that they need. All take the same route, which keeps their order."""
    flags = preprocessor_flags(settings._replace(defines=()))
    if sum(map(len, flags)) > response.LIMIT:  # nvcc's own commands would be too long to start.
        args, file = response.spill(flags, "gnu")
        return _to_host(args), [file]
    return _to_host(flags) if any(map(_AWKWARD_FOLDER.search, flags)) else flags, []
