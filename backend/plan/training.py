"""The numbers of training that all models share."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Networks:
    time_wavenumber: float = 0.6  # over that in space
    starting_viscosity: float = 0.01
    creeping_pressure: float = 2.0  # over ν U / L


@dataclass(frozen=True)
class Sampling:
    """Points per step, and where they lie."""

    interior: int = 128
    probes: int = 256
    few_probes: int = 64  # if there are no more than that
    wall: int = 64
    taps: int = 64
    inlet: int = 16
    pool: int = 2**17  # points that are drawn once, and read round and round
    volume_pool: int = 2**16  # fewer, since triangles are slow to ask
    wall_layer: float = 0.15  # the mean distance of the points drawn near walls
    oncoming_layer: tuple[float, float] = (3.0, 0.1)  # a body's, over √Re, and its least
    usual_reynolds: float = 100.0  # while the viscosity is unknown
    entering: float = 0.5  # the least cosine between the flow and the bounds' normal at an inlet


@dataclass(frozen=True)
class Schedule:
    """Shares are of the steps."""

    quick: float = 0.4  # of the standard's work
    best: float = 4.0
    fewest_steps: int = 700  # rather than train for less, do without further replicas
    most_replicas: int = 8
    warm_up: int = 100  # steps
    decay: float = 0.85
    decay_power: float = 1.5
    rate_range: float = 2.0  # the most that the number of steps changes the peak rate by
    held: float = 0.25  # before coefficients move: a shapeless flow drives the viscosity to zero
    checked: float = 0.5  # after which scarce probes are checked, and then all trained on
    converged_misfit: float = 5e-4
    converged_residual: float = 1.5e-3
    hurry: int = 4  # how much faster the schedule then runs
    # Over that of the weights, for the viscosity, which may start decades off, λ and the frequency
    coefficient_rates: tuple[float, float, float] = (1.0, 0.3, 0.15)


@dataclass(frozen=True)
class Soap:
    momentum: float = 0.7  # per step, as are the memories
    memory: float = 0.965  # of the gradient's square
    factor_memory: float = 0.98
    period: int = 10  # steps between new bases
    clip: float = 3.0  # times the gradient's usual size,
    clipped_from: int = 100  # once that is known
    drift_steps: int = 140  # over which the drift is averaged
    drift_gain: float = 12.0  # over the step itself,
    drift_onset: int = 1000  # which it reaches after so many steps
    most_drift: float = 1.5  # with its gain; a step of Adam's is at most about 1


@dataclass(frozen=True)
class Noise:
    weight_times_variance: float = 0.1
    first_variance: float = 0.1
    memory: float = 0.98  # of the running variance, per step
    wild: float = 5.0  # deviations of the noise, beyond which a misfit is discounted
    first_wild: float = 2.0
    least: float = 0.008  # a half-trained network misses clean probes by as much
    averaging_probes: float = 20_000.0  # fewer average out less of their noise, so count for less
    plenty: int = 2500  # probes, of which a fold can be spared for good
    disturbance: float = 0.25  # of the noise: the replicas' spread is widened afterwards
    prior_range: float = 3.0  # the replicas behind error bars differ in their belief in the priors


@dataclass(frozen=True)
class Costs:
    """Mostly the squares beyond which a cost flattens, so that the data can overrule it."""

    large_residual: float = 0.1  # not squared
    creeping_reynolds: float = 8.0  # below which a residual is set against the viscous terms
    leak: float = 3e-3  # weighted
    vorticity: float = 0.01
    oncoming: float = 0.1
    first_oncoming: float = 100.0  # times that
    forcing: float = 0.1
    correction: float = 0.01
    curl: float = 1.0
    stress_curvature: float = 3.0
    stereo: float = 0.1  # the weight of a stereo w, which is noisier than u and v
    smooth_stereo: float = 1e-5  # and that of its curvature
    stereo_curvature: float = 30.0
    wall: float = 4.0  # times a wild probe's
    wall_weight: float = 0.3  # over the data's
    least_wall_weight: float = 10.0
    first_grip: float = 1e-3


@dataclass(frozen=True)
class Closure:
    """Of the turbulent model."""

    isotropic: float = 2.4  # the mean normal stress over the shear stress,
    streamwise: float = 0.75  # and the excess of that along the flow
    inner_reach: float = 0.04  # the distance up to which the law of the wall holds
    least_mixing: float = 0.1  # of a mixing length's stress, that the law assumes
    least_eddies: float = 1e-4  # below which the transport's miss is no longer relative,
    least_rate: float = 0.05  # and the like for its terms
    lasting: float = 2e-5  # the share of the belief in usual eddies that outlasts the start
    lasting_smoothness: float = 0.05  # and the like for a smooth flow, away from walls
    # The squared relative misses beyond which a cost flattens
    firm_miss: float = 0.1
    loose_miss: float = 0.3
    first_miss: float = 10.0  # times that of the shear stress


@dataclass(frozen=True)
class Shedding:
    """The vortex street that the harmonic model starts from, in body widths and stream speeds."""

    # Strouhal number and strength of each start. Bluff bodies shed at 0.12 to 0.25.
    starts: tuple[tuple[float, float], ...] = ((0.18, 0.3), (0.13, 0.45), (0.24, 0.3))
    drift: float = 0.7  # the vortices' speed
    formation: float = 0.8  # where the street begins behind the body,
    onset: float = 0.5  # and over what distance
    half_width: float = 0.9
    deficit_widths: float = 3.0  # an unseen body's width, in deviations of its wake's deficit,
    distance: float = 2.0  # and how far it lies ahead of the probes
    weight: float = 3.0  # of the guess, at first
    # The modes' residuals count by (usual / (their vorticity's rate + least)) ** power.
    usual_rate: float = 0.6
    least_rate: float = 0.03
    relative_power: float = 0.6
    power_with_margin: float = 0.35
