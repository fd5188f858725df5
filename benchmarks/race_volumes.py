"""Processor time to equal error in a volume: DeepXDE and SPICY against `flowmend reconstruct`.

python -m venv deepxde && deepxde/bin/pip install -c constraints.txt deepxde jax flax optax
python -m venv spicy && spicy/bin/pip install spicy-vki
python benchmarks/race_volumes.py --deepxde deepxde/bin/python --spicy spicy/bin/python [TASK...]

Each peer runs once. Then the fewest steps are found, to a factor of 1.25, at which the command's
velocity and pressure are both no worse; a pressure that it withholds counts as worse. Every process
is held to one core and timed whole, with a warm compilation cache, so other work may run beside it.
It needs Linux. All contenders are told that the spheroid's flow is steady.

DeepXDE runs Adam on JAX, with Flowmend's sine layer, sampling near walls and prior on the oncoming
stream, for a minute or more. It was still gaining at the end. No slip is built into its network, from the
spheroid's formula. Tried in runs of 10 to 30 s, a change at a time: rates from 0.005 to 0.02, widths
from 32 to 96, batches of 64 and 128, wavenumbers from 0.8 to 2.5, the weights of data, mass and wall,
no slip as a penalty, and a vector potential. Its JAX backend has no L-BFGS.

SPICY gets no slip, a penalty on the divergence, Bernoulli's law or du/dt for its Poisson solver, and
works only at the three times that are judged. Tried in about 90 runs: both bases, the levels, radii
and overlap, condition numbers from 1e3 to 1e11, hard and soft constraints on wall and divergence,
1 to 9 frames together, and the Poisson solver's points and conditions. Its pressure stayed poor: the
probes are far fewer than it is made for.
"""

import os
import tempfile

from racing import Race, processor_time
from scoring import listed
from tasks import Task, parser_for

ADAM = {"optimiser": "adam", "rate": 1e-2}
DEEPXDE = {
    "spheroid": ADAM
    | {"steps": 40_000, "widths": [32] * 4, "wavenumber": 1, "batch": 128, "probes": 128}
    | {"data": 3, "mass": 0.5, "layer": 0.2, "oncoming": 1},
    "isotropic": ADAM
    | {"steps": 25_000, "widths": [96] * 3, "wavenumber": 2, "batch": 64, "data": 6, "mass": 0.5},
}
POISSON = {"levels": [6, 30], "radius": 0.4}
SPICY = {
    "spheroid": {
        "velocity": {"levels": [2, 10], "radius": 0.3, "condition": 1e6}
        | {"divergence": 0.01, "solenoidal": 150},
        "pressure": POISSON | {"condition": 1e8},
    },
    "isotropic": {
        "velocity": {"levels": [7, 40], "radius": 0.5, "condition": 1e8}
        | {"divergence": 0.5, "solenoidal": 0, "frames": 9},
        "pressure": POISSON | {"condition": 1e4},
        "lag": 0.15,
    },
}
PEERS = {"deepxde": ("DeepXDE", DEEPXDE), "spicy": ("SPICY", SPICY)}
# Where the search for Flowmend's steps starts and ends, and its options
OURS = {
    "spheroid": {"first": 1200, "most": 6000, "model": "steady"},
    "isotropic": {"first": 1200, "most": 8000},
}


def contest(race, library, python):
    name, (who, setups) = race.task.name, PEERS[library]
    if "steps" in (setup := setups[name]):
        race.peer(library, python, setup | {"steps": 1})  # warms its cache
    theirs, (*_, (_, errors)) = race.peer(library, python, setup)
    print(f"{name}: {who} {theirs:.1f} s ({listed(errors)})", flush=True)
    if steps := race.soonest(errors, **OURS[name]):
        ours, errors = race.runs[steps]
        said = (
            f"{ours:.1f} s with {steps} steps ({listed(errors)}): {theirs / ours:.2f} times as fast"
        )
    else:
        said = f"is still worse ({listed(race.runs[max(race.runs)].errors)})"
    print(f"{name}: Flowmend {said}", flush=True)


def main():
    parser = parser_for(__doc__)
    parser.add_argument("tasks", nargs="*", choices=OURS, help="default: both")
    for library in PEERS:
        parser.add_argument(f"--{library}", metavar="PYTHON")
    given = parser.parse_intermixed_args()
    if not (pythons := {own: vars(given)[own] for own in PEERS if vars(given)[own]}):
        parser.error("give the Python of at least one peer")
    os.sched_setaffinity(0, [max(os.sched_getaffinity(0))])
    for name in given.tasks or OURS:
        with tempfile.TemporaryDirectory() as folder:
            task = Task(given.cases, name)
            race = Race(task, folder, ("velocity", "p"), processor_time, whole=True)
            for library, python in pythons.items():
                contest(race, library, python)
            for steps, (seconds, errors) in sorted(race.runs.items()):
                print(f"  {steps} steps: {seconds:.1f} s ({listed(errors)})", flush=True)


if __name__ == "__main__":
    main()
