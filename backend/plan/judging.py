"""The numbers by which a solution is chosen, checked and judged."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Choice:
    """An imbalance is the equations' median residual over their median terms.

    Steady flows reach 0.001 to 0.03, or 0.1 with noise. Shedding wakes leave 0.07 to 0.13 without
    their harmonics and 0.02 with them, and turbulent flows over 0.3.
    """

    laminar_reynolds: float = 5000.0  # up to which a steady flow is tried,
    steady_stress: float = 2e-3  # unless larger stresses are measured
    promising: float = 0.06  # halfway through that trial
    steady_misfit: float = 0.02  # beyond noise, of the velocity's variation
    no_worse: float = 1.1  # a doubtful steady flow's held-out error, over a free closure's
    default_starts: int = 2  # of the harmonic model, if it was not asked for
    fewest_steps: int = 2500  # with which it is then tried
    surely_steady: float = 0.02
    steady: float = 0.05
    noisy_steady: float = 0.15
    noisy_steady_volume: float = 0.08  # of means, where steady flows reach 0.03 and wakes 0.11
    periodic: float = 0.08
    periodic_over_steady: float = 0.5
    hopeless: float = 0.35
    judged: float = 0.4  # the share of the steps after which a start may be given up
    least_amplitude: float = 0.1  # in the twentieth of the area that fluctuates most
    most_disagreement: float = 0.05  # two deviations of the replicas' frequencies
    worse_than_spline: float = 0.03  # a held-out error that counts, if a spline's is smaller
    little_better: float = 0.45  # a held-out error over a spline's, at which a plane may leak,
    negligible: float = 0.005  # unless it is below this


@dataclass(frozen=True)
class Check:
    held_one_in: int = 8  # places or groups, by each fold
    most_held: int = 100
    largest_group: float = 0.35  # of the probes; a larger one cannot be spared
    scarce: float = 0.1  # of the probes: if more are held out, they must be trained on in the end
    most_checked: int = 1000  # probes of a fold
    spline_neighbours: int = 60
    confirmed_wild: float = 4.0  # times the typical error at held-out probes
    wild: float = 6.0  # medians of the misfit
    least_wild: float = 0.1
    widest_gap: float = 1.2  # of the probes' spacing, beyond which the flow is extrapolated
    corner_gap: float = 1.5  # spacings from any probe, outside the hull of the probes and walls
    most_corners: float = 0.04  # of default bounds; if more lies that far off, it stays blank
    many: int = 1000  # probes, which the networks cannot all pass through
    least_variation: float = 0.1
    farthest_reach: float = 2.0  # of the flow from the probes, over the held-out ones'
    tame: float = 0.93  # the quantile at which misses are capped
    least_signal: float = 1.5  # an identified coefficient's term over the equation's residual
    alignment: float = 0.1  # the usual cosine between the residual and a term


@dataclass(frozen=True)
class Expectation:
    """Fitted to the true errors of benchmarks/first_contact.py and accuracy.py."""

    freedoms: int = 150  # of a reconstruction, through which the probes' noise reaches it
    unseen: float = 1.5  # the error gathers in small regions, which few held-out probes touch
    unseen_in_volume: float = 0.8  # there they are many, and weighted by their share of it
    viscous_terms: float = 3.0  # their size, over ν U / L²
    usual_pressure: float = 0.05
    usual_friction: float = 0.1  # of ν U / L

    usual_layer_friction: float = 1e-3  # on a turbulent wall

    # Of the replicas' widening for the velocity
    pressure_widening: float = 0.6
    friction_widening: float = 0.8
    wall_pressure_widening: float = 0.2
    force_widening: float = 0.2
    contour_widening: float = 0.4
    layer_widening: float = 1.5  # of turbulent friction; not a share, but the widening itself
    stereo_widening: float = 2.0  # likewise

    pressure_from_residual: float = 0.3
    pressure_from_velocity: float = 0.4
    pressure_from_stresses: float = 0.7
    pressure_from_layers: float = 0.2  # only the stress across them counts, a quarter of the whole
    pressure_from_closure: float = 0.2  # of the stresses that a closure gives
    pressure_from_modes: float = 0.055  # and of shedding's, whose potential part no mean shows
    period_from_pressure: float = 0.25  # of its relative error
    hidden_pressure: float = 0.12  # of a turbulent wall's pressure, from velocity alone
    unmeasured: float = 0.02  # a flow in a direction that no probe sees
    unmeasured_if_closed: float = 0.2
    friction_at_corners: float = 0.04
    friction_at_bends: float = 0.0025  # times the curvature,
    bend_reach: float = 0.05  # as seen over this distance either way
    friction_on_triangles: float = 0.025  # which only stand for the wall
    friction_without_grip: float = 0.5  # as a wall's layer becomes too thin to follow
    friction_from_slip: float = 4.0
    local_friction_error: float = 0.03  # a share, beyond which its errors cancel along a wall
    wall_pressure_from_imbalance: float = 0.35
    # Errors of either sign partly cancel round a body.
    force_from_walls: float = 0.5
    force_from_pressure: float = 0.4
    force_from_circulation: float = 0.3
    force_from_contours: float = 2.0


@dataclass(frozen=True)
class Verdict:
    """Each limit lies between what sound flows reach and what users' slips give."""

    most_leak: float = 0.3  # the probes' divergence over their gradients
    most_misfit: float = 0.1  # beyond noise, of the velocity's variation
    most_unseen: float = 0.25  # likewise
    most_wild: float = 0.2  # of the probes
    most_residual: float = 0.12  # of the equation's terms
    most_forcing: float = 0.03  # likewise, ahead of a body
    most_creeping_forcing: float = 0.5
    steady_reynolds: float = 20.0  # below that, nothing fluctuates of itself
    most_slip: float = 0.025
    most_flux: float = 0.15
    most_tap_misfit: float = 0.3  # of the dynamic pressure
    most_velocity_error: float = 0.2
    most_error: float = 0.4
    moving: float = 0.1  # the speed of a probe that cannot lie in a solid


@dataclass(frozen=True)
class Loads:
    spacing: float = 0.01  # the longest step along a wall
    pressure_under_layers: bool = True  # an unresolved layer passes on the pressure above it
    weakest_lobe: float = 0.005  # of the largest friction: a sign change to less is noise
    # Of the way from the bodies to the outermost probes
    contours: tuple[float, ...] = (0.6, 0.7, 0.8, 0.9)
    least_known: float = 0.5  # of a contour, where the pressure follows from Bernoulli's law
    most_head_loss: float = 0.1  # of the dynamic pressure, within Bernoulli's reach


@dataclass(frozen=True)
class Suggestion:
    reach: float = 1.5  # of the gap to the nearest probe: how far a new one tells about the error
    noise: float = 0.05  # this and the next two are of the mean variance
    floor: float = 0.01
    disagreement: float = 0.25
    slowest: float = 0.2  # a squared speed
