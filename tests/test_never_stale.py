"""After any series of edits, plain `ninja` gives what a clean build gives, and then has no work to do.

PYBUILD_ROUNDS sets how many seeds run, each with 2 projects of 10 edits.
"""

import os
import random
import re
import shutil
import sys
import tempfile
from pathlib import Path

import pytest
from hypothesis import HealthCheck, Phase, given, seed, settings
from hypothesis import strategies as st
from random_project import RandomProject
from standins import computecpp
from support import Project, need, need_cuda

ROUNDS = int(os.environ.get("PYBUILD_ROUNDS", 2))
EDITS = 10


class Trial:
    """One project that lives through all the edits, in one build folder."""

    def __init__(self, folder, model, sycl=""):
        self.model = model
        self.project = Project(Path(folder, "project"))
        self.project.env |= {"CC": f"{folder}/tools/cc", "CXX": need("g++"), "COMPUTECPP_DIR": str(sycl)}
        self.clean = Project(self.project.source)
        self.clean.env, self.clean.build_dir = self.project.env, Path(folder, "clean")
        self.files, self.numbers = {}, {}

    def apply(self):
        """Writes what the last edit changed. Only a new option calls for a `gen`."""
        files, numbers = self.model.files(), dict(self.model.numbers)
        self.project.write({name: text.encode() for name, text in files.items() if self.files.get(name) != text})
        for name in self.files.keys() - files.keys():
            (self.project.source / name).unlink()
        if numbers["compiler"] != self.numbers.get("compiler"):
            self.swap_compiler(numbers["compiler"])
        if numbers["option"] != self.numbers.get("option"):
            self.project.gen(f"-Dnumber={numbers['option']}")
        self.files, self.numbers = files, numbers

    def swap_compiler(self, number):
        """As a package manager would: renamed into place, with an old date."""
        new = Path(self.project.env["CC"] + ".new")
        new.parent.mkdir(exist_ok=True)
        new.write_text(f'#!/bin/sh\nexec {need("gcc")} -DCOMPILER={number} "$@"\n')
        new.chmod(0o755)
        os.utime(new, (1, 1))
        new.replace(self.project.env["CC"])

    def check(self):
        if self.model.broken:
            assert f"{self.model.broken[0]}:" in self.project.ninja(status=1)
            return
        self.project.build()
        shutil.rmtree(self.clean.build_dir, ignore_errors=True)
        self.clean.gen(f"-Dnumber={self.numbers['option']}")
        self.clean.ninja()
        assert self.project.output("app") == self.clean.output("app"), "stale output"
        assert made(self.project) == made(self.clean)


def made(project):
    files = (path for folder in ("bin", "lib", "gen", "obj") for path in (project.build_dir / folder).rglob("*"))
    return {path.relative_to(project.build_dir) for path in files if path.is_file() and path.suffix != ".d"}


@pytest.fixture(scope="module")
def sycl(tmp_path_factory):
    return computecpp.install(tmp_path_factory.mktemp("computecpp"), need("gcc"))


@pytest.mark.parametrize("round", range(ROUNDS))
def test_an_incremental_build_equals_a_clean_one(round, sycl):
    need_cuda()

    # Shrinking would take hours of builds. The edits are printed instead, and the seed repeats them.
    @seed(round)
    @settings(
        max_examples=2, deadline=None, database=None, phases=[Phase.generate], suppress_health_check=[*HealthCheck]
    )
    @given(st.randoms(use_true_random=True))
    def holds(chance):
        chance.seed(f"{round} {chance.random()}")  # Hypothesis starts every round with the same simplest example.
        model = RandomProject(chance, chance.choice([[], [], [], [], ["cuda"], ["sycl"], ["cuda", "sycl"]]))
        with tempfile.TemporaryDirectory() as folder:
            trial = Trial(folder, model, sycl)
            for number in range(EDITS + 1):
                print("edit:", model.edit()) if number else print("new project")
                trial.apply()
                trial.check()

    holds()


@pytest.mark.parametrize(
    ("dropped", "complaint"),
    [(r"  (depfile|deps) = .*\n", "stale output"), (r" \|\| .*", "Missing dep|No such file")],
    ids=["depfiles", "ordering edges"],
)
def test_the_property_fails_without(tmp_path, dropped, complaint):
    model = RandomProject(random.Random(1), [])
    trial = Trial(tmp_path, model)
    trial.apply()
    manifest = trial.project.build_dir / "build.ninja"
    manifest.write_text(re.sub(dropped, "", manifest.read_text()))
    with pytest.raises(AssertionError, match=complaint):
        trial.check()
        model.libraries[0].numbers["header"] = model.number()
        trial.apply()
        trial.check()


def test_the_manifest_does_not_depend_on_hash_seed_or_locale(tmp_path):
    model = RandomProject(random.Random(2), [])
    for _ in range(3):
        model.add_library(), model.toggle_dependency(), model.toggle_cycle()
    trial = Trial(tmp_path, model)
    trial.apply()
    written = set()
    for hash_seed, locale in (("1", "C"), ("2", "C.UTF-8"), ("3", "tr_TR.UTF-8")):
        trial.project.gen(PYTHONHASHSEED=hash_seed, LC_ALL=locale)
        written.add(
            tuple((trial.project.build_dir / name).read_bytes() for name in ("build.ninja", "compile_commands.json"))
        )
    assert len(written) == 1


@pytest.mark.parametrize("ninja", ["/usr/bin/ninja", f"{sys.prefix}/bin/ninja"], ids=["system", "newest"])
def test_each_ninja_will_do(tmp_path, ninja):
    (tmp_path / "bin").mkdir()
    (tmp_path / "bin/ninja").symlink_to(need(ninja))
    model = RandomProject(random.Random(3), [])
    trial = Trial(tmp_path, model)
    trial.project.env["PATH"] = f"{tmp_path}/bin:{trial.project.env['PATH']}"
    for key in ("helper", "option", "compiler", "tool"):
        model.numbers[key] = model.number()
        trial.apply()
        trial.check()
