"""The notebooks of a course, ours or a teacher's own, with their exercises and other files."""

import ast
import linecache
import re
import runpy
import sys
import tempfile
from collections.abc import Sequence
from contextlib import chdir, suppress
from dataclasses import dataclass, field
from pathlib import Path

from lab._base.errors import InputError, listed, unknown
from lab._base.files import ROOT, staged
from lab._course.exercise import REGISTRY, Exercise, known
from lab._jupyter import notebooks

CHECK = re.compile(r"(?m)^\s*(?:lab\.)?check\((\w+)\)")
_DEFINES = re.compile(r"\bExercise\(")
_IMPORTS = re.compile(r"(?m)^\s*(?:from|import) +(\w+)")
_QUOTED = re.compile(r"""["'(]([\w][\w./ -]{0,200}\.\w+)["')]""")


@dataclass(frozen=True)
class Lesson:
    """A solved notebook, and the `files` that must lie beside it, by their relative names."""

    name: str
    notebook: notebooks.Notebook
    exercises: dict[str, Exercise]
    files: dict[str, bytes] = field(default_factory=dict)

    @property
    def title(self) -> str:
        text = "\n".join(
            cell.source for cell in self.notebook.cells if cell.cell_type == "markdown"
        )
        return next(iter(re.findall(r"(?m)^# +(.+)", text)), self.name)

    @property
    def modules(self) -> list[str]:
        """The files that define exercises, as modules to import."""
        return [
            n[:-3] for n, text in self.files.items() if n.endswith(".py") and b"Exercise(" in text
        ]

    def write_files(self, folder: Path) -> None:
        """Put the files in `folder`, keeping any that are there."""
        for name, content in self.files.items():
            if not (folder / name).exists():
                with staged(folder / name) as scratch:
                    scratch.write_bytes(content)


def code_of(notebook: notebooks.Notebook) -> str:
    return "\n".join(cell.source for cell in notebook.cells if cell.cell_type == "code")


def _statements(source: str) -> list[tuple[ast.stmt, str]]:
    with suppress(SyntaxError):
        plain = re.sub(r"(?m)^[%!].*", "", source)
        return [(s, ast.get_source_segment(plain, s) or "") for s in ast.parse(plain).body]
    return []


def _move_out_definitions(notebook: notebooks.Notebook, module: str) -> dict[str, bytes]:
    """Move cells that define exercises into a file, so that no answer stands in a student's copy.

    The file also gets the imports and functions above them.
    """
    parts, above = [], list[str]()
    for cell in (cell for cell in notebook.cells if cell.cell_type == "code"):
        if _DEFINES.search(cell.source):
            parts += [*above, cell.source]
            imports = [
                t for s, t in _statements(cell.source) if isinstance(s, ast.Import | ast.ImportFrom)
            ]
            above, cell.source = [], "\n".join([*imports, f"import {module}  # the self-checks"])
        else:
            kinds = ast.Import | ast.ImportFrom | ast.FunctionDef
            above += [text for s, text in _statements(cell.source) if isinstance(s, kinds)]
    return {f"{module}.py": ("\n\n".join(parts) + "\n").encode()} if parts else {}


def _neighbours(text: str, folder: Path) -> dict[str, bytes]:
    """The modules that a notebook imports from its own folder, and the files that it names."""
    names = [f"{module}.py" for module in _IMPORTS.findall(text)] + _QUOTED.findall(text)
    inside = [name for name in names if ".." not in name and not name.endswith(".ipynb")]
    return {name: (folder / name).read_bytes() for name in inside if (folder / name).is_file()}


def _defined(lesson: Lesson) -> dict[str, Exercise]:
    """Run a lesson's own modules, which are the teacher's code, and collect their exercises."""
    before = dict(known())
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        lesson.write_files(Path(folder))
        sys.path.insert(0, folder)
        try:
            for module in lesson.modules:
                runpy.run_path(str(Path(folder, f"{module}.py")))
                _keep_source(str(Path(folder, f"{module}.py")))  # for hidden tests to quote
            return dict(REGISTRY)
        except Exception as error:
            raise InputError(
                f"The exercises of {lesson.name} cannot be loaded ({type(error).__name__}: "
                f"{error}). A cell that makes one may use only imports, functions and its own "
                "variables."
            ) from None
        finally:
            sys.path.remove(folder)
            REGISTRY.clear()
            REGISTRY.update(before)


def _keep_source(file: str) -> None:
    """Have `inspect` remember a file's lines once it is gone."""
    linecache.cache[file] = (0, None, linecache.getlines(file), file)


def read_lesson(path: Path) -> Lesson:
    """Read a solved notebook."""
    notebook, files = notebooks.read(path), {}
    if path.parent.resolve() != (ROOT / "notebooks").resolve():
        files = _neighbours("\n".join(cell.source for cell in notebook.cells), path.parent)
        files |= _move_out_definitions(notebook, "checks_" + re.sub(r"\W", "_", path.stem))
    lesson = Lesson(path.stem, notebook, {}, files)
    available = _defined(lesson) if lesson.modules else known()
    for name in CHECK.findall(code_of(notebook)):
        if name not in available:
            raise InputError(f"{path.name} checks {name}, and no lab.Exercise has that name.")
        lesson.exercises[name] = available[name]
    return lesson


def _shipped(word: str) -> Path:
    for path in notebooks.shipped():
        if word.lower().removesuffix(".ipynb") in (
            path.stem,
            path.stem[3:],
            path.stem[:2],
            str(int(path.stem[:2])),
        ):
            return path
    raise unknown("lesson", word, [path.stem for path in notebooks.shipped()])


def _notebooks_in(path: Path) -> list[Path]:
    if not path.is_dir():
        return [path]
    found = {
        p.stem: p for p in sorted(path.glob("*.py")) if "\n# %%" in "\n" + p.read_text("utf-8")
    }
    found |= {p.stem: p for p in sorted(path.glob("*.ipynb"))}
    if not found:
        raise InputError(f"There are no notebooks in {path}.")
    return [found[stem] for stem in sorted(found)]


def choose(lessons: Sequence[str] | None, own: Sequence[Path] | None) -> list[Lesson]:
    """Some of our lessons and the teacher's own notebooks; all of ours if neither is named."""
    ours = (
        notebooks.shipped() if not (lessons or own) else sorted(set(map(_shipped, lessons or ())))
    )
    paths = [*ours, *(file for path in own or () for file in _notebooks_in(path))]
    stems = [path.stem for path in paths]
    if twice := {stem for stem in stems if stems.count(stem) > 1}:
        raise InputError(f"Two notebooks are named {listed(sorted(twice))}. Rename yours.")
    return list(map(read_lesson, paths))
