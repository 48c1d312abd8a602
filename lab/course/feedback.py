"""What the teacher sees while marking, and what the student sees afterwards."""

import re
from copy import deepcopy
from html import escape
from typing import Any

import nbformat
from nbconvert.exporters import HTMLExporter

from lab.course.saved_outputs import RERUN, is_saved_output
from lab.runs.notebooks import Notebook, tagged

_MODEL = "**Model answer.** The student's feedback leaves this out.\n\n"
_MODEL_FUNCTION = """\
# Model answer. Later exercises use it if the student's is wrong. The feedback leaves it out.
from lab.course import drafts as _drafts

_drafts.keep({name!r}, globals())
{model}
{name} = _drafts.passed.get({name!r}, {name})"""
_HIDDEN_TESTS = re.compile(r"(?s)\s*### BEGIN HIDDEN TESTS.*?### END HIDDEN TESTS")
_LINK = re.compile(
    r'(<a href="#(?:test-)?([\w-]+)">)(Test cell|Written response|Coding free-response)'
)
_OPENS_A_TAG = re.compile(r"(\$[^$]+\$|`[^`]+`)|<")  # outside a formula or code
_SMALL_PICTURES = "<style>.rendered_html img { max-width: 100%; height: auto }</style>"
_FOR_A_PHONE = """<meta name="viewport" content="width=device-width, initial-scale=1">
<style>
img { max-width: 100% !important; height: auto !important }
.container { width: auto !important; max-width: 1170px }
.input_area, .rendered_html, .output_subarea { overflow-x: auto }
.nbgrader_cell, .inner_cell { min-width: 0 }
div.nbgrader_cell .panel-heading { height: auto; overflow: hidden }
@media (max-width: 700px) {
  div.prompt { display: none }
  .container, .panel-body, #notebook-container { padding: 2px !important }
}
</style></head>"""
_v4: Any = nbformat.v4


def is_model_answer(cell: Any) -> bool:
    return bool(cell.source.startswith((_MODEL, _MODEL_FUNCTION.partition("\n")[0])))


def with_model_answers(notebook: Notebook, source: Notebook) -> Notebook:
    """A copy with the teacher's own answer below each of the student's, once that is marked.

    A wrong function gives way to the teacher's there, so that it costs no later exercise.
    """
    models = {}
    for cell in source.cells:
        about = cell.metadata.get("nbgrader", {})
        if about.get("solution") and about.get("grade"):
            text = f"```python\n{cell.source}\n```" if cell.cell_type == "code" else cell.source
            titled = f"{_MODEL}{text}\n\n{_SMALL_PICTURES}"
            models[about["grade_id"]] = _v4.new_markdown_cell(titled)
        elif about.get("solution"):
            name = about["grade_id"].removeprefix("answer-")
            code = _MODEL_FUNCTION.format(name=name, model=cell.source)
            models[f"test-{name}"] = _v4.new_code_cell(code)
    copy = deepcopy(notebook)
    copy.cells = []
    for cell in notebook.cells:
        # What the student saw stays directly below their own cell.
        if is_saved_output(cell) and is_model_answer(copy.cells[-1]):
            copy.cells.insert(-1, cell)
        else:
            copy.cells.append(cell)
        model = models.get(cell.metadata.get("nbgrader", {}).get("grade_id"))
        if model is not None:
            copy.cells.append(model)
    return copy


def _shorten(test: Any) -> None:
    """Leave the self-check with its hint, and one line of a hidden test that failed."""
    test.source = _HIDDEN_TESTS.sub("", test.source)
    for output in test.outputs:
        if output.output_type == "error":
            reason = (
                output.evalue
                if output.ename == "AssertionError"
                else f"{output.ename}: {output.evalue}"
            )
            output.traceback = [f"On other inputs, the hidden test failed. {reason}"]


def _waiting(about: dict[str, str]) -> set[str]:
    """The answers of one student that nobody has marked yet."""
    from nbgrader.api import Gradebook

    with Gradebook(about["db_url"]) as book:
        work = book.find_submission_notebook(
            about["notebook"], about["assignment"], about["student"]
        )
        return {each.name for each in work.grades if each.auto_score is each.manual_score is None}


class Page(HTMLExporter):
    """nbgrader's page of feedback, with each exercise's name, and without the tests' code."""

    def _preprocess(self, nb: Any, resources: Any) -> Any:
        """nbgrader adds the marks and comments here, and its template takes a comment as HTML."""
        notebook, resources = super()._preprocess(nb, resources)  # type: ignore[no-untyped-call]
        for cell in notebook.cells:
            about = cell.metadata.get("nbgrader", {})
            if about.get("comment"):
                about["comment"] = _OPENS_A_TAG.sub(
                    lambda found: found[1] or "&lt;", about["comment"]
                )
        return notebook, resources

    def from_notebook_node(self, nb: Any, resources: Any = None, **options: Any) -> Any:
        notebook = deepcopy(nb)
        notebook.cells = [cell for cell in notebook.cells if not is_model_answer(cell)]
        for cell in notebook.cells:
            if tagged(cell, RERUN):
                cell.outputs = []
            if cell.cell_type == "code" and _HIDDEN_TESTS.search(cell.source):
                _shorten(cell)
        page, resources = super().from_notebook_node(notebook, resources, **options)

        for name in _waiting(resources["nbgrader"]):
            score = rf'(?s)(<a (?:href="#|name="){re.escape(name)}">.*?Score: )0\.0'
            page = re.sub(score, r"\1not marked yet", page)
        page = _LINK.sub(lambda link: link[1] + escape(link[2]), page)
        return page.replace("</head>", _FOR_A_PHONE, 1), resources
