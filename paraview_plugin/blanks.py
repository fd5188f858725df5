"""ParaView's CSV reader makes 0 of an empty cell. Such a zero must not pass for a measurement."""

from __future__ import annotations

import csv
import re
from typing import Any

import numpy as np
from paraview.modules.vtkPVVTKExtensionsIOCore import vtkFileSeriesReader
from vtkmodules.util.numpy_support import numpy_to_vtk, vtk_to_numpy
from vtkmodules.vtkIOInfovis import vtkDelimitedTextReader

from flowmend.errors import InputError
from flowmend.paraview_plugin import datasets

MIXERS = re.compile("Calculator|Programmable|Python|MergeVector|Probe|Resample|Interpolat|Statist")


def restore(bundle: Any, algorithm: Any) -> None:
    """Put NaN where the table upstream had nothing, or refuse if that can no longer be told."""
    *filters, source = datasets.upstream(algorithm)
    reader = source.GetReader() if isinstance(source, vtkFileSeriesReader) else source
    if not isinstance(reader, vtkDelimitedTextReader):
        return
    mixed = any(MIXERS.search(own.GetClassName()) for own in filters)
    tables = [own for own in filters if own.GetClassName().startswith("vtkTableTo")]
    axes = [label for own in tables for label in datasets.axis_labels(own)]
    for label, empty in _gaps(reader, source.GetOutputDataObject(0)).items():
        name = label.translate(datasets.XML_SAFE)
        for attributes in (leaf.GetPointData() for leaf in datasets.leaves(bundle)):
            array = attributes.GetArray(name)
            values = vtk_to_numpy(array).astype(float) if array else np.empty(0)
            in_place = len(values) == len(empty) and not values[empty].any()
            lost = empty if in_place else values == 0
            if (label in axes and not array) or ((mixed or label in axes) and lost.any()):
                raise InputError(
                    f"ParaView's CSV reader put zeros into the empty cells of {label!r}, and they "
                    "would pass for data. Open the file with the Flowmend Reader instead."
                )
            if array:
                restored = numpy_to_vtk(np.where(lost, np.nan, values), deep=True)
                restored.SetName(name)
                attributes.AddArray(restored)


def _gaps(reader: Any, table: Any) -> dict[str, Any]:
    """For each column that has any, which of its cells are empty."""
    with open(reader.GetFileName(), encoding="utf-8-sig", errors="replace", newline="") as file:
        text = file.read()
    marks = reader.GetFieldDelimiterCharacters() or ","
    delimiter = max(marks + "\t" * reader.GetAddTabFieldDelimiter(), key=text.count)
    rows = [row for row in csv.reader(text.splitlines(), delimiter=delimiter) if row]
    if reader.GetMergeConsecutiveDelimiters():
        rows = [list(filter(None, row)) for row in rows]
    labels = [table.GetColumnName(i) for i in range(table.GetNumberOfColumns())]
    rows = rows[max(len(rows) - table.GetNumberOfRows(), 0) :]
    empty = (
        np.array([not "".join(row[i : i + 1]).strip() for row in rows]) for i in range(len(labels))
    )
    return {label: cells for label, cells in zip(labels, empty) if cells.any()}
