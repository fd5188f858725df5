"""The settings as editors see them. `scripts/options` writes this file: do not edit it."""

# fmt: off
from collections.abc import Sequence
from typing import TypedDict


class ReadingOptions(TypedDict, total=False):
    velocity: str | None
    """The velocity array, its components separated by commas, or one component or the speed alone.
    Default: found by name."""
    columns: str | None
    """Which column holds what, where the names do not settle it, as in y=Y2,t=T. With nothing after
    the =, no column does."""
    length_unit: str | None
    """Unit of the positions, if the file states none. Choices: m, cm, mm, um, in, ft, px."""
    velocity_unit: str | None
    """Unit of the velocities, if the file states none. Choices: m/s, cm/s, mm/s, um/s, in/s, ft/s,
    px/s, px/frame, m/frame, mm/frame."""
    pixel_scale: float | None
    """Metres per pixel."""
    pulse_separation: float | None
    """Seconds between the two images of a pair."""
    frame_interval: float | None
    """Time from one snapshot to the next, if the files state no times."""
    flip_y: bool | None
    """Turn y over, and with it v and uv: for y that points down the image."""
    keep_replaced: bool | None
    """Count the vectors that the PIV program filled in as valid."""
    average: bool | None
    """Reduce a series of snapshots to its mean and Reynolds stresses."""


class Options(ReadingOptions, total=False):
    viscosity: float | None
    """Kinematic viscosity: in m2/s if the data's units are stated or given, even as mm. Otherwise
    in the data's own units, or 1/Re if they are dimensionless."""
    model: str | None
    """The equations. With auto, the strongest that the data support: unsteady if they have times;
    else steady or harmonic if those hold; else turbulent at a high Reynolds number; else stresses
    if they have uu, uv and vv, and otherwise forcing or eddy. Choices: auto, steady, forcing, eddy,
    turbulent, stresses, harmonic, unsteady. Default: auto."""
    closure: str | None
    """What guides the turbulent model's eddy viscosity: the transport equation of Spalart and
    Allmaras, or nothing but smoothness and the law of the wall. Choices: spalart-allmaras, free.
    Default: spalart-allmaras."""
    effort: str | None
    """How long to train: quick takes 0.4 times the standard's steps, and best up to 4 times. With
    quick, auto does not look for shedding. Choices: quick, standard, best. Default: standard."""
    uncertainty: bool | None
    """Add error bars to fields, forces and coefficients. Takes up to three times as long."""
    bounds: Sequence[float] | None
    """The box to reconstruct, in m if the data have units; with Z0 and Z1 for a volume. Default:
    the probes' extent, out to the walls just beside them."""
    axis: Sequence[float] | None
    """Two points on the axis of an axisymmetric flow. The data may lie on both sides of it, and w
    is the swirl."""
    time_range: Sequence[float] | None
    """The times to reconstruct. Default: all."""
    probe_spacing: float | None
    """Use only the points nearest to a grid of this spacing."""
    probe_count: int | None
    """Use only this many points, chosen at random."""
    holes_are_walls: bool | None
    """The holes in the data's mesh are solid bodies."""
    wall_unit: str | None
    """Unit of the positions of walls and taps, if their files state none. Choices: m, cm, mm, um,
    in, ft, px."""
    wall_conditions: str | None
    """One for each wall, separated by spaces: 0 for a wall at rest, slip for a slip wall or a line
    of symmetry, or the wall's own speed. That counts anticlockwise on a closed wall, else towards
    rising x (rising y if the wall is upright). With an axis, spin=RATE turns it about that, in
    radians per unit of time. In a volume, velocity=U,V,W makes it slide. Default: all at rest."""
    frequency: float | None
    """The measured shedding frequency, in cycles per unit of time. Default: found."""
    identify: Sequence[str] | None
    """Coefficients of the unsteady equations to find from the data. Choices: viscosity,
    convection."""
    noise: float | None
    """Standard deviation of the error in each velocity component. Default: estimated."""
    steady_inlet: bool | None
    """The inflow does not fluctuate: no forcing or stress where it enters."""
    pressure_unit: str | None
    """Unit of measured pressures. With auto, it is the one in the column's name, else kinematic
    (pressure over density). Choices: auto, kinematic, Pa, Cp. Default: auto."""
    pressure_origin: Sequence[float] | None
    """Where the pressure is zero if none is measured. Default: a point at the inflow."""
    density: float | None
    """In kg/m3, for data in m and m/s. Adds results in Pa and N/m."""
    reference_speed: float | None
    """The free-stream speed. Adds Cp and Cf."""
    reference_length: float | None
    """The chord or diameter. With speed and direction, adds Cd, Cl and Cm."""
    reference_area: float | None
    """Of a body in a volume. With speed and direction, adds Cd, Cl and Cs."""
    reference_direction: float | None
    """The free stream's direction, in degrees anticlockwise from +x. Speeds alone need it."""
    reference_pressure: float | None
    """Free-stream pressure for Cp, in the unit of the measured pressures. Default: from Bernoulli's
    law at the inflow."""
    moment_centre: Sequence[float] | None
    """The point that moments are taken about. Default: each centroid."""
    resolution: int | None
    """Output points along the longest side. Default: 257, or 129 for a time series; in a volume, as
    many as keep it quick to draw."""
    frames: int | None
    """Output times of an unsteady flow. Default: enough to follow the flow."""
    suggestions: int | None
    """How many places to suggest for further probes. Default: 10."""
    recipe: str | None
    """The network and optimiser. Those of the papers take hours. Choices: flowmend, mean-flow-
    paper, identification-paper. Default: flowmend."""
    steps: int | None
    """Training steps, instead of the number that effort gives."""
    polish: int | None
    """Most L-BFGS-B iterations after training, in double precision. Default: the recipe's."""
    seed: int | None
    """Seed of the starting weights and the sampling."""
    device: str | None
    """With auto, a GPU if JAX has one, else the CPU. Choices: auto, cpu, gpu. Default: auto."""
    workers: int | None
    """Share the windows of a long record, or the tiles of a large volume, among this many local
    Dask workers. Default: train in this process."""
    scheduler: str | None
    """The address of a Dask scheduler, whose workers then share the windows or tiles."""
