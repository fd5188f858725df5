"""Tables with a header: CSV and its kin."""

import csv
import re
from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

import numpy as np

from flowmend.converters import measures, notes, rows, text
from flowmend.converters.choosing import choices
from flowmend.converters.labelled import Labelled, notice
from flowmend.converters.meshes import Table
from flowmend.converters.names import AXES, COMPONENTS, parse_label, with_unit
from flowmend.errors import InputError
from flowmend.settings import Reading

LONGEST_PREAMBLE = 500  # lines


class Header(NamedTuple):
    names: list[str]  # as the header's line has them
    labels: list[str]  # with the units from a row below
    separator: str | None
    line: int
    first_row: int

    def notes(self, lines: list[str]) -> list[str]:
        return lines[: self.line] + lines[self.line + 1 : self.first_row]


def find_header(lines: list[str], fewest_axes: int = 2) -> Header | None:
    """The first line that names the coordinates. Titles above it are passed over."""
    for number, line in enumerate(lines[:LONGEST_PREAMBLE]):
        if fewest_axes and not re.search("[xyzXYZ]|(?i:points)", line):
            continue
        for separator in text.SEPARATORS:
            names = _names(line[:20_000], separator)
            axes = {parse_label(name).name for name in names} & set(AXES)
            if len(axes) >= fewest_axes and len(names) > 1 and not text.is_numeric(names):
                header = _with_rows(lines, Header(names, names, separator, number, len(lines)))
                if header and (fewest_axes > 1 or _is_aligned(lines, header)):
                    return header
    return None


def _names(line: str, separator: str | None) -> list[str]:
    """A # before the names makes them a comment, unless it names a column of numbers itself."""
    names = text.cells(line, separator)
    if separator and names and names[0] == "#":
        return names
    names = text.cells(line.lstrip("#% "), separator)
    return [names[0].lstrip("#% "), *names[1:]] if names else []


def _is_aligned(lines: list[str], header: Header) -> bool:
    first = lines[header.first_row : header.first_row + 1]
    named = all(name and not text.NUMBER.fullmatch(name) for name in header.names)
    return (
        named and bool(first) and len(text.cells(first[0], header.separator)) == len(header.names)
    )


def _with_rows(lines: list[str], header: Header) -> Header | None:
    """Go on to the first row of numbers, and take the units from a row of units on the way."""
    known = [
        i for i, name in enumerate(header.names) if parse_label(name).name not in (None, "body")
    ]
    start, width = header.line + 1, len(header.names)
    for number, line in enumerate(lines[start : start + LONGEST_PREAMBLE], start):
        commented = text.is_comment(line)
        row = text.cells(line, header.separator)
        labelled = (
            (0 not in known or not commented) and len(row) >= width and text.is_numeric(row, known)
        )
        if len(row) >= 2 and (labelled or (text.is_numeric(row) and not commented)):
            return header._replace(first_row=number)
        own = text.cells(line, text.separator_of(line))
        if not commented and text.is_numeric(own) and len(own) == width:
            return header._replace(separator=text.separator_of(line), first_row=number)
        if _could_be_header(row, line, header):
            return None
        if units := _units_row(line, header, known):
            pairs = zip(header.names, units, strict=True)
            header = header._replace(labels=[with_unit(*pair) for pair in pairs])
        elif (
            not commented
            and len(row) == width
            and any(text.NUMBER.fullmatch(measures.plain(cell)) for cell in row)
        ):
            return header._replace(first_row=number)
        elif re.fullmatch(r"[^\[(]*[^\W_][^\[(]*", line[:500]) and not (
            commented or notes.units_in([line])
        ):
            return None  # prose that happens to mention x and y
    return header


def _could_be_header(row: list[str], line: str, header: Header) -> bool:
    """Of two lines that name the coordinates, the later one is the header."""
    if notes.units_in([line]) and len(row) != len(header.names):
        return False
    return any(
        len({parse_label(name).name for name in _names(line[:20_000], separator)} & set(AXES)) > 1
        for separator in text.SEPARATORS
    )


def _units_row(line: str, header: Header, known: list[int]) -> list[str] | None:
    width = len(header.names)
    row = _names(line, header.separator)
    if header.separator is None:
        row = re.findall(r"\[[^\]]*\]|\((?:[^()]|\([^()]*\))*\)\S*|\S+", line.lstrip("#% "))
    if any(row[width:]) or (len(row) < width and (not header.separator or len(row) < 2)):
        return None
    row = (row + [""] * width)[:width]
    units = [re.sub(r"^\[(.*)\]$|^\((.*)\)$", r"\1\2", measures.plain(cell)) for cell in row]
    stated = [
        units[i] != measures.plain(row[i]) or measures.looks_like(units[i]) for i in known if row[i]
    ]
    return units if 2 * sum(stated) >= len(stated) > 0 else None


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
    known = [
        i
        for i, label in enumerate(labels)
        if label in chosen.values() or parse_label(label).name not in (None, *chosen)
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
    if names.keys() & set(COMPONENTS) and rows.ends_in_sums(values[:, known]):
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
