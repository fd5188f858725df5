"""The time that screening, expected errors and the verdict add to a run.

python benchmarks/assessment.py ../shared [TASK...]

Each task runs in a new process, after one that warms the compilation cache. The assessment's time
includes tracing the fields, which saving the run would otherwise do.
"""

import subprocess
import sys
import time

from tasks import Task

from flowmend.backend.training import choice


def measure(shared, name, steps):
    spent = []

    def timed(function):
        def call(*arguments):
            began = time.perf_counter()
            result = function(*arguments)
            spent.append(time.perf_counter() - began)
            return result

        return call

    choice.screen, choice.assess = timed(choice.screen), timed(choice.assess)
    problem = Task(shared, name).problem(steps=steps)
    timed(choice.train)(problem)
    added = sum(spent[:-1])
    return f"{name}: {added:.2f} s, {added / (spent[-1] - added):.1%} of the training"


if __name__ == "__main__":
    shared, *names = sys.argv[1:]
    if names[:1] == ["--steps"]:
        print(measure(shared, names[2], int(names[1]) or None))
    else:
        for name in names or ("sparse", "step", "wake", "aerofoil"):
            for steps, output in (("100", subprocess.DEVNULL), ("0", None)):
                command = [sys.executable, __file__, shared, "--steps", steps, name]
                subprocess.run(command, check=True, stdout=output)
