"""Walls as a network knows them: a smooth distance to each, and the shapes of the layer on it.

These shapes are part of what a stored network means.
"""

from functools import reduce
from typing import Any, NamedTuple

import jax.numpy as jnp
from jax import Array

from flowmend.backend.calculus.jets import Jet
from flowmend.backend.shapes import Inputs

FEATURES = 3  # for each wall
BUFFER, OUTER = 3.0, 0.1  # where two of them saturate: in inner lengths, and in length scales
EDDIES = 0.2  # the distance at which a wall ceases to limit their size


class Layers(NamedTuple):
    """A row for each wall, in the network's coordinates. Walls that touch count as one.

    The distance is a plane and a sum of hyperboloids, √(|x - centre|² + width²) times a height.
    """

    offset: Any
    slope: Any
    centres: Any
    widths: Any
    heights: Any
    inner: Any  # the length over which the velocity rises linearly
    reach: Any  # and that over which the wall holds the stream function
    flux: Any  # the stream function on the wall, to begin with
    freedom: Any  # a factor on what the training adds to that

    def distances(self, points: Inputs, space: str) -> Jet:
        offsets = points.T[: len(space)] - self.centres[..., None]

        def of_squares(name: str) -> Any:
            if not name:
                return (offsets**2).sum(2) + self.widths[..., None] ** 2
            if name in list(space):
                return 2 * offsets[:, :, space.index(name)]
            return jnp.full((1, 1, 1), 2 * (name in [2 * axis for axis in space]), points.dtype)

        radii = Jet(of_squares, space).through(jnp.sqrt)
        curved = radii.mapped(lambda own: (self.heights[..., None] * own).sum(1))
        plane = Jet.position(points, space).mapped(lambda own: (self.slope[..., None] * own).sum(1))
        return (curved + plane).plus(self.offset)

    def features(self, distances: Jet) -> Jet:
        """All are even in the distance. The logarithm makes the law of the wall a straight line."""
        inner = self.inner[:, None]

        def of(d: Array) -> Array:
            s = self._height(d)
            logarithm = jnp.log1p((d / inner) ** 2) / 4
            return jnp.stack([logarithm - 1, s / (s + BUFFER * inner), s / (s + OUTER)])

        return distances.through(of).mapped(lambda own: own.reshape(-1, own.shape[-1]))

    def shapes(self, distances: Jet, trained_flux: Array) -> dict[str, Jet]:
        """`hold` vanishes on the walls with its slope, `grip` and `eddy_size` without.

        `flux` is that of whichever wall is near.
        """
        count, inner = len(self.inner), self.inner[:, None]

        def product(each: Jet, but: int = -1) -> Jet:
            return reduce(Jet.__mul__, (each[i] for i in range(count) if i != but))

        holds = distances.through(lambda d: jnp.tanh(self._height(d) / self.reach[:, None]))
        shares, squares = holds.times(0).plus(1.0), (distances * distances)[0]
        if count > 1:
            shares = Jet.vector([product(holds, but=i) for i in range(count)]).plus(1e-9)
            shares *= shares.mapped(lambda own: own.sum(0)).through(jnp.reciprocal)
            squares = (shares * distances * distances).mapped(lambda own: own.sum(0))
        flux = self.flux + self.freedom * trained_flux
        return {
            "distances": distances,
            "inner": distances.times(0).plus(self.inner),
            "squared_distance": squares,
            "hold": product(holds),
            "grip": product(distances.through(lambda d: d / jnp.hypot(d, inner))),
            "eddy_size": product(distances.through(lambda d: jnp.tanh(d / EDDIES))),
            "flux": shares.mapped(lambda own: (flux[:, None] * own).sum(0)),
        }

    def _height(self, d: Array) -> Array:
        """The distance far from the wall, and d²/2ℓ at it."""
        inner = self.inner[:, None]
        return jnp.asarray(d**2 / (jnp.sqrt(d**2 + inner**2) + inner))
