"""A recipe says which network is trained and how: Flowmend's own way, or a paper's."""

from dataclasses import dataclass, replace

import jax.numpy as jnp
import numpy as np

from flowmend.backend.calculus.network import Network
from flowmend.backend.physics.term import Prior, Term
from flowmend.backend.physics.terms import data, equations, walls
from flowmend.backend.plan.training import Schedule, Soap
from flowmend.backend.problem.layers import layers_of
from flowmend.backend.problem.problem import Problem
from flowmend.backend.training.loss import COEFFICIENTS, Loss
from flowmend.backend.training.optimiser import Adam
from flowmend.backend.training.sampling import Sizes
from flowmend.backend.training.soap import DriftingSoap
from flowmend.backend.training.stepping import Stepper
from flowmend.backend.training.weighting import ByNoise, Dynamic, Equal

MEAN_FLOW_POINTS, IDENTIFICATION_POINTS = 25_000, 5_000  # the papers' collocation points


@dataclass(frozen=True)
class Recipe:
    network: Network
    terms: tuple[Term, ...]
    steps: int
    batches: Sizes
    weighting: Equal
    schedule: Schedule
    soap: Soap
    rate: float = 1e-3  # the papers hold theirs; Flowmend's is a peak
    polish: int = 0
    replicas: int = 1  # networks trained from different seeds and averaged

    @property
    def published(self) -> bool:
        return self.weighting.published

    def stepper(self, loss: Loss) -> Stepper:
        if self.published:
            return Stepper(loss, Adam(), (1.0,) * len(COEFFICIENTS))
        return Stepper(loss, DriftingSoap(self.soap), self.schedule.coefficient_rates)

    @property
    def polish_batches(self) -> Sizes:
        """L-BFGS-B needs one fixed batch, which must be too large to overfit."""
        large = {"interior": 8192, "probes": 32_768, "wall": 1024, "taps": 1024, "inlet": 128}
        return self.batches if self.published else large

    def rates(self, steps: np.ndarray) -> np.ndarray:
        if self.published:
            return np.full(len(steps), self.rate)
        warm_up = (steps + 1) / self.schedule.warm_up
        left = np.maximum(1 - steps / self.steps, 0) / self.schedule.decay
        decay = left**self.schedule.decay_power
        return np.asarray(self.rate * np.minimum(warm_up, decay).clip(max=1))


def choose_recipe(problem: Problem) -> Recipe:
    settings, plan = problem.settings, problem.plan.schedule
    recipe = RECIPES[settings.recipe](problem)
    replicas, steps = _effort_spent(problem, recipe)
    steps = settings.steps or max(steps, min(problem.tuning.fewest_steps, recipe.steps))
    return replace(
        recipe,
        steps=steps,
        rate=recipe.rate if recipe.published else _peak_rate(problem, steps),
        replicas=min(2 * replicas + 2, plan.most_replicas) if settings.uncertainty else replicas,
        polish=recipe.polish if settings.polish is None else settings.polish,
    )


def _peak_rate(problem: Problem, steps: int) -> float:
    """A short training needs long strides, and a long one less noise."""
    tuning, most = problem.tuning, problem.plan.schedule.rate_range
    return tuning.rate * float(np.clip(np.sqrt(tuning.steps / steps), 1 / most, most))


def _effort_spent(problem: Problem, recipe: Recipe) -> tuple[int, int]:
    """On how many replicas, and on how many steps of each."""
    model, plan, replicas = problem.model, recipe.schedule, recipe.replicas
    effort = {"quick": plan.quick, "standard": 1.0, "best": plan.best}[problem.settings.effort]
    if effort * recipe.steps < plan.fewest_steps:
        replicas = min(replicas, 2)
    elif effort > 1 and not (problem.regime.dense or recipe.published):
        if not (model.unsteady or model.periodic):
            replicas *= 2  # between few probes, chance matters as much as training
        if not model.closed:
            return replicas, recipe.steps  # more would follow a closure's faults more closely
    return replicas, round(effort * recipe.steps * recipe.replicas / replicas)


def _outputs(problem: Problem) -> tuple[str, ...]:
    kinematics = problem.kinematics
    measured = (name for own in problem.measurements for name in own.outputs)
    return (*kinematics.velocity_outputs, "p", *problem.model.closure(kinematics), *measured)


def _shared_terms(problem: Problem) -> list[Term]:
    """Those of every recipe. One whose pool is empty costs nothing."""
    model, measurements = problem.model, problem.measurements
    return [
        equations.Residual(model),
        equations.Inlet(model),
        data.Data(model, measurements),
        data.Variance(model, measurements),
        data.Taps(),
        walls.NoFlux(model),
        walls.NoSlip(model),
        walls.NoFluctuation(model),
        *[walls.NoShear()] * problem.regime.slip,
        *(term for own in measurements for term in own.terms),
    ]


def _flowmend(problem: Problem) -> Recipe:
    model, tuning, plan = problem.model, problem.tuning, problem.plan
    leaks, sizes = tuning.leak_gain > 0, plan.sampling
    of_axes = (plan.networks.time_wavenumber if axis == "t" else 1 for axis in problem.axes)
    terms = [
        equations.Momentum(model),
        *[equations.Leak()] * leaks,
        *[equations.Continuity()] * (not problem.kinematics.conserves_mass),
        *[equations.Oncoming(model)] * (problem.regime.free_stream and tuning.oncoming > 0),
        *model.terms(),
        *_shared_terms(problem),
    ]
    few = len(problem.probes["x"]) <= sizes.few_probes
    return Recipe(
        Network(
            problem.axes,
            (*_outputs(problem), *["leak"] * leaks),
            (tuning.width,) * tuning.layers,
            tuple(tuning.wavenumber * own for own in of_axes),
            poles(problem),
            gains=(("leak", tuning.leak_gain),) * leaks + _pressure_gain(problem),
            layers=layers_of(problem),
        ),
        tuple(own for own in terms if not isinstance(own, Prior) or getattr(tuning, own.name)),
        tuning.steps,
        {name: round(tuning.batches * getattr(sizes, name)) for name in ("interior", "wall")}
        | {
            "taps": sizes.taps,
            "inlet": sizes.inlet,
            "probes": sizes.few_probes if few else sizes.probes,
        },
        ByNoise(plan.noise),
        plan.schedule,
        plan.soap,
        replicas=tuning.replicas if len(problem.windows) == 1 else 1,
    )


def _pressure_gain(problem: Problem) -> tuple[tuple[str, float], ...]:
    """A creeping flow's pressure goes with the viscosity. Powers of 2 share compiled code."""
    viscous = problem.plan.networks.creeping_pressure / (problem.reynolds or np.inf)
    gain = 2.0 ** round(np.log2(max(viscous, 1)))
    return (("p", gain),) if gain > 1 else ()


def poles(problem: Problem) -> tuple[tuple[float, ...], ...]:
    """Corners hold a flow's finest features, so the network gets coordinates centred on them."""
    plan = problem.plan.corners
    domain, clear = (
        problem.domain,
        [own for own in problem.corners if own.clearance > plan.least_radius],
    )
    places = domain.folded(np.reshape([own.pole for own in clear], (-1, len(problem.space))))
    points = problem.kinematics.inputs(jnp.asarray(problem.scales.position(places)))
    rows = np.c_[np.asarray(points, float), [own.clearance for own in clear]]
    first = np.unique(rows.round(2), axis=0, return_index=True)[1]  # mirror images are one
    rows = rows[np.sort(first)][: plan.most]
    return tuple(map(tuple, rows.round(4).tolist()))


def _mean_flow_paper(problem: Problem) -> Recipe:
    """Primitive variables and dynamic loss weights."""
    return _published(problem, (100,) * 7, 20_000, MEAN_FLOW_POINTS, Dynamic())


def _identification_paper(problem: Problem) -> Recipe:
    """A stream function, and equal weights."""
    return _published(problem, (20,) * 8, 200_000, IDENTIFICATION_POINTS, Equal())


def _published(
    problem: Problem, widths: tuple[int, ...], steps: int, interior: int, weighting: Equal
) -> Recipe:
    """Every measurement is in every step, up to a number that fits in memory."""
    model, kinematics = problem.model, problem.kinematics
    names = [f"momentum_{axis}" for axis in kinematics.moving]
    names += [] if kinematics.conserves_mass else model.constraints
    probes, taps = (min(len(table["x"]), 50_000) for table in (problem.probes, problem.taps))
    return Recipe(
        Network(problem.axes, _outputs(problem), widths),
        (*(equations.Plain(model, name) for name in names), *_shared_terms(problem)),
        steps,
        {"interior": interior, "probes": probes, "wall": 750, "taps": taps, "inlet": 300},
        weighting,
        problem.plan.schedule,
        problem.plan.soap,
        polish=15_000,
    )


RECIPES = {
    "flowmend": _flowmend,
    "mean-flow-paper": _mean_flow_paper,
    "identification-paper": _identification_paper,
}
