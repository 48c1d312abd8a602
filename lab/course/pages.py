"""One lesson as a notebook that myst-nb can publish: questions in view, and answers folded."""

import base64
import json
import re
import tempfile
from copy import deepcopy
from html import escape
from pathlib import Path
from typing import Any
from urllib.parse import quote

import nbformat

from lab.course.handout import student_copy
from lab.course.installing import first_cell
from lab.course.lessons import CHECK, Lesson
from lab.course.solutions import SOLUTION, is_solution, with_pictures_inside, without_solution
from lab.errors import InputError
from lab.runs import notebooks
from lab.runs.execution import execute
from lab.runs.html import picture, wide
from lab.show.sliders import FRAMES

_SLIDER = re.compile(r"\b(explore|threshold_slider)\(|\"slider\"\)")
_START = """<div class="start"><p>{download} to work in it.{needs} Its first cell installs what it
needs.</p><ul><li><b>On Colab:</b> open <a href="https://colab.research.google.com/">Google
Colab</a>, and choose <i>File → Upload notebook</i>.</li><li><b>On your own machine,</b> with Python
3.11 or newer: run <code>pip install jupyterlab ipywidgets</code> and then <code>jupyter lab</code>,
and open the notebook there.</li></ul></div>"""
_v4: Any = nbformat.v4


def with_frames(lesson: Lesson) -> notebooks.Notebook:
    """The lesson with its outputs, and frames for its sliders. Only what that needs is run."""
    notebook = deepcopy(lesson.notebook)
    code = [k for k, cell in enumerate(notebook.cells) if cell.cell_type == "code"]
    executed = any(notebook.cells[k].outputs for k in code)
    wanted = [k for k in code if not executed or _SLIDER.search(notebook.cells[k].source)]
    if wanted:
        start = _v4.new_notebook(cells=deepcopy(notebook.cells[: wanted[-1] + 1]))
        with tempfile.TemporaryDirectory() as folder:
            lesson.write_files(Path(folder), private=True)
            done, error = execute(
                start, {}, Path(folder), threads=1, quick_exit=True, variables={FRAMES: "1"}
            )
        if error:
            raise InputError(f"{lesson.name} stopped while its pictures were drawn: {error}")
        for k in wanted:
            notebook.cells[k].outputs = done.cells[k].outputs
    return notebook


class _Pictures:
    """Writes a page's pictures to files."""

    def __init__(self, folder: Path):
        self._folder = folder
        self._count = 0
        folder.mkdir(parents=True)

    def address(self, encoded: str) -> str:
        self._count += 1
        (self._folder / f"{self._count}.png").write_bytes(base64.b64decode(encoded))
        return f"../figures/{quote(self._folder.name)}/{self._count}.png"

    def slider(self, frames: dict[str, Any]) -> str:
        addresses = list(map(self.address, frames["images"]))
        controls = []
        first = 0  # the starting frame's number, in which the last slider counts fastest
        for (name, stops), start in zip(frames["stops"], frames["start"], strict=True):
            first = first * len(stops) + start
            controls.append(
                f'<label>{escape(name)} <input type="range" '
                f'max="{len(stops) - 1}" value="{start}" autocomplete="off"> '
                f"<span>{stops[start]:g}</span></label>"
            )
        data = {
            "stops": [s for _, s in frames["stops"]],
            "images": addresses,
            "captions": frames["captions"],
        }
        caption = frames["captions"][first]
        shown = wide(picture(addresses[first], caption))
        return (
            f'<div class="slider" data-frames="{escape(json.dumps(data))}">{"".join(controls)}'
            f'{shown}<p aria-live="polite">{escape(caption)}</p></div>'
        )


def _outputs(cell: Any, pictures: _Pictures) -> list[Any]:
    """A cell's outputs, less the verdicts on answers that the reader has not given."""
    shown = []
    for output in cell.get("outputs", []):
        data = output.get("data", {})
        marks = output.get("metadata", {})
        if "lab_frames" in marks:
            data = {"text/html": pictures.slider(marks["lab_frames"])}
        elif "image/png" in data:
            alt = marks.get("image/png", {}).get("alt", "A figure")
            data = {"text/html": wide(picture(pictures.address(data["image/png"]), alt))}
        elif "text/html" in data:
            data = {"text/html": wide(data["text/html"])}
        elif "text/markdown" in data:  # a page has one title
            data = {"text/markdown": re.sub(r"\A# (.+)", r"**\1**", data["text/markdown"])}
        elif data and not any(kind.startswith(("text/", "image/")) for kind in data):
            data = {"text/plain": "This output needs Jupyter. Download the notebook to see it."}
        if not {"lab_checks", "lab_use", "lab_slider"} & set(marks):
            shown.append(_v4.new_output("display_data", data) if data else output)
    return shown


def _download(name: str, content: bytes, words: str) -> str:
    """A link that carries its file: from disk, a browser would open a linked notebook as text."""
    address = "data:application/octet-stream;base64," + base64.b64encode(content).decode()
    saved_as = escape(Path(name).name)
    return f'<a class="download" download="{saved_as}" href="{address}">{escape(words)}</a>'


def _as_myst(text: str) -> str:
    """Jupyter keeps the capitals in a link to a heading, and lets a page end with a rule."""
    text = re.sub(r"\]\(#[^)]*\)", lambda link: link[0].lower(), text)
    return re.sub(r"(\A|\n\n)(---+|\*\*\*+|___+) *(?=\n|\Z)", r"\1<hr>\n", text)


def _published(cell: Any, pictures: _Pictures, solutions: bool) -> list[Any]:
    """What stands on the page for one cell. A solution becomes its question and a fold."""
    is_code = cell.cell_type == "code"
    if cell.cell_type == "raw" or (is_code and CHECK.fullmatch(cell.source.strip())):
        return []

    def whole() -> Any:
        if not is_code:
            return _v4.new_markdown_cell(_as_myst(with_pictures_inside(cell)))
        unmarked = SOLUTION.sub(r"\2", cell.source).rstrip()
        return _v4.new_code_cell(unmarked, outputs=_outputs(cell, pictures))

    if not is_solution(cell):
        return [whole()]
    cells = []
    if is_code and without_solution(cell) != "# Your code here.":
        cells.append(_v4.new_code_cell(without_solution(cell)))
    if solutions:
        opening = '<details class="solution"><summary>Show the solution</summary>'
        cells += [_v4.new_markdown_cell(opening), whole(), _v4.new_markdown_cell("</details>")]
    return cells


def _how_to_start(lesson: Lesson, install: str) -> str:
    """The download, which installs the package by itself, and where to open it."""
    notebook = student_copy(lesson)
    notebook.cells.insert(0, first_cell(install, sorted(lesson.released)))
    copy = nbformat.writes(notebook).encode()  # type: ignore[no-untyped-call]
    download = _download(f"{lesson.name}.ipynb", copy, "Download this notebook")
    files = ", ".join(_download(name, content, name) for name, content in lesson.released.items())
    return _START.format(download=download, needs=f" Keep {files} beside it." if files else "")


def page(
    lesson: Lesson, executed: notebooks.Notebook, figures: Path, solutions: bool, install: str
) -> notebooks.Notebook:
    """The notebook to publish. Its pictures are written to a new folder, `figures`."""
    pictures = _Pictures(figures)
    cells = []
    for cell in executed.cells:
        cells += _published(cell, pictures, solutions)
    if not (cells and cells[0].cell_type == "markdown" and cells[0].source.startswith("# ")):
        cells.insert(0, _v4.new_markdown_cell(f"# {lesson.name}"))
    title, _, opening = cells[0].source.partition("\n")
    cells[0].source = "\n\n".join([title, _how_to_start(lesson, install), opening])
    about = {
        "language_info": {"name": "python"},
        "kernelspec": {"name": "python3", "display_name": "Python 3", "language": "python"},
    }
    return _v4.new_notebook(cells=cells, metadata=about)
