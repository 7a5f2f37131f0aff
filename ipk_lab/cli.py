"""The `ipk` command. It imports a subcommand only to run it, so that `--help` is instant."""

import argparse
import importlib
import logging
import signal
import sys

COMMANDS = {
    "train": "train a preset or a YAML file; the same command again resumes",
    "eval": "score a run, a checkpoint, pretrained, rule or oracle",
    "scenes": "generate houses, or episodes for a scene of your own",
    "demo": "train a prior, then IPK and MBPO, and show the result",
}


def main(arguments: list[str] | None = None) -> int:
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

    from habitat_ext.errors import DataError
    from ipk.errors import DivergedError, UsageError

    logging.basicConfig(format="%(message)s")
    try:
        importlib.import_module(f"ipk_lab.commands.{command}").run(arguments[1:])
    except (DataError, DivergedError, UsageError, OSError) as error:
        print(f"ipk {command}: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 128 + signal.SIGINT
    return 0
