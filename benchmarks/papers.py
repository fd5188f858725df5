"""Wall time to the errors that two papers report, against an estimate for their own recipes.

python benchmarks/papers.py [--cases CASES] [TASK...]

The estimate is the time of one Adam step, times the published count of them. It leaves out L-BFGS-B.
Flowmend's time is that of race.py: a whole process, with the fewest steps that reach the errors.
"""

import tempfile

import numpy as np
from racing import Race
from scoring import listed
from tasks import Task, folder_of, parser_for

from flowmend.backend.training.choice import train
from flowmend.backend.training.recipes import choose_recipe

# A paper's recipe, the errors that it reports, and how the search for our steps starts
PAPERS = {
    "sparse": ("mean-flow-paper", {"u": 1.6, "v": 1.6}, {"first": 1800, "model": "harmonic"}),
    "dense": ("mean-flow-paper", {"curl_f": 19.7, "curl_f_wake": 6.15}, {"first": 900}),
    "wake": (
        "identification-paper",
        {"convection": 0.16, "viscosity": 5.5, "u": 0.5, "v": 0.5},
        {"first": 900},
    ),
}


def estimate(task, recipe):
    history = train(task.problem(recipe=recipe, steps=10, polish=0)).history
    steps = choose_recipe(task.problem(recipe=recipe)).steps
    return float(np.median(np.diff(history["seconds"])) * steps)


def main():
    parser = parser_for(__doc__)
    parser.add_argument("tasks", nargs="*", choices=PAPERS, help="default: all with data")
    given = parser.parse_intermixed_args()
    for name in given.tasks or [own for own in PAPERS if folder_of(given.cases, own)]:
        task, (recipe, reported, search) = Task(given.cases, name), PAPERS[name]
        theirs, said = estimate(task, recipe), "does not reach its errors"
        with tempfile.TemporaryDirectory() as folder:
            race = Race(task, folder, tuple(reported))
            if steps := race.soonest(reported, **search):
                ours, errors = race.runs[steps]
                said = f"{ours:.1f} s, {steps} steps ({listed(errors)}): {theirs / ours:.0f} times"
        print(f"{name}: {recipe} about {theirs:.0f} s; Flowmend {said}", flush=True)


if __name__ == "__main__":
    main()
