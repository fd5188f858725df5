"""Trained networks, and the fields that they give at any points, in the user's units."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property, partial

import jax
import numpy as np
from jax import Array

from flowmend.backend.devices import choose_device, side_by_side
from flowmend.backend.flow import Flow
from flowmend.backend.helmholtz import Potential, fit_potential
from flowmend.backend.network import Network, Weights
from flowmend.backend.problem import Problem
from flowmend.backend.scales import Table

Derive = Callable[[Flow], dict[str, Array]]
CHUNK = 512  # points per pass: one shape to compile, and small enough to stay in the cache
PASSES = 256  # per task of a thread


@dataclass(frozen=True)
class Solution:
    problem: Problem
    network: Network
    weights: list[list[np.ndarray]]  # one list per network
    windows: np.ndarray  # the times that each network covers
    viscosity: float
    convection: float
    history: Table = field(default_factory=dict)
    device: str = "cpu"
    stop_reason: str = "still training"
    undetermined: tuple[str, ...] = ()  # coefficients that the data did not fix

    def fields(self, points: np.ndarray, solenoidal: bool = True) -> Table:
        """All that the model knows; NaN inside solids and outside the bounds and times."""
        problem, name = self.problem, self.problem.model.pressure_name
        inside = self.contains(points)
        found = self.derived(points[inside], problem.model.fields)
        found[name] += self.pressure_shift
        if "convection" in self.undetermined:
            del found[name]  # the pressure is what balances the convection
        if solenoidal and "f_x" in found:
            gradient = self._potential.gradient(points[inside])
            found |= {f"fs_{a}": found[f"f_{a}"] - gradient[i] for i, a in enumerate(problem.space)}
        fields = {name: np.full(len(points), np.nan) for name in found}
        for name, values in found.items():
            fields[name][inside] = values
        return fields

    def contains(self, points: np.ndarray) -> np.ndarray:
        inside = self.problem.domain.contains(points)
        if self.problem.model.unsteady:
            first, last = self.problem.time_span
            slack = 1e-5 * (last - first)
            inside &= (points[:, -1] >= first - slack) & (points[:, -1] <= last + slack)
        return inside

    def derived(self, points: np.ndarray, derive: Derive) -> Table:
        """Quantities of the flow, averaged over the networks that cover each point."""
        scales = self.problem.scales
        shares = self._shares(points)
        total: Table = {}
        for weights, window, share in zip(self.weights, self.windows, shares, strict=True):
            rows = np.flatnonzero(share)
            if total and not len(rows):
                continue
            found = self._one_network(weights, window, points[rows], derive)
            if self.problem.model.unsteady and "p" in found and not self.problem.tapped:
                # Each network has its own level of pressure at each time.
                times, back = np.unique(points[rows, -1], return_inverse=True)
                origin = np.c_[np.tile(self.pressure_origin, (len(times), 1)), times]
                found["p"] -= self._one_network(weights, window, origin, derive)["p"][back]
            for name, values in found.items():
                total.setdefault(name, np.zeros(len(points)))[rows] += share[rows] * values
        return {name: values * scales.unit(name) for name, values in total.items()}

    @cached_property
    def pressure_shift(self) -> float:
        """What is added to the networks' pressure to meet the taps, or to vanish at the origin."""
        if self.problem.tapped or self.problem.model.unsteady:
            return self.problem.scales.pressure_offset
        model = self.problem.model
        return -float(
            self.derived(self.pressure_origin[None], model.fields)[model.pressure_name][0]
        )

    @cached_property
    def pressure_origin(self) -> np.ndarray:
        """The stated point, else the one furthest upstream that keeps clear of walls and bounds."""
        problem = self.problem
        if problem.settings.pressure_origin:
            return np.array(problem.settings.pressure_origin)
        return problem.domain.far_upstream(np.array(problem.scales.stream), problem.scales.length)

    @cached_property
    def _potential(self) -> Potential:
        def forcing(points: np.ndarray) -> np.ndarray:
            found = self.fields(points, solenoidal=False)
            return np.stack([found[f"f_{axis}"] for axis in self.problem.space])

        return fit_potential(self.problem.domain.bounds, forcing)

    def _shares(self, points: np.ndarray) -> np.ndarray:
        """Weights that sum to 1 at each point, and hand over smoothly between windows."""
        if not self.problem.model.unsteady:
            return np.broadcast_to(1 / len(self.weights), (len(self.weights), len(points)))
        first, last = self.problem.time_span
        slack = 1e-9 * (last - first)
        t = np.clip(points[:, -1], first + slack, last - slack)
        depth = np.maximum(np.minimum(t - self.windows[:, :1], self.windows[:, 1:] - t), 0) ** 2
        return np.asarray(depth / depth.sum(0))

    def _one_network(
        self, weights: list[np.ndarray], window: np.ndarray, points: np.ndarray, derive: Derive
    ) -> Table:
        scales = self.problem.scales
        scaled = scales.position(points, window.mean() if len(window) else 0.0)
        padded = np.zeros((len(points) // CHUNK + 1, CHUNK, points.shape[1]), np.float32)
        padded.reshape(-1, points.shape[1])[: len(points)] = scaled
        constants = (scales.stream, self.viscosity / scales.unit("viscosity"), self.convection)
        arguments = jax.device_put((weights, *(np.array(c, np.float32) for c in constants)))

        def passes(chunks: np.ndarray) -> Table:
            found = [_derive(self.network, derive, chunk, *arguments) for chunk in chunks]
            return {name: np.concatenate([own[name] for own in found]) for name in found[0]}

        tasks = np.array_split(padded[1:], max(2, len(padded) // PASSES))
        device = choose_device("cpu" if self.problem.settings.device == "cpu" else "auto")
        parts = side_by_side(
            passes, [padded[:1]], device=device
        )  # compiles once, before the threads start
        parts += side_by_side(passes, [task for task in tasks if len(task)], device=device)
        return {n: np.concatenate([part[n] for part in parts])[: len(points)] for n in parts[0]}


@partial(jax.jit, static_argnums=(0, 1))
def _derive(
    network: Network,
    derive: Derive,
    points: Array,
    weights: Weights,
    stream: Array,
    viscosity: Array,
    convection: Array,
) -> dict[str, Array]:
    return network.apply(
        weights, points, lambda outputs: derive(Flow(outputs, stream, viscosity, convection))
    )
