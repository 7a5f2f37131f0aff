"""Progress bars on a terminal, and plain lines in a log file."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeRemainingColumn

console = Console(markup=False, highlight=False, soft_wrap=True, emoji=False)


def with_interval(mean: float, low: float, high: float) -> str:
    return f"{mean:.3f} ({low:.3f} to {high:.3f})"


def score_table(rows: list[dict[str, str]]) -> None:
    """Never wrapped or cut, whatever the terminal's width."""
    names = list({name: None for row in rows for name in row})
    lines = [names, *([row.get(name, "") for name in names] for row in rows)]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    for line in lines:
        console.print("  ".join(map(str.ljust, line, widths, strict=True)).rstrip())
    console.print("Brackets hold 95 % intervals.")


@contextmanager
def progress_bar(title: str, total: int, done: int = 0, shown: bool = True) -> Iterator[Any]:
    """Yields a function that takes `advance` or `completed`."""
    columns = (
        TextColumn(title, markup=False),
        BarColumn(),
        MofNCompleteColumn(),
        TimeRemainingColumn(),
    )
    with Progress(
        *columns, console=console, transient=True, disable=not (shown and console.is_terminal)
    ) as bar:
        task = bar.add_task("", total=total, completed=done)
        yield lambda **change: bar.update(task, **change)
