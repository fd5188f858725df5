"""What kind of problem it is, as far as the probes, walls and viscosity tell."""

from typing import NamedTuple


class Regime(NamedTuple):
    dense: float = 0.0  # from 0 to 1, as the probes come to resolve the flow by themselves
    turbulent: float = 0.0  # from 0 to 1, as the Reynolds number rises
    walls: bool = False
    bodies: bool = False
    free_stream: bool = False  # there are bodies, and no other walls with friction
    slip: bool = False  # some wall is free of shear
    leaky: bool = False  # the plane's equations failed their check, and are held loosely
    volume: bool = False
    stresses: bool = False  # all those in the plane, or the volume, are measured
    thin: float = 0.0  # from 0 to 1, as turbulent layers become thin
    hasty: bool = False  # the user has asked for a short training
    transport: bool = True  # the eddy viscosity obeys Spalart and Allmaras's equation
