"""One slider for λ_min, and four views that follow it."""

import numpy as np
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from numpy.typing import ArrayLike

from lab.errors import InputError
from lab.show.output import DPI, as_png, pixels
from lab.show.sliders import show_sliders
from lab.show.theme import COLOURS, GUIDE, INK, MARKERS, PALE, log_axes, style
from lab.util.arrays import Array, Floats

_SIZE = (10.0, 6.2)  # inches
_SCORES = (-1.08, 1.08)


class _Views:
    """The axes are drawn once. Moving the slider redraws only the marks, which is far quicker."""

    def __init__(self, spectrum: Floats, truth: Array, curves: Floats, has_noise: bool):
        self.figure = Figure(_SIZE, DPI, constrained_layout=False)
        self.canvas = FigureCanvasAgg(self.figure)
        self.figure.subplots_adjust(0.085, 0.085, 0.985, 0.95, wspace=0.22, hspace=0.42)
        (of_spectrum, of_scores), (of_flips, of_curves) = self.figure.subplots(2, 2)

        numbers = np.arange(1, len(spectrum) + 1)
        of_spectrum.plot(numbers, spectrum, "o", color=PALE, mfc="white", ms=4, label="left out")
        (self.kept,) = of_spectrum.plot([], [], "o", color=COLOURS[0], ms=4, label="kept")
        self.level = of_spectrum.axhline(spectrum[0], color=INK, linestyle=":", label="λ_min")
        log_axes(of_spectrum, "y")
        of_spectrum.set(title="The spectrum", xlabel="component", ylabel="eigenvalue λ")
        of_spectrum.legend(loc="upper right")

        # Each row keeps its height, which only spreads the points apart.
        self.heights = truth + np.random.default_rng(0).uniform(-0.35, 0.35, len(truth))
        self.classes = [
            of_scores.plot([], [], MARKERS[k], color=COLOURS[k], ms=4, alpha=0.5, mew=0)[0]
            for k in (0, 1)
        ]
        of_scores.axvline(0, color=INK, linewidth=1)
        of_scores.set_yticks([0, 1], ["negative", "positive"], rotation=90, va="center")
        of_scores.set(title="Scores of the held-out rows", xlabel="score S", ylabel="true class")
        of_scores.set(xlim=_SCORES, ylim=(-0.5, 1.5))

        of_flips.plot(_SCORES, _SCORES, **GUIDE)
        of_flips.axhline(0, color=INK, linewidth=1)
        of_flips.axvline(0, color=INK, linewidth=1)
        (self.steady,) = of_flips.plot([], [], ".", color="#777777", ms=4, label="same answer")
        (self.flipped,) = of_flips.plot([], [], "X", color=COLOURS[3], mec=INK, ms=7, label="flips")
        of_flips.set(xlim=_SCORES, ylim=_SCORES, xlabel="score S", ylabel="S after a small error")
        of_flips.set_title("Measured again", loc="left")
        place = {"loc": "lower right", "bbox_to_anchor": (1.02, 0.97), "frameon": False}
        of_flips.legend(ncols=2, handletextpad=0, columnspacing=0.5, **place)

        thresholds, accuracy, sensitivity = curves
        of_curves.plot(thresholds, accuracy, label="accuracy", **style(0))
        of_curves.plot(thresholds, sensitivity, label="sensitivity ∇c", **style(1))
        (self.now,) = of_curves.plot([], [], "o", color=INK, mfc="none", ms=10, mew=1.5)
        log_axes(of_curves, "x")
        of_curves.set(xlabel="threshold λ_min", ylim=(-0.05, 1.05))
        of_curves.legend(ncols=2, handlelength=1.5, columnspacing=1, **place)

        self.marks = [self.kept, self.level, *self.classes, self.now]
        if has_noise:
            self.marks += [self.steady, self.flipped]
        else:
            of_flips.clear()
            of_flips.set_axis_off()
            of_flips.text(
                0.5, 0.5, "With a stated noise, this panel\nshows which rows flip.", ha="center"
            )
        for mark in self.marks:
            mark.set_animated(True)  # which keeps it out of the background
        self.canvas.draw()  # type: ignore[no-untyped-call]
        self.background = self.canvas.copy_from_bbox(self.figure.bbox)  # type: ignore[no-untyped-call]

    def picture(self) -> bytes:
        self.canvas.restore_region(self.background)  # type: ignore[no-untyped-call]
        for mark in self.marks:
            self.figure.draw_artist(mark)
        return as_png(pixels(self.canvas))


def threshold_slider(
    thresholds: ArrayLike,
    spectrum: ArrayLike,
    truth: ArrayLike,
    scores: ArrayLike,
    scores_again: ArrayLike | None,
    accuracy: ArrayLike,
    sensitivity: ArrayLike,
) -> None:
    """A slider for λ_min, with the spectrum, the scores, the rows that flip, and both curves.

    Parameters
    ----------
    thresholds : array of shape (thresholds,)
        The values of λ_min, which are above 0 and rise.
    spectrum : array of shape (components,)
    truth : array of shape (rows,)
        True for each positive held-out row.
    scores, scores_again : arrays of shape (thresholds, rows)
        Each row's decision score S, as it is and after a small error of measurement. If the
        size of that error is not known, `scores_again` is None.
    accuracy, sensitivity : arrays of shape (thresholds,)

    Examples
    --------
    >>> show.threshold_slider([1], [4, 0.5], [True], [[0.2]], [[-0.1]], [1.0], [0.3])
    With λ_min = 1, 1 of 2 components are kept. The accuracy is 1.000 and ∇c is 0.300. 1 of 1...
    """
    eigenvalues = np.asarray(spectrum, float)
    is_positive = np.asarray(truth, bool)
    before = np.asarray(scores, float)
    has_noise = scores_again is not None
    after = np.asarray(scores_again if has_noise else scores, float)
    curves = np.array([thresholds, accuracy, sensitivity], float)
    if not before.shape == after.shape == (curves.shape[1], len(is_positive)):
        raise InputError(
            "Give the scores with a row for each threshold, and a column for each row."
        )
    views = _Views(eigenvalues, is_positive, curves, has_noise)

    def render(**position: float) -> tuple[bytes, str]:
        k = int(np.abs(np.log(curves[0] / position["λ_min"])).argmin())
        threshold, accuracy_here, sensitivity_here = curves[:, k]
        is_kept = eigenvalues > threshold
        flips = (before[k] > 0) != (after[k] > 0)
        views.kept.set_data(1 + np.flatnonzero(is_kept), eigenvalues[is_kept])
        views.level.set_ydata([threshold, threshold])
        for points, rows in zip(views.classes, [~is_positive, is_positive], strict=True):
            points.set_data(before[k, rows], views.heights[rows])
        views.steady.set_data(before[k, ~flips], after[k, ~flips])
        views.flipped.set_data(before[k, flips], after[k, flips])
        views.now.set_data([threshold, threshold], [accuracy_here, sensitivity_here])
        caption = (
            f"With λ_min = {threshold:.3g}, {is_kept.sum()} of {len(is_kept)} components are kept. "
            f"The accuracy is {accuracy_here:.3f} and ∇c is {sensitivity_here:.3f}."
        )
        if has_noise:
            caption += f" {flips.sum()} of {len(flips)} rows flip."
        return views.picture(), caption

    positions = [float(f"{threshold:.3g}") for threshold in curves[0]]
    show_sliders(render, {"λ_min": positions})
