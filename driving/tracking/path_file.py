"""Read waypoints from a CSV file as spreadsheets save it."""

import csv
import math
from pathlib import Path

import numpy as np

from ipk.agent import Array
from ipk.errors import UsageError

MOST_BYTES = 2**24


def read_waypoints(path: Path) -> Array:
    """Two columns, x and y; among more, a header has to name them."""
    if not path.is_file():
        raise UsageError(f"A path is straight, curved or a CSV file, and there is no file {path}.")
    if path.stat().st_size > MOST_BYTES:
        raise UsageError(f"{path} is larger than 16 MiB, so it is not a path.")
    text = path.read_text(encoding="utf-8-sig", errors="replace")
    delimiter = next((mark for mark in ";\t" if mark in text), ",")
    try:
        table = [
            [cell.strip() for cell in row]
            for row in csv.reader(text.splitlines(), delimiter=delimiter)
        ]
    except csv.Error as error:
        raise UsageError(f"{path} is not a CSV file: {error}.") from None
    rows = [(line, _without_tail(row)) for line, row in enumerate(table, 1) if any(row)]
    if not rows:
        raise UsageError(f"{path} is empty.")
    columns, width = [0, 1], 2
    if all(_number(cell) is None for cell in rows[0][1]):
        names = [cell[:1].lower() * (not cell[1:2].isalpha()) for cell in rows.pop(0)[1]]
        if names.count("x") == names.count("y") == 1:
            columns, width = [names.index("x"), names.index("y")], len(names)
    points = []
    for line, row in rows:
        if len(row) <= max(columns):
            raise UsageError(f"Line {line} of {path} lacks x or y: {row}.")
        if len(row) > width:
            raise UsageError(
                f"Line {line} of {path} has {len(row)} columns, not {width}. Decimal commas need "
                "semicolons between the columns, and further columns need a header with x and y."
            )
        points.append([_number(row[column]) for column in columns])
        if None in points[-1]:
            raise UsageError(f"Line {line} of {path} does not hold two numbers: {row}.")
    return np.array(points, float).reshape(-1, 2)


def _without_tail(row: list[str]) -> list[str]:
    return row[: max(index for index, cell in enumerate(row) if cell) + 1]


def _number(cell: str) -> float | None:
    try:
        number = float(cell.replace(",", "."))
    except ValueError:
        return None
    return number if math.isfinite(number) else None
