"""The static site: the executed notebooks and docs/, built by Sphinx."""

import base64
import re
import shutil
import subprocess
import sys
import tempfile
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import lab
from lab._base.errors import InputError
from lab._base.files import staged
from lab._run import notebooks
from lab._run.html import mathml, output_html
from lab._run.report import STYLE

_CONF = """\
project = html_title = "Gaussian Bayes Lab"
extensions = ["myst_parser", "sphinx.ext.autodoc", "lab._run.site"]
myst_enable_extensions = ["dollarmath"]
myst_heading_anchors = 3
default_role = "literal"
html_theme = "furo"
html_math_renderer = "mathml"
html_static_path = ["_static"]
html_extra_path = ["_extra"]
html_css_files = ["page.css"]
html_show_copyright = html_copy_source = False
pygments_style = "a11y-high-contrast-light"
pygments_dark_style = "a11y-high-contrast-dark"
autodoc_typehints = "none"
"""
_MARKERS = re.compile(r" *# (BEGIN|END) SOLUTION\n?")
_NOTEBOOK_LINK = re.compile(r"(\]\((?!https?:)[^)]*)\.ipynb\)")


def setup(app: Any) -> None:
    """The Sphinx extension that writes mathematics as MathML, so that pages need no network."""
    from docutils import nodes

    def visit(writer: Any, node: Any) -> None:
        writer.body.append(mathml(node.astext(), isinstance(node, nodes.math_block)))
        raise nodes.SkipNode

    app.add_html_math_renderer("mathml", (visit, None), (visit, None))


def _fence(kind: str, body: str) -> str:
    return f"`````{kind}\n{body}\n`````"


def _cell(cell: Any, pictures: Path) -> list[str]:
    if cell.cell_type == "markdown":
        parts = [cell.source]
    else:
        parts = [_fence("python", _MARKERS.sub("", cell.source))]
    for number, output in enumerate(cell.get("outputs", [])):
        name = f"{cell.id}-{number}.png"
        if image := output.get("data", {}).get("image/png"):
            (pictures / name).write_bytes(base64.b64decode(image))
        html = output_html(output, f"../figures/{pictures.name}/{name}")
        parts.append(_fence("{raw} html", f'<div class="output">{html}</div>'))
    if notebooks.tagged(cell, "solution") or _MARKERS.search(cell.source):
        opening = '<details class="solution"><summary>Show the solution</summary>'
        return [_fence("{raw} html", opening), *parts, _fence("{raw} html", "</details>")]
    return parts


def _notebook_page(path: Path, source: Path) -> str:
    pictures = source / "_extra" / "figures" / path.stem
    pictures.mkdir(parents=True)
    shutil.copyfile(path, source / "notebooks" / path.name)
    parts = [part for cell in notebooks.read(path).cells for part in _cell(cell, pictures)]
    parts.insert(
        1, f"{{download}}`Download this notebook <{path.name}>` to run it and move its sliders."
    )
    return "\n\n".join(parts)


def _api_page() -> str:
    from lab import show

    parts = ["# API reference", "These are the public names. Everything else may change."]
    for module in (lab, show):
        parts.append(f"## {module.__name__}")
        for name in module.__all__:
            is_class = isinstance(getattr(module, name), type)
            members = "\n   :members:\n   :exclude-members: set_score_request" if is_class else ""
            directive = f".. auto{'class' if is_class else 'function'}:: {module.__name__}.{name}"
            parts.append(_fence("{eval-rst}", directive + members))
    return "\n\n".join(parts)


def _contents(pages: list[str]) -> str:
    # No caption: Sphinx marks one up as a heading without a level, which screen readers reject.
    return _fence("{toctree}", "\n".join([":hidden:", "", *pages]))


def write_source(source: Path, root: Path = notebooks.ROOT) -> None:
    """Lay out Sphinx's input: Markdown in the repository's own layout, so that links carry over."""
    for folder in ("notebooks", "data", "_static"):
        (source / folder).mkdir()
    shutil.copytree(root / "docs", source / "docs", copy_function=shutil.copyfile)
    (source / "docs").chmod(0o755)
    shutil.copyfile(STYLE, source / "_static" / STYLE.name)
    (source / "conf.py").write_text(_CONF, "utf-8")
    pages = {f"notebooks/{path.stem}": _notebook_page(path, source) for path in notebooks.shipped()}
    course = _contents(list(pages))
    texts = [*sorted((root / "docs").glob("*.md")), root / "data" / "README.md"]
    manual = {p.relative_to(root).with_suffix("").as_posix(): p.read_text("utf-8") for p in texts}
    manual["docs/api"] = _api_page()
    front = [(root / "README.md").read_text("utf-8"), course, _contents(list(manual))]
    for name, text in (pages | manual | {"index": "\n\n".join(front)}).items():
        (source / f"{name}.md").write_text(_NOTEBOOK_LINK.sub(r"\1.md)", text), "utf-8")


def build(out: Path, root: Path = notebooks.ROOT) -> None:
    """Build the site into a new folder. Any warning, such as a broken link, is an error."""
    if not all(map(find_spec, ("sphinx", "myst_parser", "furo"))):
        raise InputError('The site needs Sphinx. In a clone, run: pip install ".[site]"')
    with staged(out) as scratch, tempfile.TemporaryDirectory() as folder:
        source = Path(folder, "source")
        source.mkdir()
        write_source(source, root)
        arguments = ["-q", "-W", "--keep-going", "-d", Path(folder, "doctrees"), source, scratch]
        done = subprocess.run(
            [sys.executable, "-m", "sphinx", *map(str, arguments)], capture_output=True, text=True
        )
        if done.returncode:
            raise InputError("The site has warnings:\n" + done.stderr.replace(str(source), ""))
