import io
import re
from functools import partial
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from fontTools import subset
from hypothesis import given
from hypothesis import strategies as st
from markdown_it.common.utils import escapeHtml
from matplotlib.font_manager import FontProperties
from matplotlib.textpath import TextPath
from PIL import Image

import lab
from lab import show
from lab.runs.html import markdown
from lab.show import output, sliders, theme
from lab.show.sliders import Explorer
from lab.show.study_plots import what_the_threshold_does
from lab.study.export import slider_arrays
from lab.util.text import as_text, percent
from tests.helpers import said_by, two_classes
from tools import figure_font

AWKWARD = ["<script>", "=1+1", "$x_{$", "_hidden"]


@given(st.text("`$<>*_\\[]()&a ", min_size=1, max_size=8).filter(str.strip))
def test_literal_text_survives_markdown(text):
    shown = escapeHtml(" ".join(text.split()))
    assert markdown(f"{show.literal(text)} and $x$").startswith(
        f'<p><code>{shown}</code> and <span class="math'
    )


@given(st.text("`$<>*_\\[]()&#|~-a ", min_size=1, max_size=8).filter(str.strip))
def test_plain_text_survives_markdown(text):
    page = markdown(f"x {as_text(text)} x")
    assert re.sub("</?code>", "", page) == f"<p>x {escapeHtml(' '.join(text.split()))} x</p>\n"


def test_thresholds_keep_three_digits_and_any_grid_of_axes_is_a_figure():
    assert ">1.41e-03<" in output._html(pd.DataFrame({"lambda_min": [0.001412]}), 3)
    grid = plt.subplots(2, 2)[1]
    show.figure(grid, "Four panels.")
    assert not plt.fignum_exists(grid[0, 0].figure.number)  # it was found, shown and released


def test_a_tie_rounds_the_same_way_whatever_its_last_bit():
    either = [np.nextafter(0.00175, side) for side in (0, 1)]
    assert len({percent(value) for value in either}) == 1
    assert len({output._cell("x", float(value), 3) for value in either}) == 1


def test_awkward_names_stay_text_in_tables_and_figures():
    frame = pd.DataFrame({"$x_{$": AWKWARD, "<b>": range(4)})
    assert "<script>" not in output._html(frame, 3) and "<b>" not in output._html(frame, 3)
    ax = show.classes(np.eye(4)[:, :2], AWKWARD)
    show.figure(ax, "Four classes.")  # mathtext would raise on $x_{$
    assert len(ax.get_legend().texts) == 4


def test_the_first_figure_shows_the_tables_means_and_extremes(wdbc_study):
    chosen = wdbc_study.rules.lambda_min
    _, ax, *_ = what_the_threshold_does(wdbc_study.windows, wdbc_study.shuffled, chosen)
    folds = wdbc_study.windows.query("lambda_min == 1 and lambda_max == inf").auc
    place = list(ax.lines[0].get_xdata()).index(1)
    assert ax.lines[0].get_ydata()[place] == pytest.approx(folds.mean())
    assert list(ax.collections[0].get_segments()[place][:, 1]) == [folds.min(), folds.max()]


@pytest.mark.long
@pytest.mark.parametrize("options", [{"thresholds": [1e9]}, {"lambda_min": 0.5, "lambda_max": 2}])
@pytest.mark.parametrize("size", [0, 1])
def test_odd_studies_can_be_drawn_and_described(options, size):
    X, y = two_classes(40, 2)
    study = lab.run_study(size * X, y, folds=2, **options)
    show.figure(show.surface(study, "gradient_rms"), "A surface.")
    show.describe(study)
    for part in (
        "experiment",
        "model",
        "answer",
        "evaluation",
        "flips",
        "claims",
        "slider",
        "paste",
    ):
        show.report(study, part)


def test_a_slider_redraws_and_shows_a_failure_in_place_of_the_picture(monkeypatch):
    def draw(ax, height):
        ax.plot([0, 1, 2], [0, 1 / height, 1])
        return f"<{height}>"

    explorer = Explorer(partial(sliders._render, draw, 1), {"height": (0, 5, 1, 1)})
    before, slider = explorer.image, explorer.sliders["height"]
    text, _ = said_by(lambda: setattr(slider, "value", 3), monkeypatch)
    assert explorer.image != before and text == r"\<3>"
    text, shown = said_by(lambda: setattr(slider, "value", 0), monkeypatch)
    assert "ZeroDivisionError" in text and shown[0][0] == {"text/plain": "No picture."}


def test_a_slider_keeps_whole_numbers_whole_and_shows_its_steps():
    whole = sliders._widget("k", tuple(np.array([0, 5, 1, 2])))
    fine = sliders._widget("r", (0, 0.01, 0.001, 0))
    assert type(whole.value) is int and format(0.001, fine.readout_format) == "0.001"


def test_the_studys_slider_is_labelled_in_lambda_and_has_no_empty_window(wdbc_study):
    arrays = slider_arrays(wdbc_study)
    kept = (arrays["spectrum"] > arrays["thresholds"][:, None]).sum(axis=1)
    assert kept[0] == 30 and kept[-1] >= 1
    is_right = (arrays["scores"] > 0) == arrays["truth"]
    assert is_right.mean(axis=1) == pytest.approx(arrays["accuracy"], abs=0.002)
    assert arrays["scores_again"] is None  # no noise was stated
    arrays = slider_arrays(lab.run_study(wdbc_study.data, noise=0.01))
    flips = ((arrays["scores"] > 0) != (arrays["scores_again"] > 0)).mean(axis=1)
    assert flips[0] > 3 * flips[-1]


def shown_picture(monkeypatch, **options):
    """What a figure of some lines and words looks like on the page."""
    pictures = []
    monkeypatch.setattr(output, "publish_picture", lambda image, alt: pictures.append(image))
    show.setup()
    ax = show.arrow([1, 1], "w")
    draws = []
    ax.figure.canvas.mpl_connect("draw_event", draws.append)
    show.figure(ax, "An arrow.", **options)
    return Image.open(io.BytesIO(*pictures)).convert("L"), len(draws)


def test_the_page_shows_the_copy_for_print_at_its_usual_size(tmp_path, monkeypatch):
    usual, draws = shown_picture(monkeypatch)
    assert draws == 1
    reduced, draws = shown_picture(monkeypatch, out=tmp_path)
    assert draws == 2  # one for each file
    assert reduced.size == usual.size == (580, 390)
    coarse = [np.ravel(picture.reduce(10)) for picture in (usual, reduced)]
    assert np.corrcoef(*coarse)[0, 1] > 0.9
    with Image.open(tmp_path / "figures/figure.png") as copy:
        assert copy.size == (3 * 580, 3 * 390)


@pytest.mark.filterwarnings("error")  # matplotlib warns of a letter that no font has
@pytest.mark.parametrize(
    ("text", "weight", "files"),
    [
        ("∇c against λ_min, −10⁻⁷ bénin", "normal", ["figures.ttf"]),
        ("recall (злокачественная)", "normal", ["DejaVuSans.ttf", "figures.ttf"]),
        ("recall", "bold", ["DejaVuSans-Bold.ttf"]),
    ],
)
def test_a_pdf_embeds_the_whole_font_only_where_it_must(text, weight, files, tmp_path, monkeypatch):
    embedded = []
    load = subset.load_font

    def recorded(file, *options, **named):
        embedded.append(Path(file).name)
        return load(file, *options, **named)

    monkeypatch.setattr(subset, "load_font", recorded)
    show.setup()
    figure = plt.figure(layout="none")
    figure.text(0.1, 0.5, text, weight=weight)
    show.figure(figure, "Some words.", out=tmp_path)
    assert sorted(embedded) == files


def test_our_font_has_the_letters_of_dejavu_sans():
    show.setup()
    words = "The gradient ∇c of λ, at 10⁻³: AVé"
    ours, whole = (
        TextPath((0, 0), words, prop=FontProperties(fname=file))
        for file in (theme.FONT, figure_font.WHOLE)
    )
    assert ours.vertices == pytest.approx(whole.vertices, abs=0.05)
