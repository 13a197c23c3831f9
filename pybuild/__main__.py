"""`python -m pybuild`."""

from pybuild.cli import main

main(prog_name="pybuild")
