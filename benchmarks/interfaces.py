"""The same job through Python, the command line and the filter, and the filter's response times.

python benchmarks/interfaces.py

It needs ParaView. The job is the cylinder's 52 probes at quick effort, so that what an interface adds
stands out. The compilation cache is warm, as on every use but the first.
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
COMMAND = "reconstruct probes.csv -o run --wall wall.csv --viscosity 0.006667 --bounds -1 3 -1.5 1.5 --effort quick"
PYTHON = """
import flowmend
flowmend.reconstruct("probes.csv", "run", wall="wall.csv", viscosity=0.006667, bounds=(-1, 3, -1.5, 1.5), effort="quick")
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
flow.Bounds, flow.Effort = [-1, 3, -1.5, 1.5], "quick"
"""
RESPONSES = """
def first_picture():
    host.is_gui = lambda: True
    flow.UpdatePipeline()
    while "Field" not in flow.GetClientSideObject().results:
        flow.GetClientSideObject().listen()
        time.sleep(0.1)
    host.is_gui = lambda: False

timed("first picture", first_picture)
update(flow)
for flow.Resolution in (100, 200, 257):
    timed(f"a new resolution ({flow.Resolution})", flow.UpdatePipeline)
moving = update(FlowmendReconstruct(Input=points("samples.csv"), Viscosity=0.05, Steps=600))
timed("a new time step", lambda: moving.UpdatePipeline(1.0))
"""


def measure(*command):
    """Seconds, and the most megabytes."""
    with tempfile.TemporaryFile("w+") as said:
        began = time.perf_counter()
        process = subprocess.Popen(command, stdout=said, stderr=said)
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - began
        said.seek(0)
        assert status == 0, f"{command}: {said.read()}"
    return seconds, usage.ru_maxrss / 1024


def main():
    flow, dns = cylinder()
    tables.write(Path("probes.csv"), sparse_probes(flow))
    tables.write(Path("wall.csv"), dict(zip("xy", dns["wall"].T, strict=False)))
    x, y, t = np.random.default_rng(0).uniform(0, 3, (3, 2000))
    wave = np.exp(-0.05 * t) * np.sin(x - t)
    tables.write(Path("samples.csv"), {"x": x, "y": y, "t": t, "u": 1 + 0 * x, "v": wave})

    def script(body, seed):
        """With a seed of its own, or the filter would fetch the last run from its cache."""
        Path("script.py").write_text(f"{FILTER}flow.Seed = {seed}\n{body}")
        return [*FLOWMEND, "pvpython", "script.py"]

    measure(*script(RESPONSES, 1))
    measure(*FLOWMEND, *COMMAND.split())
    seconds, memory = measure(*FLOWMEND, *COMMAND.split())
    print(f"command line: {seconds:.1f} s, {memory:.0f} MB")
    print(f"Python over that: {measure(sys.executable, '-c', PYTHON)[0] / seconds:.2f}")
    in_paraview = measure(*script("update(flow)", 0))[0]
    print(f"filter in pvpython over that: {in_paraview / seconds:.2f}", flush=True)
    subprocess.run(script(RESPONSES, 2), check=True)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["FLOWMEND_CACHE"] = scratch
        os.chdir(scratch)
        main()
