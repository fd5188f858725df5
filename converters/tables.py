"""Tables with a header: CSV and its kin."""

import csv
import re
from pathlib import Path
from typing import NamedTuple

import numpy as np

from flowmend.converters import text
from flowmend.converters.meshes import Table
from flowmend.converters.names import AXES, UNIT, parse_label
from flowmend.errors import InputError

LONGEST_PREAMBLE = 500  # lines


class Header(NamedTuple):
    labels: list[str]
    separator: str | None
    first_row: int


def find_header(lines: list[str]) -> Header | None:
    """The first line that names two coordinates. Titles above it are passed over."""
    for number, line in enumerate(lines[:LONGEST_PREAMBLE]):
        for separator in text.SEPARATORS:
            labels = text.cells(line[:20_000].lstrip("#% "), separator)
            if len({parse_label(label).name for label in labels} & set(AXES)) >= 2:
                header = _with_rows(lines, number + 1, labels, separator)
                if header:
                    return header
    return None


def _with_rows(
    lines: list[str], start: int, labels: list[str], separator: str | None
) -> Header | None:
    """Go on to the first row of numbers, and take the units from a row of units on the way."""
    for number, line in enumerate(lines[start : start + LONGEST_PREAMBLE], start):
        commented = text.is_comment(line)
        row = text.cells(line.lstrip("#% ") if commented else line, separator)
        if len(row) >= 2 and text.is_numeric(row) and not commented:
            return Header(labels, separator, number)
        if (
            not commented
            and text.is_numeric(own := text.cells(line, text.separator_of(line)))
            and len(own) == len(labels)
        ):
            return Header(labels, text.separator_of(line), number)
        units = [cell.strip("[]()") for cell in row]
        if len(units) == len(labels) and any(re.fullmatch(UNIT, u, re.IGNORECASE) for u in units):
            labels = [
                f"{label} [{u}]" if u else label for label, u in zip(labels, units, strict=True)
            ]
        elif re.search(r"[^\W_]", line) and not commented and not re.search(r"[\[(]", line):
            return None  # prose that happens to mention x and y
    return Header(labels, separator, len(lines))


def read_columns(lines: list[str], header: Header) -> Table:
    labels = list(header.labels)
    while not labels[-1]:
        labels.pop()
    known = [i for i, label in enumerate(labels) if parse_label(label).name]
    body = next((i for i in known if parse_label(labels[i]).name == "body"), None)
    rows = text.numbers(lines, header.first_row, header.separator, [i for i in known if i != body])
    if rows.shape[1] < len(labels) or np.isfinite(rows[:, len(labels) :]).any():
        raise InputError(
            f"Its header names {len(labels)} columns, but its rows have {rows.shape[1]}. If commas "
            "serve both as decimal marks and as separators, save it with semicolons."
        )
    if body is not None and np.isnan(rows[:, body]).any():
        rows[:, body] = _numbered(lines[header.first_row :], header.separator, body)
    twice = [labels[i] for i in known if labels.count(labels[i]) > 1]
    if twice:
        raise InputError(f"It has two columns called {twice[0]!r}. Remove or rename one.")
    return {
        label: rows[:, i]
        for i, label in enumerate(labels)
        if label and (i in known or np.isfinite(rows[:, i]).any())
    }


def _numbered(lines: list[str], separator: str | None, column: int) -> list[int]:
    """A column of names, such as "wing" and "flap", as numbers in order of appearance."""
    rows = (text.cells(line, separator) for line in lines if not text.is_comment(line))
    number: dict[str, int] = {}
    return [number.setdefault(row[column].lower(), len(number)) for row in rows if any(row)]


def write(path: Path, table: Table) -> None:
    # A spreadsheet would run a name that starts like a formula.
    names = [f"'{name}" if name[:1] in "=+-@" else name for name in table]
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file, lineterminator="\n").writerow(names)
        file.writelines(format_rows(table, ","))


def format_rows(table: Table, separator: str) -> list[str]:
    """Positions and times keep the digits that a far origin needs."""
    row = (
        separator.join(
            "%.15g" if name[:2].strip() in (*AXES, "t", "p") else "%.9g" for name in table
        )
        + "\n"
    )
    values = np.column_stack(list(table.values()))
    blocks = np.array_split(values, len(values) // 50_000 + 1)
    return [row * len(block) % tuple(block.ravel().tolist()) for block in blocks]
