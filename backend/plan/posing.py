"""The numbers that turn probes and walls into a problem."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Cutting:
    """Lengths are of the domain's size."""

    smallest_wall: float = 1 / 200  # anything smaller is in other units
    speck: float = 1 / 500  # one wall among others that is too small to resolve
    least_wrap: float = 2.0944  # radians that the fluid turns round a body that the bounds clip
    most_cut_off: float = 0.02  # of the probes, behind a wall that ends in the flow
    beside: float = 0.25  # of the probes' extent: default bounds reach a wall this near
    cropped: float = 5.0  # a wall further off was not merely cropped by the bounds
    near_wall: float = 2e-3  # what rounding does to the position of a tap
    off_wall: float = 1e-2  # the most that a tap is moved,
    off_small_wall: float = 2e-2  # or this share of the walls' size
    on_axis: float = 2e-3  # of an outline's largest radius
    asymmetry: float = 0.1  # of its mean radius, between an outline and its mirror image
    longest_stride: float = 0.5  # of its size, from one outline of a moving wall to the next
    beyond_outlines: float = 0.5  # of the time between two, for which its motion is carried on
    origin_clearance: float = 0.1  # of the length scale, between the pressure's origin and walls
    # Of surfaces
    longest_edge: float = 1 / 50
    holes: float = 0.02  # of its area, with which a surface still counts as closed,
    open_body: float = 0.25  # or as that of a body
    two_sided: float = 0.4  # what probes see of an open one's back, over its front


@dataclass(frozen=True)
class Corners:
    step: float = 0.01
    reach: float = 0.08
    least_turn: float = 0.7  # radians, within the reach on either side
    depths: tuple[float, float] = (0.05, 0.15)  # of a pole in the solid
    least_radius: float = 0.02
    sharp: float = 0.075  # a radius; that of a right angle comes out as 0.06
    singular: float = 0.15  # the equations fade out over this distance from a sharp corner
    most: int = 8


@dataclass(frozen=True)
class Scaling:
    window_lengths: float = 3.5  # along the mean side of a domain without bodies
    thin_body: float = 0.3  # of that length; between walls, a thinner one counts less and less
    wall_speed_share: float = 0.5  # a lid drives a cavity far faster than most of its fluid moves
    least_stream: float = 0.5  # of a flow that runs one way
    absurd: float = 5.0  # times the fastest flow that neighbouring probes bear out
    placeholder: float = 500.0  # times the usual velocity
    core: float = 0.25  # the radius within which a round flow's network sees r² rather than r
    least_w: float = 1e-3  # less is rounding, and neither swirl nor a stereo measurement
    fewest_probes: int = 4
    fewest_in_volume: int = 30
    eddy_lengths: float = 1.0  # the most, in distances over which the velocity's correlation halves
    eddy_gaps: float = 2.0  # and the least that the probes then allow, in their spacing


@dataclass(frozen=True)
class Regimes:
    """Between the two ends of each pair, one regime passes gradually into the other."""

    dense_spacings: tuple[float, float] = (0.08, 0.18)
    turbulent_reynolds: tuple[float, float] = (1000.0, 5000.0)
    developed: float = 0.5  # how far along that the turbulent model takes over
    thin_reynolds: tuple[float, float] = (6000.0, 20_000.0)  # of a turbulent flow's layers
    laminar_models: tuple[str, ...] = ("steady",)  # if they hold, so does no slip
    sublayer: float = 5.0  # wall units
    friction_law: tuple[float, float] = (0.013, -1 / 7)  # Cf/2 as a factor and a power of Re
    resolved_share: float = 0.9  # of a turbulent wall, with a probe in its sublayer


@dataclass(frozen=True)
class Layers:
    """Of a turbulent flow, on walls at rest."""

    # A wall holds the stream function over twice the gap between neighbouring probes, within these
    reach: tuple[float, float] = (0.1, 1.0)
    most: int = 4  # separate walls; each costs the network three inputs
    touching: float = 0.01
    sampled: float = 0.5  # the greatest distance of the points drawn near them
    # The law of the wall
    lowest_probes: float = 0.03  # the share of them that is nearer to a wall than it is probed
    matching: float = 0.5  # of that distance, where the law meets the flow
    second_height: float = 3.0  # in a volume, the law is checked this much further out
    law_share: float = 0.7  # of the friction; the rest is the network's own stress
    logarithmic: float = 30.0  # wall units, below which its errors fade
    law_error: float = 0.04  # without a pressure gradient,
    gradient_error: float = 0.1  # and as a share of that gradient times the distance
    # The fit of the distance
    samples: int = 1200
    wall_error: float = 0.3  # inner lengths
    distance_error: float = 0.07  # of the distance itself
    bend: float = 10.0  # its Laplacian, times itself
    fitted_share: float = 0.98  # of the samples, within those errors
    centres: int = 32  # or a multiple of that, so that like outlines share compiled code
    most_centres: int = 96
    widest: float = 2.0
    narrowest: float = 0.01
    damping: float = 0.1


@dataclass(frozen=True)
class Windows:
    """In the time scale and, for the tiles of a volume, the length scale."""

    longest: float = 14.0  # about three periods of shedding
    overlap: float = 2.0
    fewest_samples: int = 50
    longest_untapped: float = 1.0
    widest: float = 5.5
    tile_overlap: float = 0.6
    fewest_in_tile: int = 150  # probes at one time; with fewer, tiles are made larger


@dataclass(frozen=True)
class Tracks:
    reaches: tuple[int, ...] = (1, 2, 3, 4, 6, 8, 12, 18)  # samples either way, in a local fit
    jump: float = 6.0  # usual changes of the velocity in a step, beyond which a link is wrong
    quartiles: float = 6.0  # the most that the upper quartile of those changes is of the lower
    pause: float = 5.0  # times the neighbouring steps' time: the number was given anew
    astray: float = 0.5  # of a stated velocity, by which most steps may not miss it
    wildest: float = 1.3  # the usual change from step to step, over the step: noise gives √3
    linked: float = 0.3  # of a step: how near a sample without a track's number must be foreseen
    telling_error: float = 0.05  # of a sample's velocity, below which it hardly counts for more
    acceleration_weight: float = 0.15
    useful_acceleration: float = 0.3  # an error at which it counts half


@dataclass(frozen=True)
class Screening:
    fitted: int = 150  # probes to which the Gaussian process is fitted
    few: int = 600  # up to this many, a network could pass through a wild one, so all are screened
    fewest: int = 12
    lengths: tuple[float, ...] = (0.06, 0.15, 0.4)  # of the probes' extent
    leaks: tuple[float, ...] = (0.0, 0.003, 0.03, 0.2, 0.5)  # shares of the variance
    surprise: float = 4.0  # deviations
    least_miss: float = 0.6
    most_suspects: float = 0.1  # of the probes
    decisive: float = 8.0  # a gain in the logarithm of the likelihood
    roundness: float = 3.0  # a gain from a leak that makes it worth looking for an axis
    on_walls: int = 30  # points at which a duct's flow is known to rest
    narrowing: float = 0.25  # of its radius, by which a duct must change to tell round from plane
    throat: float = 0.1  # of that radius; a wall that comes nearer ends the duct
    # Shares of the stresses that contradict each other, and of the production that is negative
    unrealisable: float = 0.3
    backward: float = 0.9
    fewest_producing: int = 10  # probes
    least_leak: float = 0.05  # that a slip would explain
