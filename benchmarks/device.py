"""Check and time the backend on a device: precision, the step, and whole trainings.

python benchmarks/device.py [--cases CASES] [--device gpu] [TASK...]

It needs the backend's dependencies, but not VTK. Run it twice: the second time has a warm compilation
cache. It exits with 1 if a check fails or a mark is missed.
"""

import sys
import time

import jax
import jax.numpy as jnp
import numpy as np
from tasks import Task, parser_for, worst

from flowmend.backend.problem.screening import Screening
from flowmend.backend.runtime.devices import choose_devices, describe_devices, working_on
from flowmend.backend.training.choice import train
from flowmend.backend.training.sampling import Sampler
from flowmend.backend.training.stepping import Schedule
from flowmend.backend.training.trainer import CHUNK, Trainer


def seconds(work, repeats=5):
    jax.block_until_ready(work())
    times = []
    for _ in range(repeats):
        began = time.perf_counter()
        jax.block_until_ready(work())
        times.append(time.perf_counter() - began)
    return min(times)


def product_rate():
    """Operations per second in a large product, and that product's relative error."""
    matrix = np.random.default_rng(0).normal(size=(2048, 2048)).astype(np.float32)
    placed, square = jnp.asarray(matrix), jax.jit(lambda a: a @ a)
    exact = matrix[:8].astype(float) @ matrix
    error = np.linalg.norm(np.asarray(square(placed))[:8] - exact) / np.linalg.norm(exact)
    return 2 * 2048**3 / seconds(lambda: square(placed)), error


def step_operations(problem):
    """As XLA counts them, in one step of one network: it counts a loop's body once."""
    trainer = Trainer(problem, Screening(), lambda _: False, None)
    sampler = Sampler(problem, problem.probes, problem.windows[0], np.random.default_rng(0))
    batches = sampler.batches(trainer.recipe.batches, 0, CHUNK)
    arguments = (
        Schedule(*np.ones((4, CHUNK), np.float32)),
        trainer.states[0],
        batches,
        trainer.constants[0],
    )
    return jax.jit(trainer.recipe.stepper(trainer.loss)).lower(*arguments).cost_analysis()["flops"]


def main():
    parser = parser_for(__doc__)
    parser.add_argument("tasks", nargs="*", default=["sparse", "shedding", "spheroid"])
    parser.add_argument("--device", default="auto")
    given = parser.parse_intermixed_args()
    devices = choose_devices(given.device)
    with working_on(devices[0]):
        rate, error = product_rate()
    print(
        f"{describe_devices(devices)}, JAX {jax.__version__}: products at {rate / 1e9:.0f} GFLOP/s, error {error:.1e}"
    )
    passed = error < 1e-5
    for name in given.tasks:
        task, began = Task(given.cases, name), time.perf_counter()
        problem = task.problem(device=given.device)
        solution = train(problem)
        took, history = time.perf_counter() - began, solution.history
        per_step = np.median(np.diff(history["seconds"]) / np.diff(history["step"]))
        share = step_operations(problem) * len(solution.weights) / per_step / rate
        error = worst(task.errors_of(solution), task.marks)
        passed &= error <= 1
        print(
            f"{name}: {took:.1f} s, {1e3 * per_step:.2f} ms a step at {share:.0%} of that rate;",
            f"worst error {error:.2f} of its mark",
            flush=True,
        )
    return int(not passed)


if __name__ == "__main__":
    sys.exit(main())
