"""The same job through Python, the command line and the filter, and the filter's response times.

python benchmarks/interfaces.py

It needs ParaView. The compilation cache is warm, as on every use but the first.
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

from flowmend.converters import tables
from flowmend.demo import cylinder, sparse_probes

FLOWMEND = [sys.executable, "-m", "flowmend"]
COMMAND = (
    "reconstruct probes.csv -o run --wall wall.csv --viscosity 0.006667 --bounds -1 3 -1.5 1.5"
)
PYTHON = """
import flowmend
flowmend.reconstruct("probes.csv", "run", wall="wall.csv", viscosity=0.006667, bounds=(-1, 3, -1.5, 1.5), progress=False)
"""
FILTER = """
import time
from paraview.simple import *
from flowmend.paraview_plugin import host
from flowmend.paraview_plugin.scripting import update

def points(name):
    return TableToPoints(Input=CSVReader(FileName=[name]), XColumn="x", YColumn="y", a2DPoints=1)

def timed(label, action):
    began = time.perf_counter()
    action()
    print(f"{label}: {time.perf_counter() - began:.2f} s")

flow = FlowmendReconstruct(Input=points("probes.csv"), Walls=points("wall.csv"), Viscosity=0.006667)
flow.Bounds = [-1, 3, -1.5, 1.5]
"""
RESPONSES = """
def first_picture():
    host.is_gui = lambda: True
    flow.UpdatePipeline()
    while "Field" not in flow.GetClientSideObject().results:
        flow.GetClientSideObject().listen()
        time.sleep(0.1)
    host.is_gui = lambda: False

flow.Steps = 1000
timed("first picture", first_picture)
update(flow)
flow.Resolution = 200
timed("a new resolution (200)", flow.UpdatePipeline)
moving = update(FlowmendReconstruct(Input=points("samples.csv"), Viscosity=0.05, Steps=1000))
timed("a new time step", lambda: moving.UpdatePipeline(1.0))
"""


def measure(*command):
    began = time.perf_counter()
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    assert status == 0, command
    return time.perf_counter() - began, usage.ru_maxrss / 1024


def main():
    flow, dns = cylinder()
    tables.write(Path("probes.csv"), sparse_probes(flow))
    tables.write(Path("wall.csv"), dict(zip("xy", dns["wall"].T, strict=False)))
    x, y, t = np.random.default_rng(0).uniform(0, 3, (3, 2000))
    tables.write(Path("samples.csv"), {"x": x, "y": y, "t": t, "u": 1 + 0 * x, "v": np.sin(x - t)})
    Path("filter.py").write_text(FILTER + "update(flow)")
    Path("responses.py").write_text(FILTER + RESPONSES)

    subprocess.run([*FLOWMEND, "pvpython", "responses.py"], check=True, capture_output=True)
    measure(*FLOWMEND, *COMMAND.split(), "--steps", "1000")
    seconds, memory = measure(*FLOWMEND, *COMMAND.split())
    print(f"command line: {seconds:.1f} s, {memory:.0f} MB")
    print(f"Python over that: {measure(sys.executable, '-c', PYTHON)[0] / seconds:.2f}")
    print(
        f"filter in pvpython over that: {measure(*FLOWMEND, 'pvpython', 'filter.py')[0] / seconds:.2f}",
        flush=True,
    )
    Path("responses.py").write_text(FILTER + "flow.Seed = 1" + RESPONSES)
    subprocess.run([*FLOWMEND, "pvpython", "responses.py"], check=True)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["FLOWMEND_CACHE"] = scratch
        os.chdir(scratch)
        main()
