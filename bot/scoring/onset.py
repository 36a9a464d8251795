"""Finds where a series of values began to fall."""

from collections.abc import Sequence

import numpy as np


def find_onset(values: Sequence[float]) -> int:
    """Return the index of the first value of the fall. The last value must be lower than the first.

    It fits the shape "level, then a straight fall, then level again" by least squares. A sudden drop is a fall of one
    step. The fall must begin at a value that is lower than the one before it.
    """
    series = np.array(values) - np.mean(values)
    steps = np.arange(len(series))
    fits = {}
    for first in range(1, len(series)):
        if values[first] >= values[first - 1]:
            continue
        lengths = np.arange(1, len(series) - first + 1)[:, np.newaxis]
        shapes = -np.clip((steps - first + 1) / lengths, 0, 1)
        shapes -= shapes.mean(axis=1, keepdims=True)
        fits[first] = np.max(shapes @ series / np.linalg.norm(shapes, axis=1))
    return max(fits, key=fits.__getitem__)
