"""Sliders that redraw a figure.

The picture and its caption are ordinary outputs that the sliders update, so they are still there
when a saved notebook is opened without its kernel.
"""

import base64
import os
from collections.abc import Callable
from decimal import Decimal
from functools import partial
from itertools import product
from numbers import Integral
from typing import Any
from uuid import uuid4

import numpy as np
from matplotlib import rc_context
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure

from lab.show.output import DPI, as_png, in_notebook, pixels, publish, publish_picture
from lab.util.text import as_text, literal

WIDGET = "application/vnd.jupyter.widget-view+json"
FRAMES = "LAB_SLIDER_FRAMES"  # an environment variable: set, pictures are drawn in advance instead
Range = tuple[float, float, float, float]  # low, high, step and start
Positions = Range | list[float]  # a list starts at its first value
Render = Callable[..., tuple[bytes, str]]  # from the sliders' values to a PNG and its caption


def _render(draw: Callable[..., str], panels: int, /, **values: float) -> tuple[bytes, str]:
    """Fixed margins save the time of a layout pass."""
    width = 6.0 if panels == 1 else 10.0
    left = 0.85
    right = 0.15  # inches, and each panel has both margins
    figure = Figure((width, 3.9), DPI, constrained_layout=False)
    gap = (left + right) / (width / panels - left - right)
    figure.subplots_adjust(left / width, 0.15, 1 - right / width, 0.89, wspace=gap)
    with rc_context({"axes.titley": 1.0}):  # or each title would measure the ticks to find room
        axes = figure.subplots(1, panels)
        for ax in figure.axes:
            ax.locator_params(nbins=5, min_n_ticks=4)  # most of the time goes on ticks
        caption = draw(axes, **values)
    canvas = FigureCanvasAgg(figure)
    canvas.draw()  # type: ignore[no-untyped-call]
    return as_png(pixels(canvas)), caption


def _label(name: str) -> str:
    return name if name.startswith("λ") else name.replace("_", " ")


def _widget(name: str, positions: Positions) -> Any:
    import ipywidgets as widgets

    look: dict[str, Any] = {
        "description": _label(name),
        "style": {"description_width": "9em"},
        "layout": {"width": "36em", "max_width": "100%"},
    }
    if isinstance(positions, list):
        return widgets.SelectionSlider(options=[(f"{v:g}", v) for v in positions], **look)
    low, high, step, start = positions
    look |= {"min": low, "max": high, "step": step, "value": start, "continuous_update": False}
    if all(isinstance(value, Integral) for value in positions):
        return widgets.IntSlider(**look)
    exponents = [Decimal(f"{value:.10g}").as_tuple().exponent for value in (low, step, start)]
    return widgets.FloatSlider(readout_format=f".{max(1, -int(min(exponents)))}f", **look)


class Explorer:
    """Sliders for a picture. `image` and `caption` are the latest redraw, or else the error."""

    def __init__(self, render: Render, positions: dict[str, Positions]):
        self._render = render
        self._id = uuid4().hex
        self.sliders = {name: _widget(name, each) for name, each in positions.items()}
        for slider in self.sliders.values():
            slider.observe(self.redraw, "value")
        self.image, self.caption = self._now()

    def _now(self) -> tuple[bytes, str]:
        return self._render(**{name: slider.value for name, slider in self.sliders.items()})

    def show(self) -> None:
        from ipywidgets import VBox

        self._box = VBox(list(self.sliders.values()))
        view = {"version_major": 2, "version_minor": 0, "model_id": self._box.model_id}
        reminder = "To move the sliders, run this cell and all above it."
        publish({WIDGET: view, "text/plain": reminder}, {"lab_slider": {}})
        self._publish(as_text(self.caption), update=False)

    def _publish(self, words: str, update: bool) -> None:
        picture: dict[str, Any] = {"transient": {"display_id": self._id}, "update": update}
        caption = picture | {"transient": {"display_id": f"{self._id}-caption"}}
        if self.image:
            publish_picture(self.image, self.caption, **picture)
        else:
            publish({"text/plain": "No picture."}, **picture)
        publish({"text/markdown": words}, **caption)

    def redraw(self, change: object = None) -> None:
        """Draw at the sliders' values. An error takes the place of the picture."""
        try:
            self.image, self.caption = self._now()
            words = as_text(self.caption)
        except Exception as error:  # ipywidgets would send it to a log that nobody sees
            self.image = b""
            self.caption = f"{type(error).__name__}: {error}"
            words = f"**The drawing failed at this position:** {literal(self.caption)}"
        self._publish(words, update=True)


def _start(positions: Positions) -> float:
    return positions[0] if isinstance(positions, list) else round(positions[3], 10)


def _stops(positions: Positions, count: int) -> list[float]:
    """About `count` of a slider's positions, among them its start."""
    if isinstance(positions, list):
        places = np.rint(np.linspace(0, len(positions) - 1, 2 * count)).astype(int)
        return sorted({positions[k] for k in places})
    low, high, step, _ = positions
    steps = np.rint(np.linspace(0, np.floor((high - low) / step + 1e-9), count))
    return sorted({_start(positions), *(round(low + int(k) * step, 10) for k in steps)})


def _publish_frames(render: Render, positions: dict[str, Positions]) -> None:
    count = {1: 11, 2: 5}.get(len(positions), 2)
    stops = {name: _stops(each, count) for name, each in positions.items()}
    frames = [render(**dict(zip(stops, at, strict=True))) for at in product(*stops.values())]
    slider = {
        "stops": [(_label(name), list(map(float, each))) for name, each in stops.items()],
        "start": [stops[name].index(_start(positions[name])) for name in stops],
        "images": [base64.b64encode(image).decode() for image, _ in frames],
        "captions": [caption for _, caption in frames],
    }
    publish({"text/plain": "Frames of a slider."}, {"lab_frames": slider})


def show_sliders(render: Render, positions: dict[str, Positions]) -> None:
    """Live in a notebook, drawn in advance for the site, and as one caption anywhere else."""
    if os.environ.get(FRAMES):
        _publish_frames(render, positions)
    elif in_notebook():
        Explorer(render, positions).show()
    else:
        print(render(**{name: _start(each) for name, each in positions.items()})[1])


def explore(draw: Callable[..., str], panels: int = 1, /, **sliders: Range) -> None:
    """Show sliders above a figure that follows them.

    Parameters
    ----------
    draw : function
        `draw(ax, **values)` draws on the axes (an array if `panels` > 1) and returns a sentence,
        which is the caption and the alt text.
    panels : int
    **sliders : (low, high, step, start)
        One slider for each keyword.

    Examples
    --------
    >>> def draw(ax, slope):
    ...     ax.plot([0, 1], [0, slope])
    ...     return f"A line of slope {slope}."
    >>> show.explore(draw, slope=(0, 5, 1, 2))
    A line of slope 2.
    """
    show_sliders(partial(_render, draw, panels), dict(sliders))
