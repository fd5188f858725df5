"""Wall time to a plane task's marks: Flowmend, then each peer. The machine should be idle.

python -m venv deepxde && deepxde/bin/pip install -c constraints.txt deepxde jax flax optax
python -m venv jinns && jinns/bin/pip install -c constraints.txt jinns scipy
python benchmarks/race.py --cases CASES --deepxde deepxde/bin/python --jinns jinns/bin/python
python benchmarks/race.py sparse --deepxde deepxde/bin/python --peers deepxde-soap

A time runs from the start of the process. Flowmend's compilation cache is warm, and the peers' clocks
stand still while XLA compiles. Where the rate falls over the length given, each length is another
run, and the shortest that reaches the marks is found to a factor of 1.25.
"""

import tempfile
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator
from racing import FINENESS, Race, least
from scoring import listed, worst
from tasks import Task, folder_of, parser_for

FIRST_STEPS = {"sparse": 600, "wake": 1200, "step": 1200}  # where the search for Flowmend's starts
FIRST_RATIO = 3  # and that for a peer's time
ADAM = {"optimiser": "adam", "rate": 5e-3, "batch": 128, "widths": [32] * 5}
NATURAL = {"ridge": 1e-4, "batch": 800, "widths": [16] * 3, "double": True}
DEEPXDE = {"sparse": ADAM, "wake": ADAM | {"wavenumber": 2, "widths": [48] * 5}, "step": ADAM}
SOAP = {
    task: DEEPXDE[task] | {"optimiser": "soap", "rate": rate}
    for task, rate in {"sparse": 7e-3, "wake": 1.5e-2, "step": 5e-3}.items()
}
JINNS = {
    "sparse": NATURAL | {"batch": 500},
    "wake": NATURAL
    | {"ridge": 1e-3, "probes": 1500, "widths": [20] * 3, "data": 20, "wavenumber": 1.5},
    "step": NATURAL | {"ridge": 1e-5},
}
# Each peer's title, its library, and its best setups in short trials
PEERS = {
    "deepxde": ("DeepXDE", "deepxde", DEEPXDE),
    "jinns": ("jinns", "jinns", JINNS),
    "deepxde-soap": ("DeepXDE with our SOAP", "deepxde", SOAP),
}


def reached(curve, marks):
    return next((seconds for seconds, errors in curve if worst(errors, marks) <= 1), None)


def peer_curve(race, library, python, setup, ours, patience):
    """Of its shortest run that reaches the marks, or else of its longest."""
    curves = {}

    def passes(ratio):
        curves[ratio] = race.peer(library, python, setup | {"seconds": ratio * ours})[1]
        return reached(curves[ratio], race.task.marks)

    ratios = [ratio for rung in range(-6, 40) if (ratio := FINENESS**rung) < patience / 1.1]
    scheduled = "rate" in setup  # otherwise one run shows every shorter one
    return curves[least([*ratios * scheduled, patience], FIRST_RATIO, passes) or patience]


def report(task, who, curve, ours):
    said = f"not in {curve[-1].seconds:.0f} s, over {curve[-1].seconds / ours:.1f} times ours"
    if seconds := reached(curve, task.marks):
        said = f"{seconds:.1f} s, {seconds / ours:.2f} times ours"
    best = min((errors for _, errors in curve), key=lambda errors: worst(errors, task.marks))
    print(
        f"{task.name}: {who} {said}; at best {worst(best, task.marks):.2f} ({listed(best)})",
        flush=True,
    )


def contest(race, peers, pythons, patience):
    """Each contender's worst error over its mark, against time."""
    task = race.task
    steps = race.soonest(task.marks, FIRST_STEPS[task.name])
    curves = {"Flowmend": [race.runs[own] for own in sorted(race.runs)]}
    if not steps:
        print(f"{task.name}: Flowmend misses the marks ({listed(curves['Flowmend'][-1].errors)})")
    else:
        ours, errors = race.runs[steps]
        print(f"{task.name}: Flowmend {ours:.1f} s, {steps} steps ({listed(errors)})", flush=True)
        for who, library, setups in map(PEERS.get, peers):
            setup = setups[task.name]
            curves[who] = peer_curve(race, library, pythons[library], setup, ours, patience)
            report(task, who, curves[who], ours)
    return {who: [(t, worst(e, task.marks)) for t, e in own] for who, own in curves.items()}


def draw(curves, path):
    figure = Figure((4.2 * len(curves), 3.6), layout="constrained")
    panels = figure.subplots(1, len(curves), squeeze=False, sharex=True, sharey=True)[0]
    titles = ["Flowmend", *(title for title, *_ in PEERS.values())]
    for axes, (task, own) in zip(panels, curves.items(), strict=True):
        for who, curve in own.items():
            style = f"C{titles.index(who)}" + ("o-" if who == "Flowmend" else "-")
            axes.loglog(*np.transpose(curve), style, label=who)
        axes.axhline(1, color="black", linewidth=0.8)
        axes.set(title=task, xlabel="seconds", ylim=(0.5, 100))
        axes.xaxis.set(major_formatter="{x:g}", major_locator=LogLocator(subs=(1, 2, 5)))
        axes.tick_params("x", which="minor", labelbottom=False)
    panels[0].set_ylabel("worst error over its mark")
    panels[0].legend()
    figure.savefig(path, dpi=100)


def main():
    parser = parser_for(__doc__)
    parser.add_argument("tasks", nargs="*", choices=FIRST_STEPS, help="default: all with data")
    for name in ("deepxde", "jinns"):
        parser.add_argument(f"--{name}", metavar="PYTHON")
    parser.add_argument("--peers", nargs="+", choices=PEERS, help="default: all with a Python")
    parser.add_argument("--patience", type=float, default=6, help="a peer's most, over our time")
    parser.add_argument("--output", type=Path, help="a picture")
    given = parser.parse_intermixed_args()
    ready = [peer for peer, (_, library, _) in PEERS.items() if vars(given)[library]]
    for peer in set(given.peers or ()) - set(ready):
        parser.error(f"{peer} needs --{PEERS[peer][1]}")
    curves = {}
    for name in given.tasks or [own for own in FIRST_STEPS if folder_of(given.cases, own)]:
        with tempfile.TemporaryDirectory() as folder:
            race = Race(Task(given.cases, name), folder)
            curves[name] = contest(race, given.peers or ready, vars(given), given.patience)
    if given.output:
        draw(curves, given.output)


if __name__ == "__main__":
    main()
