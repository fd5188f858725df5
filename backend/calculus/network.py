"""A multilayer perceptron that gives its outputs and their derivatives in one forward pass."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import reduce
from itertools import pairwise
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from flowmend.backend.calculus import jets
from flowmend.backend.calculus.jets import Jet, Partials
from flowmend.backend.calculus.layers import FEATURES, Layers
from flowmend.backend.shapes import Inputs

Weights = list[Any]  # one matrix per layer; its last row is the bias
Outputs = dict[str, Jet]
PER_POLE = 3


class Landmarks(NamedTuple):
    """Compiled code gets them as an argument, so that a new outline compiles nothing."""

    poles: Any = ()
    layers: Any = ()


@dataclass(frozen=True)
class Network:
    """Layers of tanh. With `wavenumbers`, the first holds sines of that spread along each axis."""

    axes: str
    outputs: tuple[str, ...]  # neighbours such as "a:1" and "a:2" come as one field "a"
    widths: tuple[int, ...]
    wavenumbers: tuple[float, ...] = ()
    poles: Any = ()  # rows of x, y and radius; each adds to the first layer
    gains: tuple[tuple[str, float], ...] = ()  # for outputs far smaller or larger than 1
    layers: Any = ()  # the fields of `Layers`; each wall adds to the first layer, and has a flux

    @property
    def space(self) -> str:
        return self.axes.replace("t", "")

    @property
    def landmarks(self) -> Landmarks:
        layers = tuple(np.array(own, np.float32) for own in self.layers)
        return Landmarks(np.array(self.poles, np.float32), layers)

    def among(self, landmarks: Landmarks) -> "Network":
        return replace(self, **landmarks._asdict())

    @property
    def walls(self) -> int:
        return len(self.layers[0]) if self.layers else 0

    def initial_weights(self, rng: np.random.Generator) -> list[np.ndarray]:
        sizes = (len(self.axes), *self.widths, len(self.outputs) + self.walls)
        layers: list[np.ndarray] = []
        for rows, columns in pairwise(sizes):
            rows += (PER_POLE * len(self.poles) + FEATURES * self.walls) * (len(layers) == 1)
            glorot = np.sqrt(6 / (rows + columns)) * rng.uniform(-1, 1, (rows, columns))
            layers.append(np.vstack([glorot, np.zeros(columns)]))
        if self.wavenumbers:
            layers[0][:-1] = rng.normal(0, self.wavenumbers, (sizes[1], sizes[0])).T
            layers[0][-1] = rng.uniform(-np.pi, np.pi, sizes[1])
            layers[-1] *= 0.1  # start near the uniform stream
        return [layer.astype(np.float32) for layer in layers]

    def adopted(self, layers: list[np.ndarray]) -> list[np.ndarray]:
        """The weights of a network that is like this one, but for its corners."""
        first, second, *others = layers
        added, kept = PER_POLE * len(self.poles), FEATURES * self.walls + 1
        if len(second) != self.widths[0] + added + kept:
            blank = np.zeros((added, second.shape[1]), second.dtype)
            second = np.vstack([second[: self.widths[0]], blank, second[-kept:]])
        return [first, second, *others]

    def apply[T](self, weights: Weights, points: Inputs, use: Callable[[Outputs], T]) -> T:
        """Call `use` on the outputs at `points`, carrying only the derivatives that it reads."""
        wanted: set[str] = set()

        def record(name: str) -> Array:
            wanted.add(name)
            return jnp.zeros((len(self.outputs), len(points)), points.dtype)

        def of_walls() -> Outputs:
            if not self.walls:
                return {}
            layers = Layers(*self.layers)
            distances = layers.distances(points, self.space)
            flux = weights[-1][-1, len(self.outputs) :]  # a bias alone, so the same everywhere
            return layers.shapes(distances, flux) | {"features": layers.features(distances)}

        jax.eval_shape(lambda: use(self._outputs(record) | of_walls()))
        names, walls = jets.closure(wanted, self.space), of_walls()
        partials = self._forward(weights, points, names, walls.get("features"))
        return use(self._outputs(partials.__getitem__) | walls)

    def _outputs(self, partial: Callable[[str], Array]) -> Outputs:
        def derivative(name: str) -> Array:
            return reduce(jnp.add, map(partial, jets.summands(name, self.space)))

        together = Jet(derivative, self.space)
        groups = [name.partition(":")[0] for name in self.outputs]
        fields = {
            group: together[i if group in self.outputs else slice(i, i + groups.count(group))]
            for group, i in {group: groups.index(group) for group in groups}.items()
        }
        return fields | {name: fields[name].times(gain) for name, gain in self.gains}

    def _forward(
        self, weights: Weights, points: Inputs, names: tuple[str, ...], features: Jet | None
    ) -> Partials:
        first, second, *others = map(jnp.asarray, weights)
        phase = first[:-1].T @ points.T + first[-1, :, None]
        if self.wavenumbers:
            signs, slopes = (1, 1, -1, -1, 1), [jnp.sin(phase), jnp.cos(phase)] * 3
        else:
            signs, slopes = (1, 1, 1, 1, 1), jets.tanh_slopes(jnp.tanh(phase))
        # The phase is linear in the point, so a derivative of the first layer is a slope times
        # a constant per neuron. That constant goes into the next matrix, where it costs nothing.
        factor = dict(zip(self.axes, first[:-1], strict=True))
        factor["L"] = reduce(jnp.add, (factor[axis] ** 2 for axis in self.space))
        z, last = {}, -1 - FEATURES * self.walls
        for name in names:
            order = len(name) + name.count("L")
            matrix = reduce(jnp.multiply, (factor[axis] for axis in name), second[: len(phase)].T)
            z[name] = (signs[order] * matrix) @ slopes[order]
            if len(self.poles) and not set(name) & set("Lt"):
                z[name] += second[len(phase) : last].T @ _around(self.poles, points, name)
            if features:
                z[name] += second[last:-1].T @ features.derivative(name)
        z[""] += second[-1, :, None]
        for layer in others:
            z = _linear(layer[:-1], jets.tanh(z, self.space))
            z[""] += layer[-1, :, None]
        return z


def _around(poles: Any, points: Inputs, name: str) -> Array:
    """A derivative of a source's and two dipoles' potentials, none of which has a Laplacian."""
    x, y, radius = jnp.asarray(poles).T[:, :, None]
    dx, dy = points[:, 0] - x, points[:, 1] - y
    square, order = dx**2 + dy**2, len(name)
    powers = [(1 + 0 * dx, 0 * dx)]  # of 1/z, as real and imaginary part
    for _ in range(order + 1):
        a, b = powers[-1]
        powers.append(((a * dx + b * dy) / square, (b * dx - a * dy) / square))

    def turned(real: Array, imaginary: Array) -> tuple[Array, Array]:
        for _ in range(name.count("y")):  # ∂/∂y is i ∂/∂z
            real, imaginary = -imaginary, real
        return real, imaginary

    factor = (-1) ** order * math.factorial(order)
    dipoles = (factor * radius * part for part in turned(*powers[order + 1]))
    source = -factor / order * turned(*powers[order])[0] if order else jnp.log(square) / 2
    return jnp.concatenate([*dipoles, 0.5 * source])


@jax.custom_vjp
def _linear(matrix: Array, h: Partials) -> Partials:
    return _times_each(matrix.T, h)


def _linear_forward(matrix: Array, h: Partials) -> tuple[Partials, tuple[Array, Partials]]:
    return _times_each(matrix.T, h), (matrix, h)


def _linear_backward(saved: tuple[Array, Partials], seeds: Partials) -> tuple[Array, Partials]:
    matrix, h = saved
    of_matrix = jax.lax.platform_dependent(
        cpu=lambda: reduce(jnp.add, (h[name] @ seeds[name].T for name in h)),
        default=lambda: _side_by_side(h) @ _side_by_side(seeds).T,
    )
    return of_matrix, _times_each(matrix, seeds)


_linear.defvjp(_linear_forward, _linear_backward)


def _times_each(matrix: Array, h: Partials) -> Partials:
    def separately() -> Partials:
        # XLA's fast kernel takes no transposed left operand, hence the barrier and our own adjoint.
        plain = jax.lax.optimization_barrier(matrix)
        return {name: plain @ value for name, value in h.items()}

    def at_once() -> Partials:
        return dict(zip(sorted(h), jnp.split(matrix @ _side_by_side(h), len(h), 1), strict=True))

    # One product saves a GPU its launches, and costs a CPU more in copies than it saves.
    result: Partials = jax.lax.platform_dependent(cpu=separately, default=at_once)
    return result


def _side_by_side(h: Partials) -> Array:
    return jnp.concatenate([h[name] for name in sorted(h)], 1)
