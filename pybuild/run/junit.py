"""Writes test results as JUnit XML."""

import os
import re
from collections.abc import Sequence
from datetime import datetime
from xml.etree.ElementTree import Element, ElementTree, SubElement, indent

from pybuild.lower.tests import Case
from pybuild.run.tests import Result

OUTPUT_LIMIT = 100_000  # Characters of each test's output. CI services refuse large reports.

_COLOUR = re.compile(r"\x1b\[[0-9;]*[A-Za-z]")
_NOT_XML = re.compile("[\0-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


def reserve(path: str) -> None:
    """Reports a failure until there are results, so that an earlier report cannot stand for a run that stops short."""
    if os.path.exists(path) and not os.path.isfile(path):  # A pipe can take only one report.
        return
    case = Case("build", (), {}, "", (), None, None, ())
    reason = "pybuild stopped before it had test results; its output says why"
    write(path, "pybuild", [Result(case, "failed", reason, "", 0)], datetime.now())


def write(path: str, suite_name: str, results: Sequence[Result], started: datetime) -> None:
    statuses = [result.status for result in results]
    totals = {"tests": len(results), "failures": statuses.count("failed"), "errors": 0}
    counts = {name: str(count) for name, count in totals.items()}
    counts["time"] = f"{(datetime.now() - started).total_seconds():.3f}"
    root, suite_name = Element("testsuites", counts), _legal(suite_name)
    suite = SubElement(root, "testsuite", counts, name=suite_name, skipped=str(statuses.count("skipped")))
    suite.set("timestamp", started.isoformat(timespec="seconds"))
    for result in sorted(results, key=lambda result: result.case.name):
        case = SubElement(suite, "testcase", name=_legal(result.case.name), classname=suite_name)
        case.set("time", f"{result.seconds:.3f}")
        output = _legal(result.output[-OUTPUT_LIMIT:])
        if len(result.output) > OUTPUT_LIMIT:
            output = f"[the first {len(result.output) - OUTPUT_LIMIT} characters are left out]\n{output}"
        if result.status == "failed":
            SubElement(case, "failure", message=_legal(result.reason)).text = output
            continue
        if result.status == "skipped":
            SubElement(case, "skipped")
        if output:
            SubElement(case, "system-out").text = output
    indent(root)
    os.makedirs(os.path.dirname(path) or ".", exist_ok=True)
    ElementTree(root).write(path, encoding="utf-8", xml_declaration=True)


def _legal(text: str) -> str:
    return _NOT_XML.sub("\ufffd", _COLOUR.sub("", text))
