"""How each model trains best in each regime."""

from dataclasses import dataclass, fields, replace


@dataclass(frozen=True)
class Tuning:
    steps: int
    wavenumber: float
    momentum_weight: float
    heaviest_data_weight: float
    rate: float = 5.5e-3  # at its peak, for that many steps
    first_data_weight: float = 100.0
    leak_gain: float = 0.0  # on the velocity's potential part; with 0, the flow has none at all
    leak_weight: float = 30.0  # on the squared divergence
    stress_weight: float = 1.0  # of measured stresses, beside the velocity
    least_wild: float = 0.05  # a misfit beyond which, and beyond the noise, a probe is discounted
    through_wall: float = 1.0  # of the flow through a wall, beside the flow along it
    near_wall: float = 0.5  # the share of the points that are drawn near walls
    margin: float = 0.0  # beyond the open bounds of a mean flow, where its equations hold too
    replicas: int = 2
    least_widening: float = 5.0  # of their spread, since they share most of their error
    fewest_steps: int = 0  # at any effort
    layers: int = 5
    width: int = 48
    batches: float = 1.0  # a factor on the points in the fluid and on the walls
    early: float = 0.4  # the share of the steps in which the flow takes shape

    # The weights of the priors of these names. With 0, a prior is left out.
    calm_upstream: float = 0.0
    oncoming: float = 10.0
    sparse_vorticity: float = 0.0
    sparse_forcing: float = 0.0
    sparse_curl: float = 0.0
    ripples: float = 0.0
    small_correction: float = 0.0
    smooth_eddies: float = 0.0
    usual_eddies: float = 0.0
    small_stresses: float = 0.0
    smooth_stresses: float = 0.0
    layered_stresses: float = 0.0
    positive_root: float = 0.0
    small_modes: float = 0.0
    shear_closure: float = 0.0
    normal_closure: float = 0.0
    inner_eddies: float = 0.0
    transport: float = 0.0
    calm_eddies: float = 0.0
    smooth_flow: float = 0.0

    # Of a turbulent flow
    inner: float = 13.0  # wall units, over which the velocity rises linearly
    inner_closure: float = 4.0  # how much firmer the closure is near a wall
    least_stress: float = 3e-3  # below which the closure's miss is no longer relative
    wall_leniency: float = 0.0  # a power of the distance, by which the momentum counts less there

    def towards(self, other: "Tuning", share: float) -> "Tuning":
        """A step of that share on the way to the other: by a factor, unless either number is 0."""
        if not 0 < share < 1:
            return other if share else self

        def between(name: str) -> float:
            own, its = getattr(self, name), getattr(other, name)
            value = own * (its / own) ** share if own and its else own + share * (its - own)
            return round(value) if isinstance(own, int) else float(value)

        blend: dict[str, float] = {field.name: between(field.name) for field in fields(self)}
        return replace(self, **blend)  # type: ignore[arg-type]


_FORCING = Tuning(2_000, 1.0, 3.0, 300.0, calm_upstream=3.0, sparse_vorticity=0.01)
_DENSE = {"wavenumber": 2.0, "oncoming": 0.0}
_RIPPLES = {"ripples": 0.1, "sparse_curl": 0.03, "sparse_vorticity": 0.0, **_DENSE}
_GENTLE = 1.6e-3  # a rate: trained harder, networks force the plane equations on leaking flows
_EDDY = Tuning(
    900,
    1.0,
    3.0,
    100.0,
    rate=_GENTLE,
    replicas=4,
    leak_gain=1.0,
    leak_weight=0.3,
    through_wall=0.02,  # the probes see neither the layer's displacement nor a poor outline
    small_correction=1.0,
    smooth_eddies=1e-3,
    usual_eddies=1e-4,
)
# At the onset of turbulence, walls and continuity hold as firmly as in a laminar flow.
_ONSET_EDDY = replace(
    _EDDY,
    steps=2_400,
    rate=_FORCING.rate,
    replicas=2,
    heaviest_data_weight=300.0,
    leak_gain=0.0,
    leak_weight=30.0,
    through_wall=1.0,
)
_STRESSES = Tuning(
    1_800,
    1.0,
    3.0,
    100.0,
    first_data_weight=10.0,
    replicas=4,  # between few probes, seeds differ by more than longer training would gain
    calm_upstream=3.0,
    sparse_vorticity=0.01,
    small_stresses=2e-3,
    smooth_stresses=5e-5,
    positive_root=10.0,
)
_TURBULENT_STRESSES = Tuning(
    2_200,
    1.0,
    60.0,
    1000.0,
    stress_weight=10.0,  # the stresses are a tenth of those in a laminar wake
    leak_gain=0.05,  # a larger one lets the optimiser's noise into a plane flow
    least_widening=3.0,  # the priors, which all replicas share, are weak here
    calm_upstream=3.0,
    small_stresses=1e-4,
    layered_stresses=1e-5,
    positive_root=1000.0,  # it must outweigh the probes, or they hold a root that has changed sign
)
_LEAKY_STRESSES = replace(
    _TURBULENT_STRESSES,
    steps=900,
    rate=_GENTLE,
    momentum_weight=0.5,
    heaviest_data_weight=100.0,
    leak_weight=0.3,
    through_wall=0.02,
    replicas=4,
    least_widening=5.0,
)
# In thick layers the closure is poor, and a firm momentum balance would pass that on to the flow.
_TURBULENT = Tuning(
    2_600,
    0.8,
    4.5,
    500.0,
    stress_weight=30.0,
    least_wild=0.2,  # or a layer that is slow to form would have its probes discounted
    least_widening=3.0,
    early=0.3,
    oncoming=0.0,
    shear_closure=0.014,
    normal_closure=0.006,
    small_correction=1.0,
    inner_eddies=0.012,
    transport=6e-3,
    smooth_flow=0.03,
    smooth_eddies=1.5e-5,
    calm_eddies=5e-7,
    usual_eddies=0.02,
    layered_stresses=3e-6,
    wall_leniency=0.3,
)
_THIN = {
    "momentum_weight": 200.0,
    "least_stress": 1e-3,
    "shear_closure": 0.04,
    "normal_closure": 0.011,
    "inner_eddies": 0.035,
    "transport": 1e-3,
    "smooth_eddies": 5e-6,
    "calm_eddies": 1e-7,
    "layered_stresses": 1e-6,
    "wall_leniency": 0.0,
}
_MEASURED = {"shear_closure": 3e-3, "normal_closure": 1e-3, "least_widening": 2.4}
# Real planes, whose outlines are also too rough to be followed down to
_LEAKY_TURBULENT = replace(
    _TURBULENT,
    steps=900,
    rate=_GENTLE,
    wavenumber=0.85,
    momentum_weight=20.0,
    heaviest_data_weight=150.0,
    oncoming=10.0,
    wall_leniency=1.4,  # or the pressure could not differ across a body's thin edge
    leak_gain=1.0,
    leak_weight=0.3,
    through_wall=0.02,
    stress_weight=0.5,
    least_wild=0.05,
    replicas=4,
    least_widening=5.0,
    normal_closure=1e-3,
    inner_eddies=0.0,
    smooth_flow=0.01,
    transport=1e-6,
    layered_stresses=2e-5,
    least_stress=6e-3,
)
_LEAKY_MEASURED = replace(_LEAKY_TURBULENT, momentum_weight=70.0)
# The pressure takes longer to differ between a body's sides than the velocity to fit its probes.
_LIFTING = {"steps": 1_200, "rate": 3.5e-3}
# The equations are closed, so no prior misleads all replicas alike.
_UNSTEADY = Tuning(2_400, 2.5, 1.0, 3.0, rate=9e-3, least_widening=3.0, oncoming=0.0)

_VOLUME = {"width": 56, "batches": 1.5, "through_wall": 1.0, "leak_gain": 0.0, "replicas": 2}


def _with(tuning: Tuning, *shared: dict[str, float], **own: float) -> Tuning:
    changes = {name: value for part in (*shared, own) for name, value in part.items()}
    return replace(tuning, **changes)  # type: ignore[arg-type]


@dataclass(frozen=True)
class Tunings:
    forcing: Tuning = _FORCING
    # Between walls vorticity is everywhere, and with no body to shed, little fluctuates.
    duct_forcing: Tuning = _with(
        _FORCING, calm_upstream=0.0, sparse_vorticity=0.0, sparse_forcing=1.0
    )
    dense_forcing: Tuning = _with(
        _FORCING,
        _RIPPLES,
        steps=6_500,
        momentum_weight=1.0,
        heaviest_data_weight=30_000.0,
        calm_upstream=1.0,
    )
    onset_eddy: Tuning = _ONSET_EDDY
    dense_onset_eddy: Tuning = _with(_ONSET_EDDY, _DENSE, steps=6_000)
    eddy: Tuning = _EDDY
    dense_eddy: Tuning = _with(_EDDY, _DENSE, steps=3_000, replicas=2)
    stresses: Tuning = _STRESSES
    dense_stresses: Tuning = _with(
        _STRESSES,
        _RIPPLES,
        steps=5_000,
        heaviest_data_weight=30_000.0,
        first_data_weight=100.0,
        replicas=2,
        small_stresses=0.0,
    )
    turbulent_stresses: Tuning = _TURBULENT_STRESSES
    dense_turbulent_stresses: Tuning = _with(_TURBULENT_STRESSES, _DENSE, steps=4_500)
    leaky_stresses: Tuning = _LEAKY_STRESSES
    dense_leaky_stresses: Tuning = _with(_LEAKY_STRESSES, _DENSE, steps=3_000, replicas=2)
    turbulent: Tuning = _TURBULENT
    thin_turbulent: Tuning = _with(_TURBULENT, _THIN)
    # The closure gives way to measured stresses.
    measured_turbulent: Tuning = _with(_TURBULENT, _MEASURED, momentum_weight=20.0)
    thin_measured_turbulent: Tuning = _with(_TURBULENT, _THIN, _MEASURED)
    leaky_turbulent: Tuning = _LEAKY_TURBULENT
    leaky_measured_turbulent: Tuning = _LEAKY_MEASURED
    lifting_turbulent: Tuning = _with(_LEAKY_TURBULENT, _LIFTING)
    lifting_measured_turbulent: Tuning = _with(_LEAKY_MEASURED, _LIFTING)
    steady: Tuning = Tuning(2_400, 1.5, 1.0, 10.0)
    dense_steady: Tuning = Tuning(4_000, 2.0, 1.0, 300.0, oncoming=0.0)
    harmonic: Tuning = Tuning(
        4_400,
        1.5,
        1.0,
        10.0,
        near_wall=0.3,
        margin=0.5,  # or false waves from just outside would stand in for the shedding
        width=56,  # wider, XLA would share out each product, and replicas fight for the cores
        early=0.2,
        least_widening=3.0,
        sparse_vorticity=0.01,
        small_modes=1e-4,
    )
    unsteady: Tuning = _UNSTEADY
    walled_unsteady: Tuning = _with(_UNSTEADY, steps=5_500, rate=7e-3)  # thin layers take longer
    # After fewer steps, a steady flow meets its equations no better than a shedding one.
    volume_steady: Tuning = _with(
        Tuning(2_000, 1.2, 5.0, 10.0, least_widening=3.0), _VOLUME, fewest_steps=1_400
    )
    volume_forcing: Tuning = _with(_FORCING, _VOLUME)
    volume_stresses: Tuning = _with(_STRESSES, _VOLUME)
    volume_eddy: Tuning = _with(_EDDY, _VOLUME, steps=1_400, through_wall=0.1)
    volume_turbulent: Tuning = _with(_LEAKY_TURBULENT, _VOLUME, steps=1_400, through_wall=0.1)
    volume_unsteady: Tuning = _with(
        _UNSTEADY,
        _VOLUME,
        steps=3_400,
        layers=4,
        width=96,
        rate=3.5e-3,
        wavenumber=0.4,
        leak_weight=0.3,
    )
