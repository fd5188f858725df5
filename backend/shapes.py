"""The shapes of arrays. The tests check them at every call, and equal names must be equally long.

Compiled code has the points along the last axis, and the host has one in each row.
"""

import numpy as np
from jax import Array
from jaxtyping import Bool, Float, Integer, Real

Scalars = Float[Array, " points"]
Vectors = Float[Array, "space points"]
Tensors = Float[Array, "space space points"]
Field = Float[Array, "... points"]  # any of those, or several side by side
Inputs = Float[Array, "points _axes"]

Points = Real[np.ndarray, "points _axes"]  # a column beyond those of space is the time
Values = Real[np.ndarray, " points"]
Mask = Bool[np.ndarray, " points"]
Rows = Integer[np.ndarray, " _rows"]
Cloud = Real[np.ndarray, "_points _axes"]  # points that match no other argument's
Point = Real[np.ndarray, " _axes"]
Bounds = Real[np.ndarray, "_axes 2"]  # the lowest and highest value along each axis
