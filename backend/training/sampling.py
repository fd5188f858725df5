"""The points of each training step, drawn on the host so that shapes never depend on the data."""

from typing import Any

import jax
import numpy as np

from flowmend.backend.problem.problem import Problem
from flowmend.backend.problem.windows import covered
from flowmend.backend.tables import Table, coordinates, take
from flowmend.backend.training.pools import Guess, Pools

Batch = dict[str, dict[str, Any]]  # some rows of each pool; none of one that the problem lacks
Sizes = dict[str, int]  # points of each pool in a step


class Sampler:
    """Feeds one network, which covers `window`.

    `probes` are the problem's, with a column `trust_` for each measured one.
    """

    def __init__(
        self,
        problem: Problem,
        probes: Table,
        window: np.ndarray,
        rng: np.random.Generator,
        guess: Guess | None = None,
    ) -> None:
        def shuffled(table: Table) -> Table:
            rows = covered(window, problem.windows, coordinates(table, problem.axes))
            return take(table, rng.permutation(np.flatnonzero(rows)))

        pools = Pools(problem, window)
        spread = pools.spread(rng)
        wall, near = pools.walls(rng)
        near = near if len(near) else np.roll(spread, pools.size // 3, 0)
        self._near_wall, self._near_share = pools.interior(near, guess), problem.tuning.near_wall
        inlet = pools.inlet(rng)
        probes = shuffled(probes | {"row": np.arange(len(probes["x"]))})
        self._rows, self._all_probes = probes["row"], pools.measured(probes, problem.measured)
        taps = shuffled(problem.taps)
        if problem.tapped and not len(taps["p"]):  # all windows need batches of one shape
            taps = take(problem.taps, slice(1)) | {"p": np.full(1, np.nan)}
        self._pools = {
            "interior": pools.interior(spread, guess),
            "wall": wall,
            "inlet": inlet,
            "probes": self._all_probes,
            "taps": pools.measured(taps, ("p",), problem.scales.pressure_offset),
        }

    def withhold(self, probes: np.ndarray) -> None:
        """From now on, the network sees all of the problem's probes but those marked."""
        self._pools["probes"] = take(self._all_probes, ~probes[self._rows])

    def batches(self, sizes: Sizes, first: int, steps: int) -> Batch:
        """The batches of `steps` steps, stacked. Each pool is read round and round."""

        def read(pool: Table, size: int) -> Table:
            count = len(pool["points"])
            size *= count > 0
            rows = np.arange(first * size, (first + steps) * size) % max(count, 1)
            found = {name: part.take(rows.reshape(steps, size), 0) for name, part in pool.items()}
            if "trust" in found:
                found["trust"][:, count:] = 0  # a measurement counts once in a step
            return found

        near = int(sizes["interior"] * self._near_share)
        sizes = sizes | {"interior": sizes["interior"] - near}
        batch = {name: read(pool, sizes[name]) for name, pool in self._pools.items()}
        for name, part in read(self._near_wall, near).items():
            batch["interior"][name] = np.concatenate([batch["interior"][name], part], 1)
        return batch

    def batch(self, sizes: Sizes) -> Batch:
        """One batch, with no more rows of measurements than there are."""
        measured = {name: len(own["trust"]) for name, own in self._pools.items() if "trust" in own}
        sizes = sizes | {name: min(sizes[name], count) for name, count in measured.items()}
        batch: Batch = jax.tree.map(lambda part: part[0], self.batches(sizes, 0, 1))
        return batch
