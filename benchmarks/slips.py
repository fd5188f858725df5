"""The verdict on the flows of simulations.py and ellipse.py, each spoiled by a user's slip.

python benchmarks/slips.py FOLDER [NAME...]

A run that is called sound has its true errors printed, with the expected ones in brackets.
"""

import sys
from pathlib import Path

from flows import STRESSES
from own_flows import load


def probes(change):
    return lambda given, options: given.update(change(given))


def viscosity(factor):
    return lambda given, options: options.update(viscosity=factor * options["viscosity"])


def walls(change):
    return lambda given, options: options.update(wall=list(map(change, options["wall"])))


# The flow, its probes, and the slip
SLIPS = {
    "v-flipped": ("block", (80,), probes(lambda p: {"v": -p["v"]})),
    "swapped": ("cavity", (40,), probes(lambda p: {"u": p["v"], "v": p["u"]})),
    "reversed": ("ellipse", (80,), probes(lambda p: {"u": -p["u"], "v": -p["v"]})),
    "v-in-other-units": ("pair", (120,), probes(lambda p: {"v": 3.28 * p["v"]})),
    "uv-flipped": ("ellipse", (80, STRESSES), probes(lambda p: {"uv": -p["uv"]})),
    "viscosity-times-15": ("block", (80,), viscosity(15)),
    "viscosity-times-3": ("ellipse", (80,), viscosity(3)),
    "viscosity-over-3": ("ellipse", (200,), viscosity(1 / 3)),
    "outline-shifted": ("ellipse", (80,), walls(lambda wall: wall + [0.15, 0.1])),
    "outline-mirrored": ("ellipse", (200, (), 0.01), walls(lambda wall: wall * [1, -1])),
    "outline-halved": ("block", (80,), walls(lambda wall: wall / 2)),
    "lid-forgotten": ("cavity", (40,), lambda _, options: options.update(wall_conditions=None)),
    "clock-doubled": ("ellipse-unsteady", (5000,), probes(lambda p: {"t": 2 * p["t"]})),
    "unsteady-viscosity-times-3": ("ellipse-unsteady", (5000,), viscosity(3)),
}


def trial(root, name, sampling, slip):
    flow = load(root, name)
    given, options = flow.probes(*sampling), dict(flow.options)
    slip(given, options)
    run = flow.reconstruct(given, **options)
    if reasons := run.summary["reasons"]:
        return " ".join(["unsound.", *reasons])
    expected = run.summary["expected_error"]
    errors = flow.errors(run).items()
    return "SOUND, " + ", ".join(f"{key} {e:.2g} ({expected[key]:.2g})" for key, e in errors)


if __name__ == "__main__":
    for title in sys.argv[2:] or SLIPS:
        print(f"{title}: {trial(Path(sys.argv[1]), *SLIPS[title])}", flush=True)
