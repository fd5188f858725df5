"""Particle tracks: their velocities and accelerations, and which samples are one particle's."""

import logging
from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.ndimage import maximum, minimum
from scipy.sparse.csgraph import connected_components
from scipy.spatial import KDTree

from flowmend.backend.plan.posing import Tracks
from flowmend.backend.shapes import Cloud, Points, Values
from flowmend.backend.tables import COMPONENT, Table, columns, coordinates, take, velocities
from flowmend.errors import InputError

TRIED, CHUNK = 4000, 50_000  # samples
FEWEST = 2, 3, 9  # for a line, a parabola and a cubic
DERIVED = "a_x", "a_y", "a_z", "a_err"
REMEDY = "Check which columns hold the track's number and the time (--columns track=NAME,t=NAME)."

notice = logging.getLogger("flowmend").warning


class Fit(NamedTuple):
    """A polynomial round each sample: by sample, order of derivative and component."""

    derivatives: np.ndarray
    gains: np.ndarray  # by which the noise's variance reaches each order
    misses: np.ndarray  # of the sample itself


def from_tracks(table: Table, space: str, plan: Tracks) -> Table:
    """With the velocities, if the tracks are positions alone, and with the accelerations.

    The data's own accelerations go: nothing has converted their units, or knows their errors.
    """
    table = {name: column for name, column in table.items() if name not in DERIVED}
    if "track" not in table:
        return table
    moving = bool(np.isfinite(velocities(table, space)).any())
    unnumbered = {name: column for name, column in table.items() if name != "track"}
    if moving and len(np.unique(table.get("t", 0))) < 2:
        return unnumbered
    if "t" not in table:
        raise InputError(
            "The tracks have no times. Add a column t or, for numbered frames, give the time "
            "between them (--frame-interval)."
        )
    known = np.isfinite(coordinates(table, space + "t")).all(1) & (table.get("valid", 1) > 0)
    table = take(table, known)
    table = take(table, np.lexsort([table["t"], table["track"]]))
    samples = columns(table, ("track", *space, "t"))
    table = take(table, np.diff(samples, axis=0, prepend=np.nan).any(1))  # without repeats
    times, places = table["t"], coordinates(table, space)
    linked = np.diff(table["track"]) == 0  # so a sample without a number stands alone
    lags = np.where(linked & (np.diff(times) > 0), np.diff(times), np.nan)
    steps = np.diff(places, axis=0) / lags[:, None]
    values = velocities(table, space) if moving else places
    if fault := _fault(linked, steps, values if moving else None, plan):
        if not moving:
            raise InputError(f"These are not tracks: the numbered particles {fault}. {REMEDY}")
        notice(f"The numbered particles {fault}, so they are not taken for tracks. {REMEDY}")
        return unnumbered
    linked = _mended(steps, lags, plan)
    track = np.r_[0, np.cumsum(~linked)]
    fit, noise = _smoothed(np.nan_to_num(values), times, track, plan)
    counts, order = np.bincount(track)[track], 2 - moving
    found = {"track": track.astype(float), "a_err": noise * np.sqrt(fit.gains[:, order])}
    for i, axis in enumerate(space):
        gaps = np.bincount(track, np.isnan(values[:, i]))[track]
        usable = (counts > order + 2) & (gaps == 0)
        found[f"a_{axis}"] = np.where(usable, fit.derivatives[:, order, i], np.nan)
    if moving:
        return table | found
    # Ghosts live briefly, and nothing but its size bears out a single step.
    speeds = np.linalg.norm(fit.derivatives[:, 1], axis=1)
    fastest = np.quantile(speeds[counts > 2], 0.99) if (counts > 2).mean() > 0.5 else np.inf
    trusted = (counts > 2) | (counts == 2) & (speeds < fastest)
    for i, axis in enumerate(space):
        found[axis] = fit.derivatives[:, 0, i]
        found[COMPONENT[axis]] = np.where(trusted, fit.derivatives[:, 1, i], np.nan)
        found[f"{COMPONENT[axis]}_err"] = noise * np.sqrt(fit.gains[:, 1])
    return table | found


def _fault(linked: np.ndarray, steps: Cloud, velocity: np.ndarray | None, plan: Tracks) -> str:
    """Why the numbers are not those of particles, if they are not. `steps` are over their time."""
    sound = np.isfinite(steps[:, 0])
    if (linked & ~sound).sum() > 0.01 * len(linked):
        return "are in several places at one time"
    if not sound.any():
        return "each have one sample"
    if velocity is None:
        changes, speed = _changes(steps), np.median(np.linalg.norm(steps[sound], axis=1))
        wild = np.isfinite(changes).any() and np.nanmedian(changes) > plan.wildest * speed
        return "jump to and fro, or their noise exceeds their steps" if wild else ""
    stated = ((velocity[1:] + velocity[:-1]) / 2)[sound]
    misses, sizes = (np.nansum(own**2, axis=1) ** 0.5 for own in (steps[sound] - stated, stated))
    return "do not move with their velocities" * bool((misses > plan.astray * sizes).mean() > 0.5)


def _changes(steps: Cloud) -> np.ndarray:
    return np.asarray(np.linalg.norm(np.diff(steps, axis=0), axis=1))


def _mended(steps: Cloud, lags: np.ndarray, plan: Tracks) -> np.ndarray:
    """Which links stand: none across a jump, a kink or a pause."""

    def beside(values: np.ndarray) -> np.ndarray:
        return np.asarray(np.fmax(np.r_[np.nan, values[:-1]], np.r_[values[1:], np.nan]))

    linked, changes = np.isfinite(lags), _changes(steps)
    if not np.isfinite(changes).any():
        return linked
    speed = np.median(np.linalg.norm(steps[linked], axis=1))
    # Each wrong link spoils two changes, so many of them would raise the upper quartile.
    lower, upper = np.nanquantile(changes, [0.25, 0.75])
    most = plan.jump * (min(upper, plan.quartiles * lower) + 0.01 * speed)
    wrong = np.fmin(np.r_[np.nan, changes], np.r_[changes, np.nan]) > most
    # A tracker mistakes a particle that lies just ahead. An eddy would bend several steps.
    kinks = (changes > most) & (changes > plan.jump * beside(changes))
    wrong |= np.r_[False, kinks] | np.r_[kinks, False] | (lags > plan.pause * beside(lags))
    if wrong.any():
        notice(f"Cut the tracks at {wrong.sum()} of {linked.sum()} links, where they jump.")
    return np.asarray(linked & ~wrong)


def _smoothed(values: Points, times: Values, track: np.ndarray, plan: Tracks) -> tuple[Fit, float]:
    """Over the reach that best predicts each sample from its neighbours; and the noise."""
    some = np.arange(0, len(times), len(times) // TRIED + 1)

    def tried(reach: int) -> tuple[float, float]:
        _, gains, misses = _fit(values, times, track, some, reach)
        spare = 1 - gains[:, 0] > 0.05
        if not spare.any():
            return np.inf, 0.0
        squares, left = (misses[spare] ** 2).mean(1), 1 - gains[spare, 0]
        return _robust_mean(squares / left**2), _robust_mean(squares / left) ** 0.5

    scores = {reach: tried(reach) for reach in plan.reaches}
    reach = min(scores, key=scores.__getitem__)
    parts = np.array_split(np.arange(len(times)), len(times) // CHUNK + 1)
    fits = [_fit(values, times, track, rows, reach) for rows in parts]
    return Fit(*map(np.concatenate, zip(*fits, strict=True))), scores[reach][1]


def _robust_mean(squares: Values) -> float:
    return float(np.minimum(squares, np.quantile(squares, 0.99)).mean())


def _fit(values: Cloud, times: np.ndarray, track: np.ndarray, rows: np.ndarray, reach: int) -> Fit:
    """Near the end of a track, the polynomial takes more samples from the other side."""
    first, end = (np.searchsorted(track, track[rows], side) for side in ("left", "right"))
    near = np.maximum(np.minimum(rows - reach, end - 2 * reach - 1), first)[:, None]
    near = near + np.arange(2 * reach + 1)
    real, near = near < end[:, None], np.minimum(near, end[:, None] - 1)
    lags = times[near] - times[rows, None]
    spans = np.ptp(lags, axis=1, keepdims=True) + (end - first == 1)[:, None]
    orders = np.arange(4)
    powers = (lags / spans)[..., None] ** orders / [1, 1, 2, 6] * real[..., None]
    # A short track would pass its noise on to the higher orders.
    powers *= orders <= np.searchsorted(FEWEST, real.sum(1), "right")[:, None, None]
    inverse = np.linalg.inv(powers.mT @ powers + 1e-12 * np.eye(len(orders)))
    found = inverse @ (powers.mT @ (values[near] - values[rows, None]))
    misses, units = found[:, 0].copy(), spans**-orders
    found[:, 0] += values[rows]
    return Fit(found * units[..., None], inverse.diagonal(0, 1, 2) * units**2, misses)


def particles(probes: Table, space: str, plan: Tracks) -> np.ndarray | None:
    """A number for each sample, the same along a track; None unless the probes are tracks.

    Without numbers, a particle shows by turning up in the next frame where it was heading.
    """
    if "track" in probes:
        return np.asarray(np.unique(probes["track"], return_inverse=True)[1])
    places = coordinates(probes, space)
    frames, frame = np.unique(probes["t"], return_inverse=True)
    if 4 * len(frames) > len(places) or (np.diff(places, axis=0) == 0).all(1).mean() > 0.1:
        return None
    steps = velocities(probes, space) * np.r_[np.diff(frames), np.nan][frame, None]
    rows, apart = np.flatnonzero(np.isfinite(steps).all(1)), 2 * np.ptp(places)
    tree = KDTree(np.c_[places, apart * frame], balanced_tree=False)
    gaps, following = tree.query(np.c_[places + steps, apart * (frame + 1)][rows])
    found = gaps < plan.linked * np.linalg.norm(steps[rows], axis=1)
    if 2 * found.sum() <= len(rows):
        return None
    links = sparse.coo_array((found[found], (rows[found], following[found])), (len(places),) * 2)
    return np.asarray(connected_components(links, directed=False)[1])


def at_once(places: Cloud, probes: Table, particles: np.ndarray | None) -> float:
    """How many places tell of the flow at one time."""
    if particles is None:
        return float(1 + np.count_nonzero(np.diff(places, axis=0).any(1)))
    times, each = probes["t"], np.arange(particles.max() + 1)
    lives = maximum(times, particles, each) - minimum(times, particles, each)
    return max(float(lives.sum() / np.ptp(times)), 1.0)
