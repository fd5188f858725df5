"""Rows of numbers, as people and spreadsheets save them."""

import csv
import re
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from flowmend.errors import InputError

SEPARATORS = ("\t", ";", ",", "|", None)  # None is any white space
MISSING = {"", "na", "n/a", "#n/a", "null", "none", "-", "--", "#nv"}
NUMBER = re.compile(r"(?i)[-+−]?(?:(?:\d+[.,]?\d*|[.,]\d+)(?:[ed][-+]?\d+)?|nan|inf(?:inity)?)")


def read_lines(path: Path) -> list[str]:
    text = path.read_text("utf-8-sig", errors="replace")
    if "\0" in text:
        raise InputError(
            "It is binary or UTF-16, and in no format that Flowmend knows. "
            "Export it as CSV or Tecplot text, in UTF-8."
        )
    return text.split("\n")


def is_comment(line: str) -> bool:
    """A spreadsheet's #DIV/0! or #N/A is a value."""
    return bool(re.match(r"\s*(?:%|#(?!N/A|NV|[A-Z/0]+[!?]))", line))


def cells(line: str, separator: str | None) -> list[str]:
    if separator is None:
        # A unit in brackets belongs to the name before it.
        return [
            cell.strip('"') for cell in re.findall(r'"[^"]*"|\S+(?:\s+[\[(][^\])]*[\])])?', line)
        ]
    return [
        cell.strip()
        for cell in next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])
    ]


def is_numeric(row: Sequence[str]) -> bool:
    filled = [cell for cell in row if cell.lower() not in MISSING]
    return 2 * sum(bool(NUMBER.fullmatch(cell)) for cell in filled) > len(filled)


def separator_of(line: str) -> str | None:
    """For a row of numbers. Commas separate only if nothing else does."""
    if ";" in line:
        return ";"
    words = line.split()
    return (
        None
        if len(words) > 1 and all(map(NUMBER.fullmatch, words)) and not words[0].endswith(",")
        else ","
        if "," in line
        else None
    )


def numbers(
    lines: list[str], first: int, separator: str | None, columns: Sequence[int] | None = None
) -> np.ndarray:
    """The rows from line `first` on. Text is an error in `columns` (default: all), else NaN."""
    body = lines[first:]
    start = next((line for line in body if line.strip() and not is_comment(line)), None)
    if start is None:
        raise InputError("It has no rows of data. Export it again.")
    if separator != "," and any("," in line for line in body):
        _refuse_mixed_marks(body, first)
        body = [line.replace(",", ".") for line in body]
    try:
        return np.loadtxt(body, delimiter=separator, comments=None, ndmin=2)
    except ValueError:
        return _untidy_numbers(body, first, separator, columns)


def _refuse_mixed_marks(body: list[str], first: int) -> None:
    """Beside decimal points, a comma groups thousands or is a mistake."""
    text = "\n".join(line for line in body if not is_comment(line))
    comma = re.search(r"(?<![\w.])[\d.]*\d,\d[\d.]*(?![^\WeE])", text)
    if comma and "." in text and re.search(r"(?<![\w.])\d+\.\d+(?:[eE][-+]?\d+)?(?![\w.])", text):
        raise InputError(
            f"Its numbers have both points and commas, such as {comma[0]!r} after line {first}. "
            "Save it with one decimal mark and no separator of thousands."
        )


def _untidy_numbers(
    body: list[str], first: int, separator: str | None, columns: Sequence[int] | None
) -> np.ndarray:
    rows: list[list[float]] = []
    for number, line in enumerate(body, first + 1):
        row = cells(line, separator)
        if not any(row) or is_comment(line):
            continue
        width = len(rows[0]) if rows else len(row)
        if len(row) < width or any(row[width:]):
            raise InputError(
                f"Line {number} has {len(row)} values where earlier lines have {width}. "
                "The file may be cut short: export it again."
            )
        needed = range(width) if columns is None else columns
        rows.append([_number(cell, number, i in needed) for i, cell in enumerate(row[:width])])
    if not rows:
        raise InputError("It has no rows of data. Export it again.")
    return np.array(rows)


def _number(cell: str, line: int, needed: bool) -> float:
    if NUMBER.fullmatch(cell):
        return float(cell.translate(str.maketrans(",−dD", ".-ee")))
    if cell.lower() in ("true", "false"):
        return float(cell.lower() == "true")
    if needed and cell.lower() not in MISSING:
        raise InputError(
            f"Line {line} has {cell[:40]!r} where a number belongs. "
            "Correct it, or leave the cell empty if nothing was measured."
        )
    return np.nan
