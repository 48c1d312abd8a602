"""The static site: notebooks and the manual, built by Sphinx and myst-nb."""

import re
import shutil
import subprocess
import sys
import tempfile
from functools import partial
from importlib.util import find_spec
from pathlib import Path

from lab.course import pages
from lab.course.installing import write_wheel
from lab.course.lessons import Lesson, only_links_to
from lab.errors import InputError
from lab.runs import notebooks
from lab.runs.html import style_sheet
from lab.util.files import ROOT
from lab.util.threads import in_threads


def _contents(names: list[str]) -> str:
    # No caption: Sphinx marks one up as a heading without a level, which screen readers reject.
    return "\n".join(["```{toctree}", ":hidden:", "", *names, "```"])


def write_source(source: Path, lessons: list[Lesson], solutions: bool, install: str | None) -> None:
    """Lay out Sphinx's input in the repository's own layout, so that links carry over."""
    for folder in ("notebooks", "data", "_static", "_extra"):
        (source / folder).mkdir()
    shutil.copytree(ROOT / "docs", source / "docs", copy_function=shutil.copyfile)
    (source / "docs").chmod(0o755)
    for name in ("site.css", "slider.js", "download.js"):
        shutil.copyfile(Path(__file__).with_name(name), source / "_static" / name)
    (source / "_static" / "page.css").write_text(style_sheet(), "utf-8")
    (source / "docs" / "conf.py").rename(source / "conf.py")
    if install is None:  # download.js fills in the site's address
        install = f"gaussian-bayes-lab @ THIS_SITE/{write_wheel(source / '_extra')}"

    names = [lesson.name for lesson in lessons]
    relinked = partial(only_links_to, names)

    for lesson, executed in zip(lessons, in_threads(pages.with_frames, lessons, -1), strict=True):
        figures = source / "_extra" / "figures" / lesson.name
        page = pages.page(lesson, executed, figures, solutions, install)
        for cell in page.cells:
            if cell.cell_type == "markdown":
                cell.source = relinked(cell.source)
        for output in notebooks.outputs(page):
            if "text/markdown" in output.get("data", {}):
                output.data["text/markdown"] = relinked(output.data["text/markdown"])
        notebooks.write(page, source / "notebooks" / f"{lesson.name}.ipynb")
        for name in (name for name in lesson.released if not name.endswith((".py", ".md"))):
            (source / "notebooks" / name).parent.mkdir(parents=True, exist_ok=True)
            (source / "notebooks" / name).write_bytes(lesson.released[name])
    texts = [
        *sorted((ROOT / "docs").glob("*.md")),
        ROOT / "data" / "README.md",
        ROOT / "CHANGELOG.md",
    ]
    manual = {p.relative_to(ROOT).with_suffix("").as_posix(): p.read_text("utf-8") for p in texts}
    front = (ROOT / "README.md").read_text("utf-8")
    if any(path.stem not in names for path in notebooks.shipped()):
        links = [f"- [{lesson.title}](<notebooks/{lesson.name}.ipynb>)" for lesson in lessons]
        front = "\n".join(["# Lessons", "", *links])
    course = _contents([f"notebooks/{lesson.name}" for lesson in lessons])
    index = "\n\n".join([front, course, _contents(list(manual))])
    for name, text in (manual | {"index": index}).items():
        (source / f"{name}.md").write_text(relinked(text), "utf-8")


def _with_cells_named(warnings: str, source: Path) -> str:
    """myst-nb numbers a notebook's lines from 10,000 for each cell, which tells nobody anything."""

    def named(place: re.Match[str]) -> str:
        cell = notebooks.read(Path(place[1])).cells[int(place[2]) - 1]
        return f"{place[1]}, in the cell that starts with {cell.source[:40]!r}"

    return re.sub(r"(?m)^(.+\.ipynb):(\d+)\d{4}", named, warnings).replace(str(source), "")


def build(
    out: Path, lessons: list[Lesson], *, solutions: bool = True, install: str | None = None
) -> None:
    """Build the site into a new folder. Any warning, such as a broken link, is an error."""
    if not all(map(find_spec, ("sphinx", "myst_nb", "furo", "hatchling"))):
        raise InputError(
            'The site needs Sphinx and myst-nb. In a clone, run: pip install ".[site]"'
        )
    with tempfile.TemporaryDirectory() as folder:
        source = Path(folder, "source")
        built = Path(folder, "built")
        source.mkdir()
        write_source(source, lessons, solutions, install)
        sphinx = [sys.executable, "-m", "sphinx", "-q", "-W", "--keep-going", "--no-color"]
        folders = ["-d", str(Path(folder, "doctrees")), str(source), str(built)]
        done = subprocess.run([*sphinx, *folders], capture_output=True, text=True)
        if done.returncode:
            raise InputError(f"The site has warnings:\n{_with_cells_named(done.stderr, source)}")
        shutil.copytree(built, out)
