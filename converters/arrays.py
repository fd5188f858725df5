"""Named arrays of several shapes, such as axes x and y with u[y, x], as columns."""

from collections.abc import Iterator, Mapping
from itertools import combinations, product
from typing import NamedTuple

import numpy as np

from flowmend.converters.choosing import recognise
from flowmend.converters.labelled import Labelled
from flowmend.converters.names import AXES, COMPONENTS, VELOCITIES, parse_label
from flowmend.errors import InputError
from flowmend.settings import Reading

Place = tuple[int, ...]  # the axes of the velocity along which an array runs
CLEARLY_LESS = 0.5


class Array(NamedTuple):
    values: np.ndarray
    dimensions: tuple[str, ...] = ()  # their names, where the format has any

    def squeezed(self) -> Array:
        sizes = zip(self.dimensions, self.values.shape, strict=False)
        return Array(self.values.squeeze(), tuple(name for name, size in sizes if size != 1))


def frames(given: Mapping[str, Array], reading: Reading, format: str) -> Iterator[Labelled]:
    """One for each time, or for each step along an axis that no coordinate spans."""
    arrays = dict(_components({label: array.squeezed() for label, array in given.items()}))
    # Whether T is a time shows in its shape, so the names alone are asked first.
    distinct = {label: np.array([float(i)]) for i, label in enumerate(arrays)}
    labels = {name: label for name, (label, _) in recognise(distinct, reading).items()}
    spanning = [labels[name] for name in (*AXES, "t") if name in labels]
    if len(labels.keys() & set(AXES)) < 2:
        raise InputError(
            f"There are no coordinates x and y among its arrays ({', '.join(arrays)}). "
            "Name them (--columns x=NAME,y=NAME)."
        )
    used = [labels[name] for name in (*VELOCITIES, "rhou", "p") if name in labels]
    field = arrays[used[0]] if used else max(arrays.values(), key=lambda own: own.values.size)
    places = _coordinate_places({k: arrays[k] for k in spanning}, field, arrays, labels)
    for label in arrays.keys() - places.keys():
        options = _places(arrays[label], field)
        spanned = tuple(
            sorted({axis for k in spanning if k != labels.get("t") for axis in places[k]})
        )
        if options and arrays[label].values.ndim:
            places[label] = spanned if spanned in options else options[0]
        elif label in used:
            raise _misfit(label, arrays[label], field)
    shape = field.values.shape
    spread = {k: _spread(arrays[k].values, places[k], shape) for k in arrays if k in places}
    space = {axis for name in AXES if name in labels for axis in places[labels[name]]}
    steps = [axis for axis in range(len(shape)) if axis not in space]
    if len(steps) > 1:
        raise _misfit(spanning[0], arrays[spanning[0]], field)
    for step in np.ndindex(*(shape[axis] for axis in steps)):
        index = tuple(step[0] if axis in steps else slice(None) for axis in range(len(shape)))
        yield Labelled({k: values[index].ravel() for k, values in spread.items()}, format=format)


def _components(arrays: dict[str, Array]) -> Iterator[tuple[str, Array]]:
    """`points` and `velocity` may hold their components along the last axis, or the first."""
    sizes = {parse_label(label).name: array.values.size for label, array in arrays.items()}
    grid = sizes.get("x", 0) * sizes.get("y", 0)
    for label, array in arrays.items():
        values, names = array
        vector = recognise({f"{label}:{i}": np.array([i]) for i in (0, 1)}, Reading()).keys()
        alone = label.partition(" [")[0].lower() in COMPONENTS
        siblings = alone and {"u", "v"} <= {k.partition(" [")[0].lower() for k in arrays}
        siblings |= 0 < values.size == grid and sizes["x"] != sizes["y"]  # a grid of a few rows
        axes = [axis for axis in (-1, 0) if values.ndim > 1 and values.shape[axis] in (2, 3)]
        if axes and vector & {"x", "u"} and not siblings:
            rest = names[:-1] if axes[0] else names[1:]
            for i, part in enumerate(np.moveaxis(values, axes[0], 0)):
                yield f"{label}:{i}", Array(part, rest)
        else:
            yield label, array


def _places(array: Array, field: Array) -> list[Place]:
    if array.dimensions and set(array.dimensions) <= set(field.dimensions):
        return [tuple(map(field.dimensions.index, array.dimensions))]
    shape = field.values.shape
    return [
        place
        for place in combinations(range(len(shape)), array.values.ndim)
        if tuple(shape[axis] for axis in place) == array.values.shape
    ]


def _spread(values: np.ndarray, place: Place, shape: tuple[int, ...]) -> np.ndarray:
    others = [axis for axis in range(len(shape)) if axis not in place]
    ordered = values.transpose(np.argsort(place)) if place else values
    return np.broadcast_to(np.expand_dims(ordered, others), shape)


def _misfit(label: str, array: Array, field: Array) -> InputError:
    return InputError(
        f"Its {label} has shape {array.values.shape}, which does not go with the field's "
        f"{field.values.shape}. Save x, y and t as the field's axes, or in the field's own shape."
    )


def _coordinate_places(
    coordinates: dict[str, Array], field: Array, arrays: dict[str, Array], labels: dict[str, str]
) -> dict[str, Place]:
    """Axes of equal length could be either way round. Then only one way conserves mass."""
    for label, array in coordinates.items():
        if not _places(array, field):
            raise _misfit(label, array, field)
    ways = [
        dict(zip(coordinates, places, strict=True))
        for places in product(*(_places(array, field) for array in coordinates.values()))
    ]
    most = max(len(set().union(*way.values())) for way in ways)
    ways = [way for way in ways if len(set().union(*way.values())) == most]
    if len(ways) > 1 and labels.keys() >= set("xyuv"):
        x, y, u, v = (labels[name] for name in "xyuv")
        sizes = [
            np.nanmean(abs(_slope(arrays, u, x, way) + _slope(arrays, v, y, way)))
            if len(way[x]) == len(way[y]) == 1
            else np.nan
            for way in ways
        ]
        best, second = np.sort(sizes)[:2]
        ways = [ways[np.argsort(sizes)[0]]] if best < CLEARLY_LESS * second else ways
    if len(ways) > 1:
        raise InputError(
            f"Its field has shape {field.values.shape}, so it is unclear which axis is which. "
            f"Save {', '.join(coordinates)} in that shape too, as numpy.meshgrid gives them."
        )
    return ways[0]


def _slope(arrays: dict[str, Array], label: str, along: str, way: dict[str, Place]) -> np.ndarray:
    return np.asarray(np.gradient(arrays[label].values, arrays[along].values, axis=way[along][0]))
