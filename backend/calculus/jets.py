"""Fields that carry their derivatives, and the chain rule that takes them through a layer.

A derivative is named by its axes in alphabetical order, with "L" for a Laplacian: "" is the value,
"xy" is ∂²/∂x∂y and "Lx" is ∇²∂/∂x. Carrying a Laplacian whole, instead of its terms, cuts the
biharmonic operator of a plane flow from 15 derivatives to 9.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache, partial, reduce
from itertools import product
from typing import Any

import jax
import jax.numpy as jnp
from jax import Array

from flowmend.backend.shapes import Field, Inputs

Partials = dict[str, Array]
Slot = str | int  # an axis, or one of the two summed indices of the Laplacian with that number


@dataclass(frozen=True)
class Jet:
    """A scalar, vector or tensor field at some points, which run along the last axis."""

    derivative: Callable[[str], Array]
    space: str

    def __post_init__(self) -> None:
        object.__setattr__(self, "derivative", cache(self.derivative))  # or tracing repeats itself

    @staticmethod
    def vector(components: Sequence["Jet"]) -> "Jet":
        return Jet(
            lambda name: jnp.stack([component.derivative(name) for component in components]),
            components[0].space,
        )

    @staticmethod
    def position(points: Inputs, space: str) -> "Jet":
        places = points.T[: len(space)]

        def derivative(name: str) -> Array:
            slopes = jnp.array([[name == axis] for axis in space], places.dtype)
            return jnp.broadcast_to(slopes, places.shape) if name else places

        return Jet(derivative, space)

    def d(self, axes: str) -> "Jet":
        return Jet(lambda name: self.derivative(axes + name), self.space)

    def __getitem__(self, index: Any) -> "Jet":
        return Jet(lambda name: self.derivative(name)[index], self.space)

    def __neg__(self) -> "Jet":
        return Jet(lambda name: -self.derivative(name), self.space)

    def __add__(self, other: "Jet") -> "Jet":
        return Jet(lambda name: self.derivative(name) + other.derivative(name), self.space)

    def __sub__(self, other: "Jet") -> "Jet":
        return Jet(lambda name: self.derivative(name) - other.derivative(name), self.space)

    def __mul__(self, other: "Jet") -> "Jet":
        return self._product(other, jnp.multiply)

    def __matmul__(self, other: "Jet") -> "Jet":
        """The product of two tensor fields."""
        return self._product(other, lambda a, b: (a[:, :, None] * b).sum(1))

    def _product(self, other: "Jet", multiply: Callable[[Array, Array], Array]) -> "Jet":
        def derivative(name: str) -> Array:
            terms = (
                count * multiply(self.derivative(a), other.derivative(b))
                for (a, b), count in _leibniz(name, self.space).items()
            )
            return reduce(jnp.add, terms)

        return Jet(derivative, self.space)

    def through(self, function: Callable[[Array], Array]) -> "Jet":
        """`function` acts on each value alone, and may add axes in front."""

        def differentiated(own: Callable[[Array], Array]) -> Callable[[Array], Array]:
            return lambda z: jax.jvp(own, (z,), (jnp.ones_like(z),))[1]

        @cache
        def slope(order: int) -> Array:
            return reduce(lambda own, _: differentiated(own), range(order), function)(self.value)

        def derivative(name: str) -> Array:
            terms = (
                count * reduce(jnp.multiply, map(self.derivative, factors), slope(len(factors)))
                for factors, count in _faa_di_bruno(name, self.space).items()
            )
            return reduce(jnp.add, terms)

        return Jet(derivative, self.space)

    def mapped(self, linear: Callable[[Array], Array]) -> "Jet":
        return Jet(lambda name: linear(self.derivative(name)), self.space)

    def plus(self, constant: jax.typing.ArrayLike) -> "Jet":
        """`constant` is a number, or has one for each component."""

        def derivative(name: str) -> Array:
            own = self.derivative(name)
            shape = jnp.shape(constant) + (1,) * (own.ndim - jnp.ndim(constant))
            return own if name else own + jnp.reshape(constant, shape)

        return Jet(derivative, self.space)

    def times(self, constant: jax.typing.ArrayLike) -> "Jet":
        return Jet(lambda name: self.derivative(name) * constant, self.space)

    @property
    def value(self) -> Field:
        return self.derivative("")

    @property
    def gradient(self) -> Field:
        """The first axis is that of the derivative."""
        return jnp.stack([self.derivative(axis) for axis in self.space])

    @property
    def curvature(self) -> Field:
        """All second derivatives, along the first axis."""
        return jnp.stack([self.derivative(a + b) for a, b in product(self.space, repeat=2)])

    @property
    def laplacian(self) -> Field:
        return self.derivative("L")

    @property
    def rate(self) -> Field:
        return self.derivative("t")

    @property
    def divergence(self) -> "Jet":
        return reduce(Jet.__add__, (self[i].d(axis) for i, axis in enumerate(self.space)))

    @property
    def curl(self) -> "Jet":
        """The component that points out of the plane."""
        return self[1].d("x") - self[0].d("y")

    @property
    def whole_curl(self) -> "Jet":
        """Of a vector in three dimensions."""
        x, y, z = (self[i] for i in range(3))
        return Jet.vector([z.d("y") - y.d("z"), x.d("z") - z.d("x"), self.curl])

    def along(self, vector: Field) -> Field:
        """(vector·∇) of this field."""
        terms = (vector[i] * self.derivative(axis) for i, axis in enumerate(self.space))
        return reduce(jnp.add, terms)


def summands(name: str, space: str) -> list[str]:
    """The carried derivatives whose sum is `name`. A bare Laplacian is not worth carrying."""
    return [axis * 2 for axis in space] if name == "L" else ["".join(sorted(name))]


def _partitions(slots: tuple[Slot, ...]) -> Iterator[list[tuple[Slot, ...]]]:
    if not slots:
        yield []
        return
    for blocks in _partitions(slots[1:]):
        yield [slots[:1], *blocks]
        for i, block in enumerate(blocks):
            yield [*blocks[:i], (slots[0], *block), *blocks[i + 1 :]]


def _slots(name: str) -> tuple[Slot, ...]:
    return (*name.replace("L", ""), *range(name.count("L")), *range(name.count("L")))


def _products(blocks: Sequence[tuple[Slot, ...]], space: str) -> Iterator[tuple[str, ...]]:
    """Name one derivative per block, summing over each Laplacian that two blocks share."""
    shared = sorted(
        {s for block in blocks for s in block if isinstance(s, int) and block.count(s) == 1}
    )
    for axes in product(space, repeat=len(shared)):
        axis_of: dict[Slot, str] = dict(zip(shared, axes, strict=True))
        names = [
            "".join(s if isinstance(s, str) else axis_of.get(s, "?") for s in block)
            for block in blocks
        ]
        names = [name.replace("?", "") + "L" * (name.count("?") // 2) for name in names]
        yield from product(*(summands(name, space) for name in names))


@cache
def _faa_di_bruno(name: str, space: str) -> Counter[tuple[str, ...]]:
    """∂ f(z) = Σ count · f⁽ᵏ⁾(z) · (a product of k derivatives of z)."""
    return Counter(
        tuple(sorted(factors))
        for blocks in _partitions(_slots(name))
        for factors in _products(blocks, space)
    )


@cache
def _leibniz(name: str, space: str) -> Counter[tuple[str, ...]]:
    """∂ (a b) = Σ count · (a derivative of a) · (a derivative of b)."""
    slots = _slots(name)
    terms: Counter[tuple[str, ...]] = Counter()
    for sides in product((0, 1), repeat=len(slots)):
        pairs = list(zip(slots, sides, strict=True))
        blocks = [tuple(slot for slot, side in pairs if side == which) for which in (0, 1)]
        terms.update(_products(blocks, space))
    return terms


def closure(names: Iterable[str], space: str) -> tuple[str, ...]:
    """The given derivatives and all that the chain rule needs for them."""
    needed = {factor for name in names for term in _leibniz(name, space) for factor in term}
    return tuple(sorted(needed | {""}))


def _compose(slopes: Sequence[Array], z: Partials, space: str) -> Partials:
    """The derivatives of f(z), from f, f', f''... at z."""
    result = {"": slopes[0]}
    for name in sorted(z.keys() - {""}):
        by_order = defaultdict(list)
        for factors, count in _faa_di_bruno(name, space).items():
            by_order[len(factors)].append(count * reduce(jnp.multiply, (z[f] for f in factors)))
        terms = (slopes[order] * reduce(jnp.add, terms) for order, terms in by_order.items())
        result[name] = reduce(jnp.add, terms)
    return result


def tanh_slopes(t: Array) -> list[Array]:
    """tanh and its first five derivatives, from t = tanh z."""
    s = 1 - t * t
    return [t, s, -2 * t * s, s * (4 - 6 * s), t * s * (24 * s - 8), s * (16 - 120 * s * t * t)]


@partial(jax.custom_vjp, nondiff_argnums=(1,))
def tanh(z: Partials, space: str) -> Partials:
    return _tanh_forward(z, space)[0]


def _tanh_forward(z: Partials, space: str) -> tuple[Partials, tuple[Array, Partials]]:
    t = jnp.tanh(z[""])
    return _compose(tanh_slopes(t), z, space), (t, z)


def _tanh_backward(space: str, saved: tuple[Array, Partials], seeds: Partials) -> tuple[Partials]:
    """δ tanh z = tanh'(z) δz, so the adjoint is Leibniz's rule transposed: less work than JAX's."""
    t, z = saved
    slope = _compose(tanh_slopes(t)[1:], z, space)
    terms = defaultdict(list)
    for name, seed in seeds.items():
        for (of_slope, of_z), count in _leibniz(name, space).items():
            terms[of_z].append(count * seed * slope[of_slope])
    return ({name: reduce(jnp.add, terms[name]) for name in z},)


tanh.defvjp(_tanh_forward, _tanh_backward)
