"""Each feature through Python, the command line and pvpython, at the usual size and at ten times it.

python benchmarks/sizes.py [FEATURE...] [--largest]

It needs ParaView. Trainings are of the steady model and take 600 steps, so that what grows with the
size stands out. `--largest` takes some minutes more, for a million probes at standard effort and for
ten million points.
"""

import argparse
import os
import sys
import tempfile
from pathlib import Path

import numpy as np
from interfaces import FLOWMEND, measure

import flowmend
from flowmend.converters import tables

PYTHON = "import flowmend, numpy as np\n"
PARAVIEW = """from paraview.simple import *
from flowmend.paraview_plugin.scripting import update
"""
# Each feature's usual size, then its Python, its command and its ParaView script. {} is the size.
FEATURES = {
    "reconstruct": (
        30_000,
        'flowmend.reconstruct("{}.vtu", "other", viscosity=0.025, model="steady", steps=600)',
        "reconstruct {}.vtu -o other --viscosity 0.025 --model steady --steps 600",
        'update(FlowmendReconstruct(Input=OpenDataFile("{}.vtu"), Viscosity=0.025, Model="steady", Steps=600))',
    ),
    "evaluate": (
        30_000,
        'flowmend.load("run").evaluate("{}.csv")',
        "evaluate run --at {}.csv -o found.vtu",
        'update(FlowmendRun(FileName="run/run.flowmend", Resolution=round({} ** 0.5)))',
    ),
    "compare": (
        30_000,
        'flowmend.compare("run", "{}.vtu")',
        "compare run {}.vtu",
        'update(FlowmendCompare(Input=FlowmendRun(FileName="run/run.flowmend"), Reference=OpenDataFile("{}.vtu")))',
    ),
    "convert": (
        30_000,
        'flowmend.convert("{}.csv", "found.vtu")',
        "convert {}.csv -o found.vtu",
        'update(FlowmendReader(FileNames=["{}.csv"]))',
    ),
    "suggest": (
        10,
        'flowmend.load("run").suggest({})',
        "suggest run --count {}",
        'update(FlowmendRun(FileName="run/run.flowmend", Suggestions={}))',
    ),
}


def kovasznay(count):
    x, y = np.random.default_rng(0).uniform(-0.5, 1, (2, count))
    decay = 20 - np.sqrt(400 + 4 * np.pi**2)
    wave = np.exp(decay * x + 2j * np.pi * y)
    return {"x": x, "y": y, "u": 1 - wave.real, "v": decay / (2 * np.pi) * wave.imag}


def through_each(python, command, script, size):
    Path("script.py").write_text(PARAVIEW + script.format(size))
    return [
        measure(*FLOWMEND, *command.format(size).split())[0],
        measure(sys.executable, "-c", PYTHON + python.format(size))[0],
        measure(*FLOWMEND, "pvpython", "script.py")[0],
    ]


def main(features):
    for count in (30_000, 300_000):
        tables.write(Path(f"{count}.csv"), kovasznay(count))
        flowmend.convert(f"{count}.csv", f"{count}.vtu")
    # These two warm the cache, and leave the run of the usual size that the other features open.
    measure(*FLOWMEND, *FEATURES["reconstruct"][2].format(30_000).replace("other", "run").split())
    Path("script.py").write_text(PARAVIEW + FEATURES["compare"][3].format(30_000))
    measure(*FLOWMEND, "pvpython", "script.py")
    Path("script.py").write_text(PARAVIEW)
    print(f"pvpython with nothing to do: {measure(*FLOWMEND, 'pvpython', 'script.py')[0]:.1f} s")
    for name in features:
        size, *ways = FEATURES[name]
        usual, large = (through_each(*ways, own) for own in (size, 10 * size))
        pairs = zip(("command", "Python", "pvpython"), usual, large, strict=True)
        print(
            f"{name}:",
            ", ".join(f"{way} {a:.1f} s and {b:.1f} s" for way, a, b in pairs),
            flush=True,
        )


def largest():
    tables.write(Path("1000000.csv"), kovasznay(1_000_000))
    (few, _), (many, memory) = (
        measure(*FLOWMEND, "reconstruct", f"{count}.csv", "-o", "run", "--viscosity", "0.025")
        for count in (30_000, 1_000_000)
    )
    print(
        f"a million probes: {many / few:.2f} times the {few:.0f} s of 30,000, in {memory:.0f} MB",
        flush=True,
    )
    (one, _), (ten, memory) = (
        measure(
            sys.executable,
            "-c",
            PYTHON
            + f'flowmend.load("run").evaluate(np.random.default_rng(0).random(({count}, 2)))',
        )
        for count in (10**6, 10**7)
    )
    print(
        f"ten million points: {ten / one:.1f} times the {one:.0f} s of a million, in {memory:.0f} MB"
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("features", nargs="*", choices=list(FEATURES))
    parser.add_argument("--largest", action="store_true")
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["FLOWMEND_CACHE"] = scratch
        os.chdir(scratch)
        main(given.features or FEATURES)
        if given.largest:
            largest()
