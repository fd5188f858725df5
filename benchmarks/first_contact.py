"""The defaults on the flows of simulations.py and ellipse.py, from probes scattered at random.

python benchmarks/first_contact.py FOLDER [NAME...]

Prints each true error in percent with the run's expected one in brackets, and a thin-plate
spline's error through the same probes.
"""

import sys
from pathlib import Path

from flows import STRESSES
from own_flows import load
from scoring import figure, spline

IDENTIFY = {"viscosity": None, "identify": "viscosity"}
# The flow, then the probes' count, further columns and noise, and options
TRIALS = {
    "cavity": ("cavity", (40,), {}),
    "channel": ("channel", (60,), {}),
    "rib": ("rib", (80,), {}),
    "confined": ("confined", (80,), {}),
    "pair": ("pair", (120,), {}),
    "pair-stresses": ("pair", (120, STRESSES), {}),
    "block": ("block", (80,), {}),
    "slow-block": ("slow-block", (80,), {"model": "harmonic"}),
    "ellipse": ("ellipse", (80,), {}),
    "ellipse-noisy": ("ellipse", (300, (), 0.03), {}),
    "ellipse-stresses": ("ellipse", (80, STRESSES), {}),
    "ellipse-harmonic": ("ellipse", (80,), {"model": "harmonic"}),
    "ellipse-dense": ("ellipse", (28_000,), {}),
    "ellipse-unsteady": ("ellipse-unsteady", (5000,), IDENTIFY),
    "blade": ("blade", (80,), {}),
    "blade-noisy": ("blade", (150, STRESSES, 0.02), {}),
    "blade-dense": ("blade", (28_000,), {}),
    "blade-unsteady": ("blade-unsteady", (5000,), IDENTIFY),
}


def trial(root, name, sampling, options):
    flow = load(root, name)
    probes = flow.probes(*sampling)
    run = flow.reconstruct(probes, **options)
    expected = run.summary["expected_error"]
    figures = [
        f"{key} {error:.2g}" + f" ({expected.get(key, 0):.2g})" * (key in expected)
        for key, error in flow.errors(run).items()
    ]
    if len(probes["x"]) < 1000:
        splined = figure("velocity", flow, spline(probes, flow.truth), {}, {})
        figures.append(f"spline {splined:.2g}")
    return " ".join([", ".join([run.summary["verdict"], *figures]), *run.summary["reasons"]])


if __name__ == "__main__":
    for title in sys.argv[2:] or TRIALS:
        print(f"{title}: {trial(Path(sys.argv[1]), *TRIALS[title])}", flush=True)
