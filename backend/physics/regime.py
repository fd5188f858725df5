"""What kind of problem it is, as far as the probes, walls and viscosity tell."""

from typing import NamedTuple

import numpy as np
from scipy.spatial import KDTree

from flowmend.backend.geometry.domain import Domain, Wall
from flowmend.backend.problem.scales import Scales

LAMINAR_REYNOLDS = 1000  # on the length scale


class Regime(NamedTuple):
    dense: bool = False  # the probes resolve the flow by themselves
    walls: bool = False
    free_stream: bool = False  # there are bodies, and no other walls with friction
    turbulent: bool = False
    bodies: bool = False
    slip: bool = False  # some wall is free of shear
    leaky: bool = False


def regime_of(domain: Domain, dense: bool, reynolds: float, leaky: bool) -> Regime:
    bodies, others = domain.bodies, [wall for wall in domain.walls if not wall.of_body]
    return Regime(
        dense,
        walls=bool(domain.walls),
        free_stream=bool(bodies) and all(wall.slip for wall in others),
        turbulent=reynolds > LAMINAR_REYNOLDS,
        bodies=bool(bodies),
        slip=any(wall.slip for wall in domain.walls),
        leaky=leaky,
    )


def layer_is_resolved(wall: Wall, probes: KDTree, scales: Scales, reynolds: float) -> bool:
    """A thick laminar layer follows from the equations. A thinner one needs probes inside it."""
    gaps = probes.query(wall.at(np.linspace(0, wall.arc[-1], 200))[0])[0]
    # Cf/2 is about 0.013 Re^(-1/7), and the viscous sublayer five wall units thick.
    sublayer = 5 / (reynolds * np.sqrt(0.013 * reynolds ** (-1 / 7)))
    return bool(np.quantile(gaps, 0.9) <= scales.length * min(reynolds**-0.5, sublayer))
