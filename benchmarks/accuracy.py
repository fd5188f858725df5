"""Run the `flowmend` command on flows whose truth is known, and hold each error against its mark.

python benchmarks/accuracy.py                       every task whose data are at hand
python benchmarks/accuracy.py sparse volumes        some tasks, or groups of them
python benchmarks/accuracy.py --seed 1 -- --effort best

What follows -- goes to `flowmend reconstruct`. Exits with 1 if a mark is missed.
"""

import json
import subprocess
import sys
import tempfile
import time
from itertools import takewhile
from pathlib import Path

from catalogue import CLAIMS, GROUPS, TASKS
from scoring import claims
from tasks import Task, folder_of, parser_for

import flowmend


def refused(process, run):
    """A refusal counts only if it gives no force. A crash exits with 1 too."""
    summary = run / "summary.json"
    force = json.loads(summary.read_text()).get("force") if summary.exists() else None
    return (
        process.returncode in (1, 3) and "Traceback" not in process.stderr and not any(force or ())
    )


def score(task, folder, extra):
    """Prints the task's table, and returns the marks that it missed."""
    command, began = [*task.command(folder), *extra], time.perf_counter()
    process = subprocess.run(command, check=False, capture_output=True, text=True)
    seconds = time.perf_counter() - began
    if task.trap and refused(process, folder / "run"):
        print(f"{task.name}: refused, as it may be", flush=True)
        return []
    if process.returncode:
        print(f"{task.name}: no result", *process.stderr.splitlines()[-1:], sep="\n  ", flush=True)
        return [f"{task.name} gave no result"]
    run = flowmend.load(folder / "run")
    results = task.results_of(run)
    errors, missed = task.errors(*results), []
    if "vs_spline" not in errors:  # measured vectors are too rough a truth
        errors |= claims(task.flow, *results)
    print(f"{task.name}: {len(task.probes)} probes, {run.summary['model']}, {seconds:.0f} s")
    for name, error in errors.items():
        mark = (task.marks | CLAIMS)[name]
        verdict = "" if error <= mark else "MISSED"
        print(f"  {name:13}{error:9.3f}   mark {mark:<6}{verdict}".rstrip(), flush=True)
        if verdict:
            missed.append(f"{task.name} {name} {error:.3g} > {mark}")
    return missed


def main():
    parser = parser_for(__doc__)
    parser.add_argument("names", nargs="*", choices=[*GROUPS, *TASKS], metavar="TASK")
    parser.add_argument("--list", action="store_true", help="only say what the tasks are")
    parser.add_argument("--seed", type=int, default=0, help="of the probes, noise and training")
    parser.add_argument("--keep", type=Path, help="a folder for the inputs and runs")
    own = list(takewhile(lambda word: word != "--", sys.argv[1:]))
    given, extra = parser.parse_intermixed_args(own), sys.argv[len(own) + 2 :]
    names = [name for word in given.names or GROUPS for name in GROUPS.get(word, [word])]
    # A task that is asked for by name must not be passed over.
    lacking = [n for n in names if n not in given.names and not folder_of(given.cases, n)]
    names = [name for name in names if name not in lacking]
    if lacking:
        print("Left out, as they need other people's data (--cases):", ", ".join(lacking))
    if given.list:
        print(*(f"{name:19}{TASKS[name].about}" for name in names), sep="\n")
        return 0
    missed = []
    with tempfile.TemporaryDirectory() as scratch:
        for name in names:
            task = Task(given.cases, name, given.seed)
            missed += score(task, (given.keep or Path(scratch)) / name, extra)
    print(f"Missed: {'; '.join(missed)}" if missed else f"No mark missed in {len(names)} task(s)")
    return int(bool(missed))


if __name__ == "__main__":
    sys.exit(main())
