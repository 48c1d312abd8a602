"""One executed notebook with its HTML report, as `lab study` and each run of a sweep leave it."""

import re
from html import escape, unescape
from pathlib import Path
from typing import Any

from lab.runs import notebooks
from lab.runs.execution import execute
from lab.runs.html import markdown, output_html, style_sheet
from lab.runs.kernels import MODULES

_NEIGHBOUR = re.compile(r"\[([^\]]+)\]\((?!https?:)[^)]*\)")  # a report stands alone


def _is_shown(output: Any) -> bool:
    """A report has no sliders, and no stderr, which names the files of this machine."""
    is_ours = {"lab_slider", "lab_warnings"} & set(output.get("metadata", {}))
    return not is_ours and output.get("name") != "stderr"


def _parameters(notebook: notebooks.Notebook) -> list[str]:
    """Those given to this run. A path is cut to its last part, since a report is sent on."""
    given = dict(notebook.metadata.get("papermill", {}).get("parameters", {}))
    for name in ("out", "runs"):  # which only say where the results lie
        given.pop(name, None)
    lines = []
    for name, value in given.items():
        is_path = isinstance(value, str) and Path(value).is_absolute()
        lines.append(f"{name} = {Path(value).name if is_path else value!r}")
    text = escape("\n".join(lines))
    return ["<h2>Parameters given to this run</h2>", f"<pre>{text}</pre>"] if lines else []


def _with_contents(body: str) -> str:
    """With a list of the sections before the first of them, if there are several."""
    opening, *sections = body.split("<h2>")
    if len(sections) < 4:
        return body
    links = []
    for number, section in enumerate(sections, 1):
        links.append(f'<li><a href="#part-{number}">{section.partition("</h2>")[0]}</a></li>')
    numbered = [f'<h2 id="part-{k}">{section}' for k, section in enumerate(sections, 1)]
    contents = f'<nav aria-label="Contents"><b>Contents</b><ol>{"".join(links)}</ol></nav>'
    return "".join([opening, contents, *numbered])


def page(notebook: notebooks.Notebook) -> str:
    """A self-contained page of the text and outputs. The code stays in the notebook beside it."""
    parts = []
    for cell in notebook.cells:
        if notebooks.tagged(cell, "notebook-only"):
            continue
        if cell.cell_type == "markdown":
            parts.append(markdown(_NEIGHBOUR.sub(r"\1", cell.source)))
        elif cell.cell_type == "code":
            for output in filter(_is_shown, cell.outputs):
                parts.append(f'<div class="output">{output_html(output)}</div>')
    body = _with_contents("\n".join(parts + _parameters(notebook)))
    title = unescape(re.sub("<.*?>", "", next(iter(re.findall("<h1>(.*?)</h1>", body)), "Report")))
    return (
        '<!doctype html>\n<html lang="en"><head><meta charset="utf-8">'
        '<meta name="viewport" content="width=device-width, initial-scale=1">'
        f'<link rel="icon" href="data:,"><title>{escape(title)}</title>'
        f"<style>{style_sheet()}</style></head>"
        f'<body><main class="report">\n{body}\n</main></body></html>\n'
    )


def run_into(
    folder: Path, source: Path, parameters: dict[str, Any], has_report: bool = True, **options: Any
) -> Exception | None:
    """Fill a new folder with the notebook's files, notebook.ipynb and report.html.

    Without a report, the notebook ends at a cell that is tagged end-of-experiment. Returns the
    error that stopped the notebook, if any.
    """
    notebook = notebooks.read(source)
    notebook.metadata.pop("jupytext", None)  # the copy has no paired source
    ends = [k for k, c in enumerate(notebook.cells) if notebooks.tagged(c, "end-of-experiment")]
    if ends and not has_report:
        del notebook.cells[ends[0] + 1 :]
    if source == notebooks.STUDY_NOTEBOOK:  # its slider is in no report, and needs a live kernel
        for cell in notebook.cells:
            if notebooks.tagged(cell, "notebook-only"):
                cell.metadata.tags.append("skip-execution")
    if notebooks.is_study(notebook) and "out" in notebooks.parameter_names(notebook):
        parameters = parameters | {"out": "."}
    folder.mkdir(parents=True)

    # The run has a folder of its own, and must still find the modules beside its notebook.
    variables = {MODULES: str(source.parent)}
    done, error = execute(notebook, parameters, folder, variables=variables, **options)
    notebooks.write(done, folder / "notebook.ipynb")
    if error is None and has_report:
        try:
            text = page(done)
        except Exception as fault:  # a page that cannot be drawn must not cost the result
            text = escape(f"The results are in notebook.ipynb. This page failed: {fault!r}")
        (folder / "report.html").write_text(text, "utf-8")
    return error
