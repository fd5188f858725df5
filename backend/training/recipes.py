"""A recipe says which network is trained and how: Flowmend's own way, or a paper's."""

from dataclasses import astuple, dataclass, replace
from typing import Any

import numpy as np
import optax

from flowmend.backend.calculus.network import Network
from flowmend.backend.geometry.corners import poles
from flowmend.backend.physics.models.base import Tuning
from flowmend.backend.problem.problem import Problem
from flowmend.backend.problem.scales import COMPONENT
from flowmend.backend.training.soap import scale_by_soap
from flowmend.backend.training.weighting import ByNoise, Dynamic, Equal

ADAM = optax.with_extra_args_support(optax.scale_by_adam())
SOAP = scale_by_soap()
EFFORT = {"quick": 0.25, "standard": 1.0, "best": 4.0}
FEWEST_STEPS = 1000  # rather than train for less, do without further replicas
GPU_BATCHES, GPU_STEPS = 8, 0.5  # over those of a CPU
MEAN_FLOW_POINTS, IDENTIFICATION_POINTS = 25_000, 5_000  # the papers' collocation points


@dataclass(frozen=True)
class Batches:
    """Points per step."""

    interior: int
    probes: int
    wall: int
    taps: int = 64
    inlet: int = 16


@dataclass(frozen=True)
class Recipe:
    network: Network
    steps: int
    batches: Batches
    weighting: Equal
    rate: float = 1e-3  # the papers hold theirs; Flowmend's is a peak
    polish: int = 0
    replicas: int = 1  # networks trained from different seeds and averaged

    @property
    def published(self) -> bool:
        return self.weighting.published

    @property
    def optimiser(self) -> Any:
        """Without the rate, so that one compiled step serves a training of any length."""
        return ADAM if self.published else SOAP

    @property
    def polish_batches(self) -> Batches:
        """L-BFGS-B needs one fixed batch, which must be too large to overfit."""
        return self.batches if self.published else Batches(8192, 32_768, 1024, 1024, 128)

    def rates(self, steps: np.ndarray) -> np.ndarray:
        if self.published:
            return np.full(len(steps), self.rate)
        warm_up, decay = (steps + 1) / 100, (1 - steps / self.steps) / 0.7
        return np.asarray(self.rate * np.clip(np.minimum(warm_up, decay), 0, 1))


def choose_recipe(problem: Problem, platform: str) -> Recipe:
    settings = problem.settings
    recipe = RECIPES[settings.recipe](problem)
    if platform != "cpu" and not recipe.published:
        # A GPU's step takes as long as its launches do, whatever the batch.
        sizes = (GPU_BATCHES * size for size in astuple(recipe.batches))
        recipe = replace(recipe, batches=Batches(*sizes), steps=round(recipe.steps * GPU_STEPS))
    replicas = _replicas(problem, recipe)
    work = EFFORT[settings.effort] * recipe.steps * recipe.replicas
    steps = settings.steps or round(work / replicas)
    return replace(
        recipe,
        steps=steps,
        rate=recipe.rate if recipe.published else _peak_rate(problem.tuning, steps),
        replicas=min(2 * replicas + 2, 8) if settings.uncertainty else replicas,
        polish=recipe.polish if settings.polish is None else settings.polish,
    )


def _peak_rate(tuning: Tuning, steps: int) -> float:
    """A short training needs long strides, and a long one less noise."""
    return tuning.rate * float(np.clip(np.sqrt(tuning.steps / steps), 0.5, 2))


def _replicas(problem: Problem, recipe: Recipe) -> int:
    """How many share the effort. Between few probes, chance matters as much as training."""
    effort, model = problem.settings.effort, problem.model
    if EFFORT[effort] * recipe.steps < FEWEST_STEPS:
        return min(recipe.replicas, 2)
    few = not (problem.regime.dense or model.unsteady or model.periodic or recipe.published)
    return recipe.replicas * (2 if effort == "best" and few else 1)


def _flowmend(problem: Problem) -> Recipe:
    count, model = len(problem.probes["x"]), problem.model
    tuning = problem.tuning
    outputs = ("psi", "p", *model.closure, *["leak"] * (tuning.leak_weight > 0))
    wavenumbers = tuple(tuning.wavenumber * (0.6 if axis == "t" else 1) for axis in problem.axes)
    return Recipe(
        Network(
            problem.axes,
            outputs,
            (tuning.width,) * 5,
            wavenumbers,
            poles(problem.domain, problem.scales),
            gains=(("leak", tuning.leak_gain),) * (tuning.leak_weight > 0),
        ),
        tuning.steps,
        Batches(128, probes=64 if count <= 64 else 256, wall=64),
        weighting=ByNoise(tuning),
        replicas=tuning.replicas if len(problem.windows) == 1 else 1,
    )


def _mean_flow_paper(problem: Problem) -> Recipe:
    """Primitive variables and dynamic loss weights."""
    outputs = (*(COMPONENT[axis] for axis in problem.space), "p", *problem.model.closure)
    return Recipe(
        Network(problem.axes, outputs, (100,) * 7),
        20_000,
        _whole(problem, MEAN_FLOW_POINTS),
        weighting=Dynamic(),
        polish=15_000,
    )


def _identification_paper(problem: Problem) -> Recipe:
    """A stream function, and equal weights."""
    return Recipe(
        Network(problem.axes, ("psi", "p", *problem.model.closure), (20,) * 8),
        200_000,
        _whole(problem, IDENTIFICATION_POINTS),
        weighting=Equal(),
        polish=15_000,
    )


def _whole(problem: Problem, interior: int) -> Batches:
    """Every measurement in every step, up to a number that fits in memory."""
    probes, taps = (min(len(table["x"]), 50_000) for table in (problem.probes, problem.taps))
    return Batches(interior, probes, wall=750, taps=taps, inlet=300)


RECIPES = {
    "flowmend": _flowmend,
    "mean-flow-paper": _mean_flow_paper,
    "identification-paper": _identification_paper,
}
