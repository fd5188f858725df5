"""Run scripts in the real pvpython, pvbatch and GUI."""

import json
import os
import shutil
import textwrap
import time
from contextlib import suppress
from pathlib import Path

import pytest
from support import FLOWMEND, kovasznay_probes, run, write_csv

PRELUDE = """
import json, os, signal, sys, time
from paraview.simple import *
from flowmend.errors import FlowmendError
from flowmend.paraview_plugin.scripting import update
from vtkmodules.util.numpy_support import vtk_to_numpy

def tell(**facts):
    with open("facts.jsonl", "a") as file:
        print(json.dumps(facts), file=file)

def data(source, port=0):
    return source.GetClientSideObject().GetOutputDataObject(port)

def array(source, name, port=0):
    return vtk_to_numpy(data(source, port).GetPointData().GetArray(name)).tolist()

def points(source, port=0):
    return vtk_to_numpy(data(source, port).GetPoints().GetData()).tolist()

def summary(flow):
    rows = data(flow, 4)
    return {rows.GetValue(i, 0).ToString(): rows.GetValue(i, 1).ToString() for i in range(rows.GetNumberOfRows())}

def table_points(name="probes.csv"):
    return TableToPoints(Input=CSVReader(FileName=[name]), XColumn="x", YColumn="y", a2DPoints=1)

def failure(source):
    try:
        update(source)
    except FlowmendError as error:
        return str(error)
"""


def require_paraview():
    if not shutil.which("pvpython"):
        pytest.skip("ParaView is not installed")


def write_script(body, name="script.py"):
    require_paraview()
    write_csv("probes.csv", kovasznay_probes())
    Path(name).write_text(PRELUDE + textwrap.dedent(body))
    return name


def facts():
    lines = Path("facts.jsonl").read_text().splitlines()
    Path("facts.jsonl").unlink()
    return {key: value for line in lines for key, value in json.loads(line).items()}


def environment(**more):
    """Scratch folders go into the working folder, where `workers` can tell them from others'."""
    Path("scratch").mkdir(exist_ok=True)
    return os.environ | {"TMPDIR": str(Path("scratch").resolve())} | more


def pvpython(body, succeeds=True, **variables):
    result = run(
        *FLOWMEND, "pvpython", write_script(body), succeeds=succeeds, env=environment(**variables)
    )
    assert "Traceback" not in result.stdout + result.stderr, result.stdout + result.stderr
    return result


def workers():
    found = []
    for process in Path("/proc").glob("[0-9]*"):
        with suppress(OSError):
            command = os.fsdecode((process / "cmdline").read_bytes())
            found += [int(process.name)] * ("flowmend.worker" in command and os.getcwd() in command)
    return found


def eventually(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.1)
