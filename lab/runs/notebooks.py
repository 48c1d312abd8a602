"""Finding, reading and writing notebooks."""

from pathlib import Path
from typing import Any

import nbformat

from lab.errors import InputError, unknown
from lab.util.cells import assigned
from lab.util.files import ROOT

STUDY_NOTEBOOK = ROOT / "notebooks" / "08_study.ipynb"
Notebook = Any


def shipped() -> list[Path]:
    """The project's executed notebooks, in order."""
    return sorted((ROOT / "notebooks").glob("[0-9]*.ipynb"))


def find(name: str, beside: Path) -> Path:
    """A notebook by its path from `beside`, or a shipped one by name, numbered or not."""
    if (beside / name).is_file():
        return (beside / name).resolve()
    for path in shipped():
        if Path(name).stem in (path.stem, path.stem[3:]):
            return path
    raise unknown("notebook", name, [path.stem for path in shipped()])


def read(path: Path, content: bytes | None = None) -> Notebook:
    """An .ipynb file, or a jupytext source. `content` stands in for an .ipynb file's own."""
    try:
        if path.suffix.lower() == ".ipynb":
            return nbformat.reads((content or path.read_bytes()).decode("utf-8-sig"), as_version=4)  # type: ignore[no-untyped-call]
        import jupytext

        return jupytext.read(path)
    except Exception as error:  # the readers raise many kinds of error on a damaged file
        raise InputError(f"{path.name} cannot be read as a notebook: {error}") from None


def write(notebook: Notebook, path: Path) -> None:
    """Write an .ipynb file."""
    path.write_text(nbformat.writes(notebook) + "\n", "utf-8", newline="\n")  # type: ignore[no-untyped-call]


def tagged(cell: Any, tag: str) -> bool:
    """Whether a cell has a tag."""
    return tag in cell.metadata.get("tags", [])


def parameter_names(notebook: Notebook) -> list[str]:
    """The names that papermill can set. It writes its values below the first `parameters` cell."""
    by_cell = [assigned(cell.source) for cell in notebook.cells if tagged(cell, "parameters")]
    first = by_cell[0] if by_cell else []
    overwritten = {name for names in by_cell[1:] for name in names}
    return [name for name in first if name not in overwritten]


def is_study(notebook: Notebook) -> bool:
    """Whether it takes the study's parameters, as ours does, and any copy of it."""
    return any("study_parameters(" in cell.source for cell in notebook.cells)


def outputs(notebook: Notebook) -> list[Any]:
    """Every output of every cell, in order. The notebook may be a plain dict, as on saving."""
    return [output for cell in notebook["cells"] for output in cell.get("outputs", [])]


def marked(notebook: Notebook, mark: str) -> dict[str, str]:
    """What `show.record` or `lab.check` left in the outputs' metadata. The last value wins."""
    found = [output.get("metadata", {}).get(mark, {}) for output in outputs(notebook)]
    return {name: value for values in found for name, value in values.items()}


def without_sliders(notebook: Notebook) -> None:
    """Leave a line of text in place of each slider, which is dead without its kernel."""
    for output in outputs(notebook):
        if "lab_slider" in output.get("metadata", {}):
            output["data"] = {"text/plain": output["data"]["text/plain"]}


def before_save(model: dict[str, Any], **context: Any) -> None:
    """Leave out the sliders, which would reopen as "model not found"."""
    if model["type"] == "notebook" and model.get("content"):
        without_sliders(model["content"])
