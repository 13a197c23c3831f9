"""Each tool that was found, whether they work together and with the GPU, and the fix where they do not."""

import glob
import os
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from pybuild.config import saved
from pybuild.config.names import BUILT_IN, VARIABLES
from pybuild.config.options import Options
from pybuild.config.request import DEFINITION, Request, choose, find_source
from pybuild.config.saved import Choices
from pybuild.errors import BuildError, Location, Warnings, count
from pybuild.explain import gpus, logs
from pybuild.explain.gpus import Problem
from pybuild.explain.terminal import Json
from pybuild.generate import Evaluated, evaluate
from pybuild.run.ninja import find_ninja
from pybuild.tools.file import ToolchainFile
from pybuild.tools.machine import Machine, NotFound
from pybuild.tools.toolchain import Toolchain
from pybuild.write import folder, listing

_NAMES = {"c": "C", "cxx": "C++", "cuda": "CUDA", "sycl": "SYCL"}
_VARIABLES = {"c": ["CC"], "cxx": ["CXX"], "cuda": ["CUDACXX", "CUDAHOSTCXX"], "sycl": ["SYCLCXX"]}
_TRIALS = {
    "c": ("trial.c", "#include <stdio.h>\nint main(void) { return puts(__FILE__) < 0; }\n"),
    "cxx": ("trial.cpp", "#include <new>\nint main() { delete new int; }\n"),
    "cuda": ("trial.cu", "__global__ void kernel() {}\nint main() { kernel<<<1, 1>>>(); }\n"),
    "sycl": ("trial.cpp", "int main() {}\n"),
}
_STATUSES = ("ok", "absent", "warning", "error")
_SHOWN = 12  # Lines of a compiler's complaint.


@dataclass
class Check(Warnings):
    """One tool. It stands in for the warnings of whatever examines it."""

    name: str
    found: str = ""
    path: str | None = None
    notes: list[str] = field(default_factory=list)
    problems: list[Problem] = field(default_factory=list)

    def __call__(self, text: str, where: Location | None = None) -> None:
        self.problems.append(Problem("warning", f"{where}: {text}" if where else text, ""))


class _Doctor:
    def __init__(self, scratch: str) -> None:
        self.scratch = scratch
        self.checks: list[Check] = []

    @contextmanager
    def check(self, name: str, optional: bool = False) -> Iterator[Check]:
        """A fault ends this check, and the next one goes on."""
        self.checks.append(check := Check(name))
        try:
            yield check
        except BuildError as error:
            status = "absent" if optional and isinstance(error, NotFound) else "error"
            where = f"{error.where}: " if error.where and not error.where.file.startswith(self.scratch) else ""
            check.problems.append(Problem(status, f"{where}{error}", error.help))

    def examine(self, request: Request) -> None:
        Path(self.scratch, DEFINITION).touch()
        bare = request._replace(source=self.scratch, build_dir=f"{self.scratch}/build", undefines=())
        choices, project = choose(bare, Warnings()), None
        with self.check("Project") as check:
            if not (request.source or saved.read(request.build_dir) or find_source(".")):
                check.problems.append(Problem("absent", f"there is no {DEFINITION} or build folder here", ""))
            else:
                choices = choose(request, check)
                check.path = choices.source_dir
                project = evaluate(choices, check)
                check.found = count(sum(node.kind != "package" for node in project.plan.nodes.values()), "target")
        with self.check("Ninja") as check:
            _ninja(check, choices.build_dir)
        try:
            machine = _machine(choices, Warnings())
        except BuildError:  # A faulty option or toolchain file leaves no telling which compilers are meant.
            if choices.source_dir == self.scratch:
                raise
            return
        cuda = None
        for language, name in _NAMES.items():
            with self.check(name, optional=True) as check:
                toolchain = Toolchain(_machine(choices, check))
                tool = getattr(toolchain, language).tool
                check.found, check.path = str(tool), tool.path
                check.notes += filter(None, [tool.note])
                if language == "cuda":
                    cuda = toolchain
                    check.notes += _toolkit(toolchain)
                trial = self._try(choices, language)
                cuda = trial.toolchain if language == "cuda" else cuda
        if project and "cuda" in project.toolchain.found:
            cuda = project.toolchain
        with self.check("GPU", optional=True) as check:
            driver = gpus.find(machine)
            check.found, check.path = f"driver {driver.version}", driver.program
            check.notes.append(f"runs up to CUDA {driver.cuda[0]}.{driver.cuda[1]}")
            check.notes += [f"{gpu.name}, sm_{gpu.number}" for gpu in driver.gpus]
            if cuda and not machine.cross:
                check.problems += gpus.problems(driver, cuda.cuda.toolkit, list(cuda.cuda.used.values()))
        if project:
            self._excuse_unused(project.toolchain)

    def _excuse_unused(self, toolchain: Toolchain) -> None:
        """A tool that the project does not use cannot break its build."""
        used = {_NAMES[language] for language in toolchain.found}
        unused = {*_NAMES.values(), *(() if used & {"CUDA", "SYCL"} else ["GPU"])} - used
        for check in self.checks:
            if check.name in unused and any(each.status == "error" for each in check.problems):
                check.notes.append("this project does not use it")
                check.problems = [each._replace(status="warning") for each in check.problems]

    def _try(self, choices: Choices, language: str) -> Evaluated:
        """Compiles and links a small program, with the commands that a project would get."""
        source_dir, (name, code) = f"{self.scratch}/{language}", _TRIALS[language]
        os.makedirs(build_dir := f"{source_dir}/build")
        Path(source_dir, name).write_text(code)
        target = f"b.executable('trial', [Sources({name!r}, language={language!r})])"
        Path(source_dir, DEFINITION).write_text(f"from pybuild import Sources\ndef build(b): {target}\n")
        options = {name: given for name, given in choices.options.items() if name in (*BUILT_IN, *VARIABLES)}
        build = evaluate(choices._replace(source_dir=source_dir, build_dir=build_dir, options=options), Check(""))
        for path, data in build.lowered.files.items():
            folder.write_if_changed(f"{build_dir}/{path}", data)
        script = listing.as_script(listing.select(build.lowered, [], build_dir), build_dir)
        result = build.toolchain.machine.run(["/bin/sh"], "\n".join(script))
        if result.returncode:
            said = (result.stdout + result.stderr).replace(f"{source_dir}/", "").strip().splitlines()
            flags = " or ".join(f"-D {variable}=PATH" for variable in _VARIABLES[language])
            raise BuildError(
                "\n".join(["it cannot build a small program:", *said[:_SHOWN]]),
                help=f"correct the flags, install what is missing, or name another compiler with {flags}",
            )
        return build


def answer(request: Request) -> Json:
    with tempfile.TemporaryDirectory(prefix="pybuild-doctor-") as scratch:
        doctor = _Doctor(os.path.realpath(scratch))
        doctor.examine(request)
    checks = [
        {
            "name": check.name,
            "status": max((problem.status for problem in check.problems), key=_STATUSES.index, default="ok"),
            "found": check.found or None,
            "path": check.path,
            "notes": check.notes,
            "problems": [{**each._asdict(), "fix": each.fix or None} for each in dict.fromkeys(check.problems)],
        }
        for check in doctor.checks
    ]
    return {"ok": all(check["status"] != "error" for check in checks), "checks": checks}


def _machine(choices: Choices, warn: Warnings) -> Machine:
    return Machine(Options(choices), ToolchainFile(choices.toolchain), warn)


def _ninja(check: Check, build_dir: str) -> None:
    check.path = find_ninja(os.get_exec_path())
    version = logs.ninja_version(check.path)
    check.found = f"ninja {'.'.join(map(str, version))}".strip()
    if version < (1, 10):
        raise BuildError("pybuild's builds need Ninja 1.10 or later", help="put a later one first on PATH")
    if conflict := logs.Log(build_dir).conflict(check.path):
        check.problems.append(Problem("warning", conflict, "put that version first on PATH, or rebuild once"))


def _toolkit(toolchain: Toolchain) -> Sequence[str]:
    """Where the toolkit is, and the other compilers that were passed over."""
    toolkit, machine = toolchain.cuda.toolkit, toolchain.machine
    numbers = [name for name in toolkit.archs if name.isdigit()]
    homes = [*filter(None, map(machine.variable, ("CUDA_HOME", "CUDA_PATH"))), *sorted(glob.glob("/usr/local/cuda*"))]
    folders = [*machine.search_path, *(f"{home}/bin" for home in homes)]
    others = {os.path.realpath(path): path for each in folders if (path := machine.which(["nvcc"], [each]))}
    return [
        f"toolkit {toolkit.root}, for sm_{numbers[0]} to sm_{numbers[-1]}",
        *(f"also found, and not used: {path}" for real, path in others.items() if real not in toolkit.tool.files),
    ]


def text(answer: Json) -> Iterator[str]:
    for check in answer["checks"]:
        lines = ["  ".join(filter(None, [check["found"], check["path"]])), *check["notes"]]
        for problem in check["problems"]:
            first, *rest = problem["message"].splitlines()
            lines.append(f"{problem['status']}: {first}" if any(lines) else first)
            lines += [f"    {line}" for line in rest]
            lines += [f"help: {problem['fix']}"] if problem["fix"] else []
        for index, line in enumerate(filter(None, lines)):
            yield f"{'' if index else check['name']:9}{'' if index else check['status']:9}{line}"
    errors = sum(check["status"] == "error" for check in answer["checks"])
    warned = any(check["status"] == "warning" for check in answer["checks"])
    verdict = "No check failed." if warned else "All that was found works."
    yield f"\n{count(errors, 'check')} failed." if errors else f"\n{verdict}"
