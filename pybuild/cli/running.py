"""The commands that work in a generated build folder."""

import sys

import click

from pybuild.cli import flags
from pybuild.run import install as installer
from pybuild.run import ninja, tests


@click.command()
@click.argument("targets", metavar="[TARGET]...", nargs=-1)
@flags.build_dir
@click.option("-j", "--jobs", type=click.IntRange(1), metavar="N", help="How many steps run at once.")
@click.option("-v", "--verbose", is_flag=True, help="Show each command.")
def build(targets: tuple[str, ...], build_dir: str, jobs: int | None, verbose: bool) -> None:
    """Run Ninja."""
    sys.exit(ninja.build(build_dir, [*([f"-j{jobs}"] if jobs else []), *["-v"] * verbose, "--", *targets]))


@click.command()
@flags.build_dir
@click.option("-j", "--jobs", type=click.IntRange(1), metavar="N", help="How many tests run at once.")
def test(build_dir: str, jobs: int | None) -> None:
    """Build what the tests need, and run them."""
    ninja.refresh(build_dir)
    cases = tests.read(build_dir)
    _build_first(build_dir, [name for case in cases for name in case.needs])
    sys.exit(tests.run(cases, jobs))


@click.command()
@flags.build_dir
@click.option("--prefix", metavar="DIR", help="Install here, in place of the `prefix` option.")
def install(build_dir: str, prefix: str | None) -> None:
    """Build what is installed, and copy it under the prefix. DESTDIR goes before every path."""
    ninja.refresh(build_dir)
    _build_first(build_dir, installer.read(build_dir)["needs"])
    installer.install(build_dir, prefix)


def _build_first(build_dir: str, needs: list[str]) -> None:
    if needs and (status := ninja.build(build_dir, ["--", *dict.fromkeys(needs)])):
        sys.exit(status)
