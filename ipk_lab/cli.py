"""The `ipk` command. It imports a subcommand only to run it, so that `--help` is instant."""

import argparse
import atexit
import gc
import importlib
import logging
import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager

COMMANDS = {
    "train": "train a preset or a YAML file; the same command again resumes",
    "eval": "score a run, a checkpoint, pretrained, rule, mpc or oracle",
    "ablate": "run every arm and seed of a study, then its report",
    "report": "write a study's or a run's page, tables and figures",
    "export": "write a trained agent as an ONNX file",
    "scenes": "generate houses, or episodes for a scene of your own",
    "doctor": "check devices, extras, Habitat and a dataset",
}


def main(arguments: list[str] | None = None) -> None:
    owns_process = arguments is None
    arguments = sys.argv[1:] if arguments is None else arguments
    parser = argparse.ArgumentParser(
        prog="ipk",
        description="Embodied navigation that learns from a fuzzy prior.",
        epilog="ipk COMMAND --help lists a command's options.",
    )
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    for name, summary in COMMANDS.items():
        commands.add_parser(name, help=summary)
    command = parser.parse_args(arguments[:1]).command
    # Collecting torch's garbage at exit takes most of a second. ONNX and Triton, which other
    # commands and callers load, would report theirs as leaked.
    if owns_process and command in ("train", "eval"):
        atexit.register(gc.freeze)
    with reporting_errors(f"ipk {command}"):
        importlib.import_module(f"ipk_lab.commands.{command}").run(arguments[1:])


@contextmanager
def reporting_errors(speaker: str) -> Iterator[None]:
    """End the process with one message, and no traceback, for errors that are not bugs."""
    from ipk_lab.errors import message_for

    logging.basicConfig(format="%(message)s")
    try:
        yield
    except Exception as error:
        print(f"{speaker}: {message_for(error)}", file=sys.stderr)
        sys.exit(1)
    except KeyboardInterrupt:
        sys.exit(128 + signal.SIGINT)
