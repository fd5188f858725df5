"""Workbooks (.xlsx, .xls, .ods), as the text that a spreadsheet would save."""

import csv
import io
import zipfile
from collections.abc import Sequence
from pathlib import Path

from python_calamine import CalamineError, CalamineWorkbook

from flowmend.converters import limits
from flowmend.converters.headers import find_header
from flowmend.converters.names import VELOCITIES, parse_label
from flowmend.errors import InputError


def read_lines(path: Path) -> list[str]:
    """Of the one sheet with velocities, or else the one with positions."""
    if zipfile.is_zipfile(path):
        with zipfile.ZipFile(path) as archive:
            limits.check_bytes(sum(member.file_size for member in archive.infolist()), text=True)
    try:
        with path.open("rb") as file:
            book = CalamineWorkbook.from_filelike(file)
        sheets = {
            name: _lines(book.get_sheet_by_name(name, load_merged_cells=False).to_python())
            for name in book.sheet_names
        }
    except CalamineError as error:
        raise InputError(
            f"It is an archive or an Office file, but no workbook that can be opened ({error}). "
            "Unpack it, or save it as .xlsx or CSV."
        ) from error
    headers = {name: header for name in sheets if (header := find_header(sheets[name]))}
    flows = [
        k for k, h in headers.items() if any(parse_label(n).name in VELOCITIES for n in h.labels)
    ]
    found = flows or list(headers) or [name for name in sheets if sheets[name]]
    if len(found) != 1:
        raise InputError(
            f"Its sheets {', '.join(found)} all hold data. Save each as a file of its own."
            if found
            else "It is empty. Export it again."
        )
    return sheets[found[0]]


def _lines(rows: Sequence[Sequence[object]]) -> list[str]:
    text = io.StringIO()
    csv.writer(text, delimiter="\t").writerows(
        [" ".join(str(cell).split()) for cell in row] for row in rows
    )
    return text.getvalue().splitlines()
