"""What the subcommands' arguments have in common."""

from argparse import ArgumentParser
from pathlib import Path

from ipk.errors import UsageError


def split_arguments(arguments: list[str], usage: str) -> tuple[str | None, Path, list[str]]:
    """The leading name, the output folder and the other flags. With --help, both may be absent."""
    has_name = bool(arguments) and not arguments[0].startswith("-")
    parser = ArgumentParser(prog="ipk", usage=usage, add_help=False, allow_abbrev=False)
    parser.add_argument("--out")
    found, flags = parser.parse_known_args(arguments[has_name:])
    if not (has_name and found.out) and not {"-h", "--help"} & set(flags):
        raise UsageError(f"Usage: {usage}")
    if Path(found.out or "").is_file():
        raise UsageError(f"--out must name a folder, and {found.out} is a file.")
    return arguments[0] if has_name else None, Path(found.out or ""), flags


def flag_value(name: str, flags: list[str]) -> str | None:
    """For an option that is needed before the others can be read."""
    parser = ArgumentParser(prog="ipk", add_help=False, allow_abbrev=False)
    parser.add_argument(f"--{name}", nargs="?")
    return getattr(parser.parse_known_args(flags)[0], name)
