"""Find a table's header among titles, comments and rows of units."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from flowmend.converters import measures, notes, text
from flowmend.converters.names import AXES, parse_label, with_unit

LONGEST_PREAMBLE = 500  # lines
LONGEST_HEADER = 20_000  # characters


class Header(NamedTuple):
    names: list[str]  # as the header's line has them
    labels: list[str]  # with the units from a row below
    separator: str | None
    line: int
    first_row: int

    def notes(self, lines: list[str]) -> list[str]:
        return lines[: self.line] + lines[self.line + 1 : self.first_row]


def find_header(lines: list[str], fewest_axes: int = 2) -> Header | None:
    """The first line that names the coordinates, and if possible every column below it."""
    first = None
    for number, line in enumerate(lines[:LONGEST_PREAMBLE]):
        if first and number >= first.first_row:
            break
        for names, separator in _readings(line, fewest_axes):
            header = _with_rows(lines, Header(names, names, separator, number, len(lines)))
            if header and _is_aligned(lines, header, named=fewest_axes < 2):
                return header
            first = first or (header if fewest_axes > 1 else None)
    return first


def _readings(line: str, fewest_axes: int) -> Iterator[tuple[list[str], str | None]]:
    """The ways to split a line into names of which enough are coordinates."""
    for separator in (
        text.SEPARATORS if not fewest_axes or re.search("(?i)[xyz]|points", line) else ()
    ):
        names = _names(line[:LONGEST_HEADER], separator)
        axes = {parse_label(name).name for name in names} & set(AXES)
        if len(axes) >= fewest_axes and len(names) > 1 and not text.is_numeric(names):
            yield names, separator


def _names(line: str, separator: str | None) -> list[str]:
    """A # before the names makes them a comment, unless it names a column of numbers itself."""
    names = text.cells(line, separator)
    if separator and names and names[0] == "#":
        return names
    names = text.cells(line.lstrip("#% "), separator)
    return (
        [names[0].lstrip("#% "), *(name.removeprefix("# ") for name in names[1:])] if names else []
    )


def _is_aligned(lines: list[str], header: Header, named: bool) -> bool:
    if named and not all(name and not text.NUMBER.fullmatch(name) for name in header.names):
        return False
    rows = lines[header.first_row : header.first_row + 1]
    return any(len(text.cells(row, header.separator)) == len(header.names) for row in rows)


def _with_rows(lines: list[str], header: Header) -> Header | None:
    """Go on to the first row of numbers, and take the units from a row of units on the way."""
    quantities = [parse_label(name).name for name in header.names]
    known = [i for i, name in enumerate(quantities) if name not in (None, "body", "speed")]
    start, width = header.line + 1, len(header.names)
    for number, line in enumerate(lines[start : start + LONGEST_PREAMBLE], start):
        commented = text.is_comment(line)
        row, own = (text.cells(line, s) for s in (header.separator, text.separator_of(line)))
        whole = len(row) >= width and text.is_numeric(row, known)
        if (whole and 0 not in known) if commented else whole or (row[1:] and text.is_numeric(row)):
            return header._replace(first_row=number)
        if not commented and text.is_numeric(own) and len(own) == width:
            return header._replace(separator=text.separator_of(line), first_row=number)
        if units := _units_row(line, header, known):
            pairs = zip(header.names, units, strict=True)
            header = header._replace(labels=[with_unit(*pair) for pair in pairs])
        elif commented or not re.search(r"[^\W_]", line):
            continue
        elif len(row) == width and any(text.NUMBER.fullmatch(measures.plain(c)) for c in row):
            return header._replace(first_row=number)  # a damaged row, to be named later
        elif any(_readings(line, 2)) or not (re.search(r"[\[(]", line) or notes.units_in([line])):
            return None  # a title that happens to mention x and y
    return header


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
