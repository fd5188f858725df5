"""Rows of numbers, as people and spreadsheets save them."""

import csv
import re
from collections.abc import Iterator, Sequence

import numpy as np
import webencodings

from flowmend.errors import InputError

SEPARATORS = ("\t", ";", ",", "|", None)  # None is any white space
MISSING = {"", "na", "n/a", "#n/a", "null", "none", "-", "--", "#nv"}
# Fortran leaves the E out of an exponent of three digits.
FORTRAN = re.compile(r"(?<=\d)(?=[-+]\d{3}(?!\S))")
NUMBER = re.compile(
    r"(?i)[-+−]?(?:(?:\d+[.,]?\d*|[.,]\d+)(?:[ed][-+−]?\d+)?|\d\.\d+[-+]\d{3}|nan|inf(?:inity)?)"
)
Row = tuple[int, list[str]]  # the line's number, and its cells


def decoded(data: bytes) -> str:
    """UTF-8, or what a byte order mark says."""
    return str(webencodings.decode(data, "utf-8")[0])


def is_comment(line: str) -> bool:
    """A spreadsheet's #DIV/0! or #N/A is a value."""
    return bool(re.match(r'\s*"?(?:%|#(?!N/A|NV|[A-Z/0]+[!?]))', line))


def cells(line: str, separator: str | None) -> list[str]:
    if separator is None:
        # A unit in brackets belongs to the name before it.
        pattern = r'"[^"]*"|[^\s\[(]\S*(?:\s+[\[(][^\])]*[\])]\S*)?|\S+'
        return [cell.strip('"') for cell in re.findall(pattern, line)]
    return [
        cell.strip()
        for cell in next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])
    ]


def is_numeric(row: Sequence[str], columns: Sequence[int] | None = None) -> bool:
    """Whether most cells, or most of those in these columns, hold numbers."""
    chosen = row if columns is None else [row[i] for i in columns if i < len(row)]
    filled = [cell for cell in chosen if cell.lower() not in MISSING]
    return 2 * sum(bool(NUMBER.fullmatch(cell)) for cell in filled) > len(filled)


def separator_of(line: str) -> str | None:
    """For a row of numbers. Commas separate only if nothing else does."""
    if ";" in line:
        return ";"
    if "\t" in line and " " not in line and line == line.strip("\t"):
        return "\t"
    words = line.replace('"', "").split()
    spaced = len(words) > 1 and all(map(NUMBER.fullmatch, words)) and not words[0].endswith(",")
    return "," if "," in line and not spaced else None


def first_numbers(lines: list[str], start: int = 0) -> int:
    """The index of the first line of numbers."""
    for number in range(start, len(lines)):
        line = lines[number][:20_000]
        if not is_comment(line) and is_numeric(cells(line, separator_of(line))):
            return number
    raise InputError("It has no rows of data. Export it again.")


def numbers(lines: list[str], first: int, separator: str | None) -> np.ndarray:
    """The rows from line `first` on, which hold nothing but numbers."""
    tidy = tidy_numbers(lines[first:], separator)
    if tidy is not None:
        return tidy
    return values([row for row in split(lines, first, separator) if not is_comment(row[1][0])])


def tidy_numbers(body: list[str], separator: str | None) -> np.ndarray | None:
    """The quick way, for rows of plain numbers with one decimal mark."""
    if not any(line.strip() for line in body):
        raise InputError("It has no rows of data. Export it again.")
    try:
        return np.loadtxt(body, delimiter=separator, comments=None, ndmin=2)
    except ValueError:
        if separator == "," or "," not in (text := "\n".join(body)) or "." in text:
            return None
        return tidy_numbers(text.replace(",", ".").split("\n"), separator)


def split(lines: list[str], first: int, separator: str | None) -> Iterator[Row]:
    """The rows that are not empty."""
    for number, line in enumerate(lines[first:], first + 1):
        if any(row := cells(line, separator)):
            yield number, row


def values(rows: Sequence[Row], needed: Sequence[int] | None = None) -> np.ndarray:
    """Text is an error in the `needed` columns (default: all), and NaN in the others."""
    if not rows:
        raise InputError("It has no rows of data. Export it again.")
    width = len(rows[0][1])
    if needed is None:
        while not rows[0][1][width - 1]:
            width -= 1
    wanted, marks = set(range(width) if needed is None else needed), dict[str, str]()
    table = np.empty((len(rows), width))
    for i, (number, row) in enumerate(rows):
        if len(row) < width or any(row[width:]):
            raise InputError(
                f"Line {number} has {len(row)} values where earlier lines have {width}. Correct "
                "that line or, if the file is cut short, export it again."
            )
        table[i] = [_number(cell, number, j in wanted, marks) for j, cell in enumerate(row[:width])]
    if len(marks) > 1:  # beside decimal points, a comma groups thousands or is a mistake
        raise InputError(
            f"Its numbers have both points and commas: {' and '.join(marks.values())}. "
            "Save it with one decimal mark and no separator of thousands."
        )
    return table


def as_float(cell: str) -> float:
    return float(FORTRAN.sub("e", cell.translate(str.maketrans(",−dD", ".-ee"))))


def _number(cell: str, line: int, needed: bool, marks: dict[str, str]) -> float:
    if NUMBER.fullmatch(cell):
        for mark in ".," if needed else "":
            if mark in cell and mark not in marks:
                marks[mark] = f"{cell!r} in line {line}"
        return as_float(cell)
    if cell.lower() in ("true", "false"):
        return float(cell.lower() == "true")
    if needed and cell.lower() not in MISSING:
        raise InputError(
            f"Line {line} has {cell[:40]!r} where a number belongs. "
            "Correct it, or leave the cell empty if nothing was measured."
        )
    return float("nan")
