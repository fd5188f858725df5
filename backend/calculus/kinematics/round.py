"""An axisymmetric flow, seen in the plane z = 0 through its axis.

Its fields are Cartesian fields in three dimensions, so no equation needs a term in 1/r. With ξ
along the axis and η across it, the network takes ξ and q = √(η² + z² + core²): whatever it gives is
even and smooth across the axis. Fields are kept as formulas, which are differentiated exactly.
"""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache, reduce
from typing import NamedTuple

import jax.numpy as jnp
from jax import Array

from flowmend.backend.calculus.jets import Jet
from flowmend.backend.calculus.kinematics.base import Kinematics
from flowmend.backend.calculus.network import Outputs
from flowmend.backend.shapes import Inputs


class Monomial(NamedTuple):
    """Powers of η, z and q, times a derivative of an output along the network's own axes."""

    eta: int = 0
    z: int = 0
    q: int = 0
    output: str = ""
    partial: str = ""


@dataclass(frozen=True)
class Formula:
    terms: tuple[tuple[Monomial, float], ...] = ()

    @staticmethod
    def of(terms: Iterator[tuple[Monomial, float]]) -> "Formula":
        sums: dict[Monomial, float] = defaultdict(float)
        for monomial, factor in terms:
            sums[monomial] += factor
        return Formula(tuple((own, factor) for own, factor in sums.items() if abs(factor) > 1e-12))

    def __add__(self, other: "Formula") -> "Formula":
        return Formula.of(iter(self.terms + other.terms))

    def __sub__(self, other: "Formula") -> "Formula":
        return self + other * -1.0

    def __mul__(self, other: "Formula | float") -> "Formula":
        """Only one of the two may hold outputs."""
        others = other.terms if isinstance(other, Formula) else ((Monomial(), other),)
        return Formula.of(
            (
                Monomial(
                    a.eta + b.eta, a.z + b.z, a.q + b.q, a.output + b.output, a.partial + b.partial
                ),
                f * g,
            )
            for a, f in self.terms
            for b, g in others
        )

    def along(self, axis: str) -> "Formula":
        """The derivative along an axis of the network: x is ξ, and y is q."""
        terms = [(a._replace(partial="".join(sorted(a.partial + axis))), f) for a, f in self.terms]
        terms += [(a._replace(q=a.q - 1), f * a.q) for a, f in self.terms if axis == "y"]
        return Formula.of(iter(terms))

    def across(self, name: str) -> "Formula":
        """The derivative along η or z."""
        powers = ((a, getattr(a, name), f) for a, f in self.terms)
        direct = Formula.of((a._replace(**{name: n - 1}), f * n) for a, n, f in powers)
        return direct + self.along("y") * _power(**{name: 1, "q": -1})


def _power(eta: int = 0, z: int = 0, q: int = 0) -> Formula:
    return Formula(((Monomial(eta, z, q), 1.0),))


def _output(name: str) -> Formula:
    return Formula(((Monomial(output=name), 1.0),))


@dataclass(frozen=True)
class Round(Kinematics):
    """The axis runs through the origin."""

    name = "round"
    space = "xyz"
    direction: tuple[float, ...]
    core: float
    middle: float  # of the radii
    swirl: bool = False

    @property
    def moving(self) -> str:
        return "xyz" if self.swirl else "xy"

    @property
    def velocity_outputs(self) -> tuple[str, ...]:
        return ("psi", *["swirl"] * self.swirl)

    def inputs(self, points: Inputs) -> Inputs:
        xi, _, q = self._coordinates(points)
        return jnp.column_stack([xi, q - self.middle, points[:, 2:]])

    def velocity(self, outputs: Outputs, points: Inputs) -> Jet:
        """Stokes's stream function is r²/2 times the output."""
        f = _output("psi") * self._per_radius
        axial = f + f.along("y") * (_power(q=1) - _power(q=-1) * self.core**2) * 0.5
        parts = [axial, _output("psi").along("x") * -0.5, _output("swirl")]
        return self._vector(parts, outputs, points)

    def held(self, outputs: Outputs, points: Inputs, stream: Array) -> Outputs:
        """A wall's flux is r² times the mean speed within r. With 4d² added, that has no pole."""
        q = Jet.position(self.inputs(points), "xy")[1].plus(self.middle)
        squares = (q * q + outputs["squared_distance"].times(4)).plus(1e-5 - self.core**2)
        speed = outputs["flux"] * squares.through(jnp.reciprocal)
        on_walls = speed.plus(-stream @ jnp.array(self.direction)).times(1 / self._per_radius)
        psi = on_walls + outputs["hold"] * (outputs["psi"] - on_walls)
        return {"psi": psi} | ({"swirl": outputs["swirl"] * outputs["grip"]} if self.swirl else {})

    def scalar(self, outputs: Outputs, points: Inputs, name: str) -> Jet:
        return self._jet(_output(name), outputs, points)

    def vector_outputs(self, name: str) -> tuple[str, ...]:
        return tuple(f"{name}_{part}" for part in "arw"[: len(self.moving)])

    def vector(self, outputs: Outputs, points: Inputs, name: str) -> Jet:
        return self._vector(list(map(_output, self.vector_outputs(name))), outputs, points)

    def tensor_outputs(self, name: str) -> tuple[str, ...]:
        parts = ("all", "aa", "ar", "rr", *("aw", "rw") * self.swirl)
        return tuple(f"{name}_{part}" for part in parts)

    def tensor(self, outputs: Outputs, points: Inputs, name: str) -> Jet:
        bases = dict(zip("arw", self._bases, strict=True))

        def entry(i: int, j: int) -> Jet:
            whole, *others = self.tensor_outputs(name)
            formula = _output(whole) * float(i == j)
            for own in others:
                a, b = bases[own[-2]], bases[own[-1]]
                formula += _output(own) * (a[i] * b[j] + a[j] * b[i]) * 0.5
            return self._jet(formula, outputs, points)

        upper = cache(entry)
        rows = ([upper(*sorted((i, j))) for j in range(3)] for i in range(3))
        return Jet.vector([Jet.vector(row) for row in rows])

    @property
    def _per_radius(self) -> float:
        """Far from the axis, outputs that are multiplied by r would otherwise have to be tiny."""
        return 1 / max(self.middle, 1.0)

    @property
    def _bases(self) -> list[list[Formula]]:
        """Cartesian components of the axis, the radius, and the radius turned about the axis."""
        (c, s), one = self.direction, _power()
        eta, z = _power(eta=1) * self._per_radius, _power(z=1) * self._per_radius
        return [[one * c, one * s, Formula()], [eta * -s, eta * c, z], [z * s, z * -c, eta]]

    def _vector(self, parts: list[Formula], outputs: Outputs, points: Inputs) -> Jet:
        pairs = list(zip(parts, self._bases[: len(self.moving)], strict=False))
        formulas = (sum((part * basis[i] for part, basis in pairs), Formula()) for i in range(3))
        return Jet.vector([self._jet(formula, outputs, points) for formula in formulas])

    def _coordinates(self, points: Inputs) -> tuple[Array, Array, Array]:
        (c, s), x, y = self.direction, points[:, 0], points[:, 1]
        eta = c * y - s * x
        return c * x + s * y, eta, jnp.sqrt(eta**2 + self.core**2)

    def _jet(self, formula: Formula, outputs: Outputs, points: Inputs) -> Jet:
        _, eta, q = self._coordinates(points)
        power = cache(lambda of_eta, of_q: eta**of_eta * q**of_q)

        def derivative(name: str) -> Array:
            factors: dict[tuple[str, str], list[Array]] = defaultdict(list)
            for own, factor in _derivative(formula, "".join(sorted(name)), self.direction).terms:
                if not own.z:
                    factors[own.output, own.partial].append(factor * power(own.eta, own.q))
            terms = (
                reduce(jnp.add, parts) * outputs[output].derivative(partial)
                for (output, partial), parts in factors.items()
            )
            return reduce(jnp.add, terms) if factors else jnp.zeros_like(eta)

        return Jet(derivative, self.space)


@cache
def _derivative(formula: Formula, name: str, direction: tuple[float, ...]) -> Formula:
    if not name:
        return formula
    (c, s), inner = direction, _derivative(formula, name[1:], direction)
    if name[0] == "L":
        return sum((_derivative(inner, axis * 2, (1.0, 0.0)) for axis in "xyz"), Formula())
    if name[0] in "xy":
        along, across = (c, -s) if name[0] == "x" else (s, c)
        return inner.along("x") * along + inner.across("eta") * across
    return inner.across("z") if name[0] == "z" else inner.along("t")
