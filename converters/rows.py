"""Which rows of a table are data, and which are comments, totals or the header again."""

import re
from collections.abc import Sequence

import numpy as np

from flowmend.converters import text
from flowmend.converters.labelled import notice
from flowmend.converters.names import parse_label
from flowmend.converters.text import Row
from flowmend.errors import InputError

TOTAL = re.compile(r"(?i)\W*(?:(?:grand |sub-?)?totals?|sums?|summe|gesamt|somme|suma|σ|∑)\W*")
STATISTIC = re.compile(
    r"(?i)\W*(?:means?|averages?|avg|median|min(?:imum)?|max(?:imum)?|std|st\.? ?dev|sd|count"
    r"|standard deviation|variance|range|mittelwert|moyenne|media)\W*"
)
INSTANT = re.compile(r"(?i)\W*(?:t|time)\s*[=:]\s*[-+.]?\d")
FEWEST_SUMMED = 5  # rows


def data_rows(rows: Sequence[Row], header: list[str], known: Sequence[int]) -> list[Row]:
    instants = [number for number, row in rows if INSTANT.match(" ".join(row))]
    if instants and "t" not in (parse_label(name).name for name in header):
        raise InputError(
            f"Line {instants[0]} gives a time to the rows below it. Put the times into a column t."
        )
    rows = [row for row in _uncommented(rows, len(header), known) if row[1] != header]
    end = len(rows)
    while end > 1 and (_says(STATISTIC, rows[end - 1]) or _is_no_data(rows[end - 1], known)):
        end -= 1
    if 2 * end <= len(rows) and _says(STATISTIC, rows[0]):  # a column says "mean" throughout
        end = len(rows)
    kept = [row for row in rows[:end] if not _says(TOTAL, row)] or list(rows)
    if left := sorted({number for number, _ in rows} - {number for number, _ in kept}):
        notice(f"Left out as totals or notes: line {', '.join(map(str, left[:10]))}.")
    return kept


def _says(pattern: re.Pattern[str], row: Row) -> bool:
    return any(pattern.fullmatch(cell) for cell in row[1] if cell[-1:] not in "0123456789")


def _is_no_data(row: Row, known: Sequence[int]) -> bool:
    """A total, or a line of prose under the table."""
    prose = sum(map(bool, row[1])) < len(known) or not any(map(text.NUMBER.fullmatch, row[1]))
    begins = next(filter(None, row[1]))
    words = not text.NUMBER.match(begins) and begins.lower() not in text.MISSING
    return _says(TOTAL, row) or (prose and words and not text.is_numeric(row[1], known))


def _uncommented(rows: Sequence[Row], width: int, known: Sequence[int]) -> list[Row]:
    """A whole row that begins with # is data if that is how its label begins, as in #4."""

    def shape(label: str) -> str:
        return re.sub(r"\d+", "0", label.lstrip("#% "))

    shapes = {shape(row[0]) for _, row in rows if not text.is_comment(row[0])}
    kept = []
    for number, row in rows:
        if text.is_comment(row[0]):
            if 0 in known or len(row) < width or not text.is_numeric(row, known):
                continue
            if shape(row[0]) in shapes:
                raise InputError(
                    f"Line {number} could be a row labelled {row[0]!r}, or one that was put out "
                    f"of use. Take away its {row[0][0]}, or the whole line."
                )
        kept.append((number, row))
    return kept


def ends_in_sums(values: np.ndarray) -> bool:
    """Whether the last row, which has no label to say so, sums the columns above it."""
    if len(values) <= FEWEST_SUMMED or values.shape[1] < 4:
        return False
    above, last = values[:-1], values[-1]
    if not abs(np.nansum(above[:, 0]) - last[0]) <= 1e-3 * np.nansum(abs(above[:, 0])):
        return False
    close = abs(np.nansum(above, 0) - last) <= 1e-3 * np.nansum(abs(above), 0)
    return bool(close.all() and (abs(last) > np.fmax.reduce(abs(above))).any())
