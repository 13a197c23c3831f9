"""Runs the examples of each page, in order, in one folder.

A block whose first line is a comment with a file name is written there, and an `sh` block is run. A `python` block
with no name is the body of a `build` function, and is generated. tests/examples/PAGE has what a page leaves out.
"""

import re

import pytest
from support import REPOSITORY, TESTS, need, need_cuda

BLOCK = re.compile(r"^```(\w+)\n(.*?)^```$", re.MULTILINE | re.DOTALL)
FILE_NAME = re.compile(r"(?:#|//) ([\w./-]+\.\w+)\n")
# CI runs the scripts itself, benchmarks take too long, and test_distribution covers installing.
RUN_ELSEWHERE = re.compile(r"^(scripts/|python benchmarks/|pip install git\+).*", re.MULTILINE)
# These pages need a special compiler or server, so the tests of their feature run their examples.
OWN_TESTS = {"wheels", "sycl"}
NEEDS = {
    "answers": ["dot"],
    "caches": ["ccache"],
    "importing": ["make"],
    "install": ["nvcc", "pkg-config", "/usr/include/zlib.h"],
    "packages": [
        "pkg-config",
        "/usr/include/zlib.h",
        "/usr/include/eigen3",
        "/usr/include/boost",
        "/usr/include/gtest",
    ],
    "platforms": ["aarch64-linux-gnu-g++", "qemu-aarch64"],
}
PAGES = [
    page
    for page in (REPOSITORY / "README.md", *sorted(REPOSITORY.glob("docs/*.md")))
    if page.stem not in OWN_TESTS and any(kind != "text" for kind, _ in BLOCK.findall(page.read_text()))
]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_examples(project, page):
    blocks = BLOCK.findall(page.read_text())
    for tool in NEEDS.get(page.stem, ()):
        need(tool)
    if any(".cu" in text for _, text in blocks):
        need_cuda()
    if (extra := TESTS / "examples" / page.stem).exists():
        project.copy(extra)
    for kind, text in blocks:
        if name := FILE_NAME.match(text):
            project.write({name[1]: text})
        elif kind == "sh":
            project.run(need("bash"), "-eo", "pipefail", "-c", RUN_ELSEWHERE.sub("", text))
        elif kind == "python":
            project.define(text).gen("--fresh")
            project.build()
        else:
            assert kind == "text", f"nothing runs this example:\n{text}"


def test_links_lead_somewhere():
    for page in (REPOSITORY / "README.md", *REPOSITORY.glob("docs/*.md"), *REPOSITORY.glob("targets/*.md")):
        for link in re.findall(r"\]\(([^):#]+)[)#]", page.read_text()):
            assert (page.parent / link).exists(), f"{page.name} links to {link}"
