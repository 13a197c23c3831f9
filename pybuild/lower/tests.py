"""Records the tests for `pybuild test`."""

import json
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from pybuild import paths
from pybuild.lower.context import Context
from pybuild.model import PRIVATE

FILE = f"{PRIVATE}/tests.json"


class Case(NamedTuple):
    name: str
    argv: Sequence[str]
    env: Mapping[str, str]
    cwd: str
    labels: Sequence[str]
    timeout: float | None
    skip_code: int | None
    needs: Sequence[str]


def lower(context: Context) -> list[str]:
    """Returns what must be built for all of the tests."""
    cases = [
        Case(
            test.name,
            test.run.argv,
            dict(test.run.env),
            paths.join(context.build_dir, test.run.cwd),
            test.labels,
            test.timeout,
            test.skip_code,
            context.buildable((*test.run.inputs, *test.needs)),
        )
        for test in context.plan.declared.tests
    ]
    project = next((project.name for project in context.plan.declared.projects), "tests")
    recorded = {"format": 1, "project": project, "tests": [case._asdict() for case in cases]}
    context.files[FILE] = json.dumps(recorded).encode()
    return list(dict.fromkeys(name for case in cases for name in case.needs))
