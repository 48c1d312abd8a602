"""Pictures of two classes in the plane."""

from collections.abc import Callable
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.axes import Axes
from numpy.typing import ArrayLike

from lab.show.theme import COLOURS, INK, MARKERS, PALE, given_or_new, style, unformatted
from lab.two_gaussians import TwoGaussians
from lab.util.arrays import Floats


def _over_plane(function: Callable[[Floats], ArrayLike], ax: Axes) -> tuple[Floats, Floats, Floats]:
    """A grid over the axes, and the function's value at each of its points."""
    x, y = np.meshgrid(np.linspace(*ax.get_xlim(), 90), np.linspace(*ax.get_ylim(), 90))
    points = np.column_stack([x.ravel(), y.ravel()])
    return x, y, np.reshape(function(points), x.shape)


def _plane(ax: Axes, points: Floats) -> None:
    """Set equal axes around some points, never much narrower one way than the other."""
    low = points.min(axis=0)
    high = points.max(axis=0)
    centre = (low + high) / 2
    least = (high - low).max() * np.array([0.9, 0.7])
    half = 0.55 * np.maximum(high - low, least)
    xlim, ylim = np.transpose([centre - half, centre + half])
    ax.set(xlim=xlim, ylim=ylim, xlabel="x₁", ylabel="x₂", aspect="equal")


def _legend_above(ax: Axes) -> None:
    """Above the axes, where it covers no points. It takes the place of a title."""
    close = {"borderaxespad": 0.1, "columnspacing": 1, "handletextpad": 0.4, "labelspacing": 0.2}
    ax.legend(loc="lower center", bbox_to_anchor=(0.5, 1), ncols=3, frameon=False, **close)


def _rings(problem: TwoGaussians) -> Floats:
    """The density contours at 1, 2 and 3 standard deviations, by class, ring, point and axis."""
    angle = np.linspace(0, 2 * np.pi, 80)
    circles = np.multiply.outer([1, 2, 3], np.column_stack([np.cos(angle), np.sin(angle)]))
    pairs = zip(problem.means, np.linalg.cholesky(problem.covs), strict=True)
    return np.array([mean + circles @ factor.T for mean, factor in pairs])


def classes(
    X: ArrayLike, y: ArrayLike, problem: TwoGaussians | None = None, *, ax: Axes | None = None
) -> Axes:
    """Labelled points in the plane, under `problem`'s likelihood contours if it is given.

    Parameters
    ----------
    X : array of shape (rows, 2)
    y : array of shape (rows,)
    problem : TwoGaussians, optional

    Examples
    --------
    >>> problem = lab.TwoGaussians([0, 3], [3, 2.5], np.eye(2))
    >>> ax = show.classes(*problem.sample(50, seed=0), problem)
    >>> ax.get_legend_handles_labels()[1]
    ['class 1', 'class 2']
    """
    ax = given_or_new(ax)
    points = np.asarray(X, dtype=float)
    names = np.asarray(y)
    for k, label in enumerate(np.unique(names)):
        look: dict[str, Any] = {"color": style(k)["color"], "alpha": 0.45, "ms": 4, "mew": 0}
        marker = MARKERS[k % len(MARKERS)]
        name = label if isinstance(label, str) else f"class {label}"
        ax.plot(*points[names == label].T, marker, label=unformatted(name), **look)
    if problem is not None:
        for k, rings in enumerate(_rings(problem)):
            ax.plot(*rings.T, linewidth=1, **style(k))
            ax.plot(*problem.means[k], MARKERS[k], color=COLOURS[k], mec=INK, ms=9)
        points = np.vstack([points, _rings(problem).reshape(-1, 2)])
    _plane(ax, points)
    _legend_above(ax)
    return ax


def boundary(
    score: Callable[[Floats], ArrayLike],
    label: str = "boundary",
    *,
    dashes: str = "-",
    reference: bool = False,
    ax: Axes | None = None,
) -> Axes:
    """The curve where `score(points)` is zero, within the current limits of the axes.

    Parameters
    ----------
    score : function
        From points of shape (rows, 2) to values of shape (rows,).
    label : str
    dashes : a line style of matplotlib
    reference : bool
        Draw it wide and pale, for another boundary to lie on.

    Examples
    --------
    >>> ax = show.boundary(lambda points: points[:, 0] - 0.5)
    >>> ax.get_legend_handles_labels()[1]
    ['boundary']
    """
    ax = given_or_new(ax)
    x, y, z = _over_plane(score, ax)
    colour, width = (PALE, 5) if reference else (INK, 1.8)
    if z.min() < 0 < z.max():
        ax.contour(x, y, z, [0], colors=colour, linestyles=dashes, linewidths=width)
    ax.plot([], [], color=colour, linestyle=dashes, linewidth=width, label=unformatted(label))
    _legend_above(ax)
    return ax


def arrow(
    direction: ArrayLike, label: str, origin: ArrayLike = (0, 0), *, ax: Axes | None = None
) -> Axes:
    """A labelled arrow of fixed length along `direction`.

    Parameters
    ----------
    direction, origin : arrays of shape (2,)
    label : str

    Examples
    --------
    >>> ax = show.arrow([1, 1], "w", origin=(0.3, 0.3))
    >>> ax.texts[-1].get_text()
    'w'
    """
    ax = given_or_new(ax)
    u = np.asarray(direction, dtype=float)
    start = np.asarray(origin)
    tip = start + u / np.linalg.norm(u) * 0.33 * np.ptp(ax.get_ylim())
    ax.annotate("", tuple(tip), tuple(start), arrowprops={"color": INK, "width": 1, "headwidth": 7})
    box = {"facecolor": "white", "edgecolor": "none", "alpha": 0.85, "pad": 1}
    x, y = start + 1.16 * (tip - start)
    ax.text(x, y, unformatted(label), ha="center", va="center", bbox=box)
    return ax


def posterior(
    problem: TwoGaussians, points: ArrayLike = (), *, surface: bool = False, ax: Any = None
) -> Any:
    """P(class 1 | x) as contours or as a 3-D `surface`, with `points` marked a, b, c, ...

    Parameters
    ----------
    problem : TwoGaussians
    points : array of shape (points, 2)
    surface : bool

    Examples
    --------
    >>> ax = show.posterior(lab.TwoGaussians([0, 3], [3, 2.5], np.eye(2)), [[1.5, 2.75]])
    >>> ax.texts[0].get_text()
    'a'
    """
    if surface and (ax is None or ax.name != "3d"):
        flat = plt.figure(figsize=(6, 4.6), layout="none").add_subplot() if ax is None else ax
        ax = flat.figure.add_subplot(flat.get_subplotspec(), projection="3d", computed_zorder=False)
        flat.remove()
    ax = given_or_new(ax)
    marked = np.reshape(points, (-1, 2))
    _plane(ax, np.vstack([_rings(problem).reshape(-1, 2), marked]))
    grid = _over_plane(problem.posterior, ax)
    if surface:
        ax.plot_surface(*grid, cmap="RdBu", vmin=-0.3, vmax=1.3, linewidth=0, antialiased=False)
        ax.set(title="P(class 1 | x)", zlabel="P", zlim=(0, 1), zticks=[0, 0.5, 1], aspect="auto")
        ax.set_box_aspect((1, np.ptp(ax.get_ylim()) / np.ptp(ax.get_xlim()), 0.55), zoom=0.82)
        ax.view_init(25, -65)
        marked = np.column_stack([marked, problem.posterior(marked)])
    else:
        filled = ax.contourf(*grid, np.linspace(0, 1, 11), cmap="RdBu", vmin=-0.3, vmax=1.3)
        ax.figure.colorbar(filled, label="P(class 1 | x)", shrink=0.8)
        boundary(problem.log_odds, "P = 0.5", ax=ax)
    for letter, point in zip("abcdefghijklmnopqrstuvwxyz", marked, strict=False):
        ax.plot(*point[:, None], "o", color="white", mec=INK, ms=13, zorder=5)
        ax.text(*point, letter, ha="center", va="center", color=INK, zorder=6)
    return ax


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
    >>> right.get_title()
    'along the sheet'
    """
    points = np.asarray(X, dtype=float)
    labels = np.asarray(y)
    solid = {"projection": "3d", "proj_type": "ortho"}
    views = plt.subplots(1, 2, figsize=(9, 4.2), subplot_kw=solid, layout="constrained")[1]
    reach = 1.5 * points.std(axis=0).max() * np.array([-1, 1])
    viewpoints = {"facing the sheet": (20, -135), "along the sheet": (0, -45)}
    for ax, (title, angles) in zip(views, viewpoints.items(), strict=True):
        for label, marker in zip(np.unique(labels), MARKERS, strict=False):
            ax.plot(*points[labels == label].T, marker, ms=3, alpha=0.35)
        for directions, colour, width in [(reference, PALE, 5), (axes, INK, 1.5)]:
            for direction in np.reshape(directions, (-1, 3)):
                ends = points.mean(axis=0) + np.outer(reach, direction)
                ax.plot(*ends.T, color=colour, lw=width)
        for axis, name in [(ax.xaxis, "x₁"), (ax.yaxis, "x₂"), (ax.zaxis, "total")]:
            axis.set(label_text=name, ticklabels=[])
            axis.labelpad = -10
        ax.set(title=title, aspect="equal")
        ax.view_init(*angles)
    return views
