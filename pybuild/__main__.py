"""The `pybuild` program, and `python -m pybuild`."""

import gc


def main() -> None:
    gc.disable()  # Nearly all that a run makes lives to its end, imports too, so collecting would only cost time.
    from pybuild import cli

    cli.main(prog_name="pybuild")


if __name__ == "__main__":
    main()
