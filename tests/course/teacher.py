"""A teacher's own notebook, with two new exercises, as it would lie outside the checkout."""

from pathlib import Path
from zipfile import ZIP_DEFLATED, ZipFile

import nbformat
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook

CHECKS = """\
def midrange(values):
    return (values.min() + values.max()) / 2  # the reference


def signless(vector, values):
    return np.abs(vector)


def extremes(values):
    return np.array([values.min(), values.max()])


lab.Exercise(midrange, lambda rng: [(rng.normal(size=n),) for n in (3, 9)], [(np.mean, "A mean.")])
lab.Exercise(extremes, lambda rng: [(rng.normal(size=5),)], observe=signless)
"""
RIGHT = {
    "midrange": "def midrange(values):\n    return (max(values) + min(values)) / 2",
    "extremes": "def extremes(values):\n    return np.sort(values)[[0, -1]]",
}
SLIDER = """\
def draw(ax, shift):
    ax.plot(np.loadtxt("heights.txt") + shift)
    return f"The midrange is {my.midrange(np.loadtxt('heights.txt') + shift):g}."


my = lab.use(midrange)
show.explore(draw, shift=(0, 3, 1, 0))
"""


def write_lesson(folder):
    title = "# Week nine\n\nSee [lesson 1](01_gaussian_bayes.ipynb).\n\n### A skipped level"
    cells = [new_markdown_cell(title), new_code_cell("!echo $HOME? > scratch.log")]
    cells += map(new_code_cell, ["import numpy as np\nimport lab\nfrom lab import show", CHECKS])
    for name, answer in RIGHT.items():
        head, body = answer.split("\n")
        marked = (
            f'{head}\n    """Of the values."""\n    # BEGIN SOLUTION\n{body}\n    # END SOLUTION'
        )
        cells += [new_code_cell(marked), new_code_cell(f"lab.check({name})")]
    cells += [new_code_cell(SLIDER), new_markdown_cell("Why?")]
    cells.append(new_markdown_cell("Because of outliers.", metadata={"tags": ["solution"]}))
    folder.mkdir(parents=True)
    (folder / "heights.txt").write_text("1\n2\n7\n")
    nbformat.write(new_notebook(cells=cells), folder / "week9.ipynb")
    return folder


def completed(path, **answers):
    """The text of a student's copy, with some functions filled in."""
    notebook = nbformat.read(path, 4)
    for cell in notebook.cells:
        for name, answer in answers.items():
            if cell.source.startswith(f"def {name}("):
                cell.source = answer
    return nbformat.writes(notebook)


def add_damaged(download, name):
    """Add a member whose compressed bytes are broken."""
    with ZipFile(download, "a", ZIP_DEFLATED) as archive:
        archive.writestr(name, str(list(range(999))))
        start = archive.getinfo(name).header_offset + 30 + len(name.encode())
    content = bytearray(Path(download).read_bytes())
    content[start : start + 9] = b"\xff" * 9
    Path(download).write_bytes(content)
