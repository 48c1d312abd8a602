"""A flat cloud in three dimensions, from two sides."""

from typing import Any

import matplotlib.pyplot as plt
import numpy as np
from numpy.typing import ArrayLike

from lab._show.theme import INK, MARKERS, PALE


def two_views(X: ArrayLike, y: ArrayLike, axes: ArrayLike = (), reference: ArrayLike = ()) -> Any:
    """Points whose third feature is about the total of the others: face on, and along their sheet.

    Parameters
    ----------
    X : array of shape (rows, 3)
    y : array of shape (rows,)
    axes, reference : arrays of shape (directions, 3)
        Lines to draw through the mean, in black and in grey.

    Examples
    --------
    >>> left, right = show.two_views([[0, 1, 1], [2, 0, 2], [1, 3, 4]], [1, 1, 2])
    """
    points, labels = np.asarray(X, dtype=float), np.asarray(y)
    solid = {"projection": "3d", "proj_type": "ortho"}
    views = plt.subplots(1, 2, figsize=(9, 4.2), subplot_kw=solid, layout="constrained")[1]
    reach = 1.5 * points.std(axis=0).max() * np.array([-1, 1])
    for ax, title, angles in zip(
        views, ["facing the sheet", "along the sheet"], [(20, -135), (0, -45)], strict=True
    ):
        for label, marker in zip(np.unique(labels), MARKERS, strict=False):
            ax.plot(*points[labels == label].T, marker, ms=3, alpha=0.35)
        for directions, colour, width in [(reference, PALE, 5), (axes, INK, 1.5)]:
            for direction in np.reshape(directions, (-1, 3)):
                ax.plot(
                    *(points.mean(axis=0) + np.outer(reach, direction)).T, color=colour, lw=width
                )
        for axis, name in [(ax.xaxis, "x₁"), (ax.yaxis, "x₂"), (ax.zaxis, "total")]:
            axis.set(label_text=name, ticklabels=[])
            axis.labelpad = -10
        ax.set(title=title, aspect="equal")
        ax.view_init(*angles)
    return views
