"""Ten suggested probes against ten random ones, added to a 0.5 grid.

python benchmarks/suggestions.py [--effort quick]

The error is the velocity vector's, relative L2 in percent.
"""

import numpy as np
from scipy.spatial import KDTree
from tasks import Task, however_sound, parser_for

DRAWS, ADDED = 5, 10


def study(task, effort):
    flow = task.flow

    def with_probes(added):
        probes = {name: np.r_[own, flow.truth[name][added]] for name, own in flow.probes.items()}
        run = however_sound(probes, **flow.files, **task.options, effort=effort)
        return run, task.errors_of(run.solution, ["velocity"])["velocity"]

    run, before = with_probes([])
    places = run.suggest(ADDED)
    suggested = with_probes(KDTree(task.points).query(np.c_[places["x"], places["y"]])[1])[1]
    draws = (np.random.default_rng(n).choice(len(task.points), ADDED) for n in range(DRAWS))
    random = [with_probes(rows)[1] for rows in draws]
    print(
        f"{task.folder.name}: before {before:.2f}, suggested {suggested:.2f},",
        f"random {np.mean(random):.2f} {np.round(random, 2)}",
        flush=True,
    )


if __name__ == "__main__":
    parser = parser_for(__doc__)
    parser.add_argument("--effort")
    given = parser.parse_args()
    for name in ("shedding-found", "square-sparse"):
        study(Task(given.cases, name), given.effort)
