"""Tables with a header: CSV and its kin."""

import csv
from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path

import numpy as np

from flowmend.converters import measures, notes, rows, text
from flowmend.converters.choosing import choices
from flowmend.converters.headers import Header
from flowmend.converters.labelled import Labelled, notice
from flowmend.converters.meshes import Table
from flowmend.converters.names import AXES, VELOCITIES, parse_label
from flowmend.errors import InputError
from flowmend.settings import Reading


def read(lines: list[str], header: Header, reading: Reading) -> Labelled:
    units = notes.units_in(header.notes(lines))
    return Labelled(read_columns(lines, header, reading), format="csv", units=units)


def read_profiles(lines: list[str], header: Header, reading: Reading) -> Labelled | None:
    """A table with one coordinate, in which a note above each block gives the other."""
    stations = [
        (number, found)
        for number, line in enumerate(lines)
        if ("=" in line or ":" in line) and (found := notes.stations_in(line, header.labels))
    ]
    stations = [s for s in stations if s[0] < header.first_row][-1:] + [
        s for s in stations if s[0] > header.first_row
    ]
    if not stations or stations[0][0] > header.first_row:
        return None
    blocks = []
    for (start, found), (end, _) in pairwise([*stations, (len(lines), {})]):
        own = header._replace(first_row=max(start + 1, header.first_row))
        block = read_columns(lines[:end], own, reading)
        blocks.append({k: np.full(_length(block), value) for k, value in found.items()} | block)
    if any(block.keys() != blocks[0].keys() for block in blocks):
        raise InputError("Its profiles differ in their columns or stations' units. Use one set.")
    columns = {label: np.concatenate([block[label] for block in blocks]) for label in blocks[0]}
    return Labelled(columns, format="csv", units=notes.units_in(header.notes(lines)))


def _length(table: Table) -> int:
    return len(next(iter(table.values())))


def read_columns(lines: list[str], header: Header, reading: Reading | None = None) -> Table:
    labels = list(header.labels)
    while not labels[-1]:
        labels.pop()
    chosen = choices(labels, reading or Reading())
    names = {parse_label(k).name: k for k in labels} | chosen
    spare = ["speed"] * (names.keys() >= {"u", "v"})  # then it may hold words, such as "low"
    known = [
        i
        for i, label in enumerate(labels)
        if label in chosen.values() or parse_label(label).name not in (None, *chosen, *spare)
    ]
    body = labels.index(label) if (label := names.get("body")) else None
    values = text.tidy_numbers(lines[header.first_row :], header.separator)
    if values is None:
        cells = list(text.split(lines, header.first_row, header.separator))
        needed = [i for i in known if i != body]
        cells = rows.data_rows(cells, header.names, needed)
        values = text.values(cells, needed)
        if body is not None and body < values.shape[1] and np.isnan(values[:, body]).any():
            values[:, body] = _numbered([row[body] for _, row in cells])
    if values.shape[1] < len(labels) or np.isfinite(values[:, len(labels) :]).any():
        commas = header.separator == "," and values.shape[1] > len(labels)
        raise InputError(
            f"Its header names {len(labels)} columns, but its rows have {values.shape[1]}. "
            + "If commas serve both as decimal marks and as separators, save it with semicolons. "
            * commas
            + "Give each column one name, in quotes if it has spaces."
        )
    if names.keys() & set(VELOCITIES) and rows.ends_in_sums(values[:, known]):
        notice("Left out the last row, which is the sum of the others.")
        values = values[:-1]
    numeric = [i for i in range(len(labels)) if i in known or np.isfinite(values[:, i]).any()]
    return dict(distinct_columns([(labels[i], values[:, i]) for i in numeric if labels[i]]))


def distinct_columns(columns: list[tuple[str, np.ndarray]]) -> Iterator[tuple[str, np.ndarray]]:
    """A label may stand twice: Fluent repeats the coordinates."""
    first: Table = {}
    for number, (label, column) in enumerate(columns, 1):
        if first.setdefault(label, column) is column:
            yield label, column
        elif not np.array_equal(column, first[label], equal_nan=True):
            if parse_label(label).name:
                raise InputError(f"It has two columns called {label!r}. Remove or rename one.")
            yield f"{label} in column {number}", column


def _numbered(names: list[str]) -> list[float]:
    """A column of names, such as "wing" and "flap", as numbers in order of appearance."""
    number: dict[str, float] = {"": np.nan}
    return [number.setdefault(measures.plain(name).casefold(), len(number) - 1) for name in names]


def write(path: Path, table: Table) -> None:
    # A spreadsheet would run a name that starts like a formula.
    names = [f"'{name}" if name[:1] in "=+-@" else name for name in table]
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file, lineterminator="\n").writerow(names)
        file.writelines(format_rows(table, ","))


def format_rows(table: Table, separator: str) -> list[str]:
    row = separator.join(f"%.{_digits(*column)}g" for column in table.items()) + "\n"
    values = np.column_stack(list(table.values()))
    blocks = np.array_split(values, len(values) // 50_000 + 1)
    return [row * len(block) % tuple(block.ravel().tolist()) for block in blocks]


def _digits(name: str, column: np.ndarray) -> int:
    """Positions and times keep the digits that a far origin needs, and serial numbers all."""
    largest = np.fmax.reduce(abs(np.asarray(column, float)), initial=0)
    if largest >= 1e15:
        return 17
    return 15 if largest >= 1e5 or name[:2].strip() in (*AXES, "t", "p") else 9
