"""Fill typed dataclasses from stored values, YAML and command-line flags."""

import difflib
import json
import re
from argparse import ArgumentError
from collections.abc import Iterator, Sequence
from dataclasses import asdict, fields
from functools import cache
from typing import Any, cast

from jsonargparse import ArgumentParser, Namespace

from habitat_ext.errors import DataError
from ipk.errors import UsageError
from ipk_lab.protocols import with_protocol

_NUMBER = re.compile(r"\d[\d_]*(\.\d*)?([eE][-+]?\d{1,2})?")


def as_plain(settings: Any) -> dict[str, Any]:
    """A dataclass as JSON and YAML hold it."""
    return json.loads(json.dumps(asdict(settings)))


def flatten(values: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for name, value in values.items():
        if isinstance(value, dict):
            yield from flatten(value, f"{prefix}{name}.")
        else:
            yield f"{prefix}{name}", value


def suggestion(typed: str, known: list[str]) -> str:
    close = [name for name in known if name.endswith(f".{typed}")] or difflib.get_close_matches(
        typed, known, 1
    )
    return f" Did you mean {' or '.join(close)}?" if close else ""


def parse[Settings](
    kind: type[Settings], values: dict[str, Any], flags: list[str] | None = None, usage: str = ""
) -> Settings:
    """Flags override `values`, which override the dataclass's defaults."""
    parser, untouched = _parser_with_defaults(cast(Any, kind))
    defaults = dict(flatten(untouched.as_dict()))
    known = sorted(defaults)
    given = dict(flatten(values))
    flagged = {} if _wants_help(flags or []) else _read_flags(flags or [], defaults)
    for name in [*given, *flagged]:
        if name not in known:
            raise UsageError(f"There is no option {name}.{suggestion(name, known)}")
    try:
        parsed = untouched.clone()
        for name, value in (with_protocol(given) | with_protocol(flagged)).items():
            if name in defaults:  # a protocol also stands for options that some commands lack
                parsed[name] = _as_typed(value, 0 if name == "count" else defaults[name])
        if _wants_help(flags or []):
            helper = _parser(kind, usage)
            helper.set_defaults({name: parsed[name] for name in given})
            helper.print_help()
            raise SystemExit(0)
        built = parser.instantiate(parser.parse_object(parsed, defaults=False))
    except (ArgumentError, TypeError, ValueError) as error:
        raise _first_cause(error) from None
    return kind(**{field.name: _plain(built[field.name]) for field in fields(kind)})  # type: ignore[arg-type]


def _parser(kind: type, usage: str = "") -> ArgumentParser:
    parser = ArgumentParser(prog="ipk", usage=usage, exit_on_error=False, allow_abbrev=False)
    parser.add_class_arguments(kind)
    return parser


@cache  # a study parses a config for each job
def _parser_with_defaults(kind: type) -> tuple[ArgumentParser, Namespace]:
    parser = _parser(kind)
    return parser, parser.get_defaults()


def _wants_help(flags: list[str]) -> bool:
    return bool({"-h", "--help"} & set(flags))


def _plain(value: Any) -> Any:
    return value.as_dict() if isinstance(value, Namespace) else value


def _read_flags(flags: list[str], defaults: dict[str, Any]) -> dict[str, Any]:
    """`--a-b 1`, `--a_b=1` and `--names x y`; a flag with several values gives a list."""
    words: dict[str, list[str]] = {}
    name = None
    for word in flags:
        if word.startswith("--"):
            name, *value = word[2:].split("=", 1)
            words[name := name.replace("-", "_")] = value
        elif name is None:
            raise UsageError(f"Expected an option, and got {word!r}.")
        else:
            words[name].append(word)
    for name, values in words.items():
        if not values and name in defaults:
            raise UsageError(f"The option --{name} needs a value.")
    return {
        name: values[0]
        if len(values) == 1 and not _takes_list(name, values[0], defaults)
        else values
        for name, values in words.items()
    }


def _takes_list(name: str, word: str, defaults: dict[str, Any]) -> bool:
    return not word.startswith("[") and (
        name.endswith("only_scenes") or isinstance(defaults.get(name), tuple)
    )


def _as_typed(value: Any, default: Any) -> Any:
    """Whole numbers as people write them: 1e6, 2.5e5, 1_000_000."""
    if type(default) is int and isinstance(value, str | float) and _NUMBER.fullmatch(str(value)):
        number = float(str(value).replace("_", ""))
        return int(number) if number.is_integer() and number < 2**53 else value
    return value


def _first_cause(error: BaseException) -> Exception:
    """Our own error, if the parser has wrapped one, and else the parser's in one line."""
    cause: BaseException | None = error
    while cause:
        if isinstance(cause, DataError | UsageError):
            return cause
        cause = cause.__cause__ or cause.__context__
    return UsageError(" ".join(str(error).replace("Parser key", "Option").split()))


def differences(first: Any, second: Any, ignored: Sequence[str]) -> list[tuple[str, Any, Any]]:
    """Each setting in which two configs differ, with both its values."""
    ours, theirs = (dict(flatten(as_plain(config))) for config in (first, second))
    return [
        (name, value, theirs[name])
        for name, value in ours.items()
        if value != theirs[name] and name.split(".")[0] not in ignored
    ]
