"""Writes each file of the THC sample that is missing and follows a pattern: `python fill_sample.py [FOLDER]`."""

import runpy
import sys
from pathlib import Path

HERE = Path(__file__).parent
MARK = "// Written by fill_sample.py."
C_TYPES = ["unsigned char", "signed char", "short", "int", "long long", "__half", "float", "double"]


def instantiation(kind: str, c_type: str) -> str:
    """Reads THC_GENERIC_FILE for one type. `#line` gives a name that is no path from the build folder."""
    half = '#include "THCHalf.h"\n' if kind == "Half" else ""
    return (
        f"{half}#define real {c_type}\n#define Real {kind}\n#line 1 THC_GENERIC_FILE\n#include THC_GENERIC_FILE\n"
        "#undef real\n#undef Real\n#ifndef THC_MORE_TYPES\n#undef THC_GENERIC_FILE\n#endif\n"
    )


def fill(folder: Path) -> None:
    thc = runpy.run_path(str(HERE / "THC/BUILD.py"))
    files = dict.fromkeys([*thc["SOURCES"], *thc["HEADERS"], *(f"generic/{name}" for name in thc["GENERIC"])], "")
    for stem in thc["SPLIT"]:
        files[f"{stem}.cuh"] = ""
        files[f"generic/{stem}.cu"] = f'#define THC_GENERIC_FILE "generic/{stem}.cu"\n'
    for kind, c_type in zip(thc["TYPES"], C_TYPES, strict=True):
        files[f"THCGenerate{kind}Type.h"] = instantiation(kind, c_type)
    every = "".join(f'#include "THCGenerate{kind}Type.h"\n' for kind in thc["TYPES"])
    files["THCGenerateAllTypes.h"] = f"#define THC_MORE_TYPES\n{every}#undef THC_MORE_TYPES\n#undef THC_GENERIC_FILE\n"

    for name, text in files.items():
        if not (folder / name).exists():
            (folder / name).write_text(f"{MARK}\n{text}")


if __name__ == "__main__":
    fill(Path(sys.argv[1]) if sys.argv[1:] else HERE / "sample/aten/src/THC")
