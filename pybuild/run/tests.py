"""Runs tests in parallel."""

import json
import os
import signal
import subprocess
import tempfile
import time
from collections import Counter
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import suppress
from typing import NamedTuple

from pybuild.lower.tests import FILE, Case

DEFAULT_TIMEOUT = 1500


class Result(NamedTuple):
    case: Case
    status: str  # `passed`, `failed` or `skipped`.
    reason: str
    output: str
    seconds: float


def read(build_dir: str) -> list[Case]:
    with open(os.path.join(build_dir, FILE), "rb") as file:
        return [Case(**case) for case in json.load(file)]


def run(cases: Sequence[Case], jobs: int | None = None) -> int:
    """Prints each result as it comes, with the output of those that did not pass. Returns the exit status."""
    running: set[int] = set()
    counts: Counter[str] = Counter()
    pool = ThreadPoolExecutor(jobs or os.cpu_count())
    try:
        for number, future in enumerate(as_completed([pool.submit(_run, case, running) for case in cases]), 1):
            result = future.result()
            counts[result.status] += 1
            detail = ", ".join(filter(None, [result.reason, f"{result.seconds:.2f} s"]))
            print(f"[{number}/{len(cases)}] {result.status:7} {result.case.name} ({detail})", flush=True)
            if result.status != "passed" and result.output:
                print("\n".join(f"    {line}" for line in result.output.splitlines()), flush=True)
    finally:
        pool.shutdown(wait=False, cancel_futures=True)
        for group in list(running):
            _kill(group)
    print(f"{counts['passed']} passed, {counts['failed']} failed, {counts['skipped']} skipped")
    return 1 if counts["failed"] else 0


def _run(case: Case, running: set[int]) -> Result:
    started = time.monotonic()
    timeout = case.timeout or DEFAULT_TIMEOUT
    with tempfile.TemporaryFile("w+", errors="replace") as log:
        try:
            os.makedirs(case.cwd, exist_ok=True)
            # In a session of its own, so that a timeout also ends whatever the test started.
            process = subprocess.Popen(
                case.argv,
                cwd=case.cwd,
                env={**os.environ, **case.env},
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                start_new_session=True,
            )
        except OSError as error:
            return Result(case, "failed", f"cannot run {case.argv[0]}: {error.strerror}", "", 0)
        running.add(process.pid)
        try:
            status, reason = _verdict(case, process.wait(timeout))
        except subprocess.TimeoutExpired:
            status, reason = "failed", f"timed out after {timeout:g} s"
            _kill(process.pid)
            process.wait()
        running.discard(process.pid)
        log.seek(0)
        return Result(case, status, reason, log.read(), time.monotonic() - started)


def _verdict(case: Case, code: int) -> tuple[str, str]:
    if code == case.skip_code:
        return "skipped", ""
    if code < 0:
        return "failed", signal.strsignal(-code) or f"signal {-code}"
    return ("failed", f"exit status {code}") if code else ("passed", "")


def _kill(group: int) -> None:
    with suppress(ProcessLookupError):
        os.killpg(group, signal.SIGKILL)
