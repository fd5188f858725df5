"""A wall in a volume."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar

import numpy as np

from flowmend.backend.shapes import Cloud, Point, Points, Values


@dataclass(frozen=True)
class Shell:
    """Wetted triangles, each anticlockwise as seen from the fluid."""

    spin: ClassVar[float] = 0.0
    motion: ClassVar[None] = None
    points: Cloud
    faces: np.ndarray
    body: int
    slip: bool = False
    velocity: tuple[float, ...] = (0.0, 0.0, 0.0)  # with which it slides along itself
    of_body: bool = False  # it has solid inside and fluid all round, in the bounds or beyond them
    closed: bool = False  # and the bounds cut nothing off

    @property
    def speed(self) -> float:
        return float(np.linalg.norm(self.velocity))

    @property
    def at_rest(self) -> bool:
        return not (self.slip or self.speed)

    @cached_property
    def areas(self) -> Cloud:
        """Of the faces, as vectors into the fluid."""
        return area_vectors(self.points[self.faces])

    @property
    def area(self) -> float:
        return float(self.shares.sum())

    @cached_property
    def shares(self) -> np.ndarray:
        """Each point's share of the area."""
        return self.onto_points(np.linalg.norm(self.areas, axis=1))

    @cached_property
    def normals(self) -> Cloud:
        return unit(self.onto_points(self.areas))

    @property
    def centroid(self) -> Point:
        return np.asarray(self.shares @ self.points / self.area)

    @property
    def width(self) -> float:
        """The middle one of its three extents: a rod's thickness, and a wing's chord."""
        offsets = self.points - self.centroid
        axes = np.linalg.eigh(offsets.T @ (self.shares[:, None] * offsets))[1]
        return float(np.median(np.ptp(offsets @ axes, axis=0)))

    def spread(self, count: int) -> Cloud:
        return self.points[self.evenly(count)]

    def evenly(self, count: int) -> np.ndarray:
        """Rows of points that each stand for as much area."""
        places = (np.arange(count) + 0.5) / count * self.area
        return np.asarray(np.searchsorted(self.shares.cumsum()[:-1], places))

    def onto_points(self, of_faces: np.ndarray) -> np.ndarray:
        """Each face gives a third to each of its corners."""
        sums = np.zeros((len(self.points), *of_faces.shape[1:]))
        np.add.at(sums, self.faces, of_faces[:, None] / 3)
        return sums

    @cached_property
    def edges(self) -> tuple[np.ndarray, np.ndarray]:
        return edges_of(self.faces)

    @property
    def rim(self) -> Cloud:
        return np.asarray(self.points[np.unique(rim_of(self.faces)[0])])


def area_vectors(corners: np.ndarray) -> Cloud:
    return np.asarray(np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0]) / 2)


def unit(vectors: Points) -> Points:
    sizes: Values = np.linalg.norm(vectors, axis=1)
    return np.asarray(vectors / np.where(sizes > 0, sizes, 1)[:, None])


def edges_of(faces: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The two ends of each edge, and for each corner of each face the edge opposite."""
    ends, count = np.sort(faces[:, [[1, 2], [2, 0], [0, 1]]]), faces.max() + 1
    keys, opposite = np.unique(ends @ [count, 1], return_inverse=True)
    return np.column_stack(np.divmod(keys, count)), opposite.reshape(-1, 3)


def rim_of(faces: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The two ends of each edge that belongs to a single face, and that face."""
    edges, opposite = edges_of(faces)
    face, corner = np.nonzero(np.bincount(opposite.ravel())[opposite] == 1)
    return edges[opposite[face, corner]], face


def stacked(meshes: Sequence[tuple[np.ndarray, np.ndarray]]) -> tuple[np.ndarray, np.ndarray]:
    """The points and faces of several meshes, as those of one."""
    starts = np.cumsum([0, *(len(points) for points, _ in meshes)])
    faces = [own + start for (_, own), start in zip(meshes, starts, strict=False)]
    return np.vstack([points for points, _ in meshes]), np.vstack(faces)
