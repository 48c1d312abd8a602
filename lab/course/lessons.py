"""The notebooks of a course, ours or a teacher's own, with their exercises and other files."""

import ast
import linecache
import re
import runpy
import sys
import tempfile
from collections.abc import Collection, Sequence
from contextlib import chdir, suppress
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from lab.course.hidden_tests import sealed_source
from lab.course.solutions import is_solution, without_solution
from lab.errors import InputError, listed, unknown
from lab.exercise.definition import REGISTRY, Exercise, known
from lab.runs import notebooks
from lab.util.cells import assigned
from lab.util.files import ROOT, staged

CHECK = re.compile(r"(?m)^\s*(?:lab\.)?check\((\w+)\)")
NOTEBOOK_LINK = re.compile(r"\[([^\]]+)\]\((?!https?:)(?:[^)]*/)?([^)/]+)\.ipynb\)")
_DEFINES = re.compile(r"\bExercise\(")
_IMPORTS = re.compile(r"(?m)^\s*(?:from|import) +(\w+)")
_QUOTED = re.compile(r"""["'(]([\w][\w./ -]{0,200}\.\w+)["')]""")


@dataclass(frozen=True)
class Lesson:
    """A solved notebook, and the `files` that must lie beside it, by their relative names.

    Students get the files that are `released`, which hold no reference.
    """

    name: str
    notebook: notebooks.Notebook
    exercises: dict[str, Exercise]
    files: dict[str, bytes] = field(default_factory=dict)

    @cached_property
    def released(self) -> dict[str, bytes]:
        return _for_students(self)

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

    def write_files(self, folder: Path, *, private: bool = False) -> None:
        """Put the released files, or else the teacher's own, in `folder`. Any there are kept."""
        for name, content in (self.files if private else self.released).items():
            if not (folder / name).exists():
                with staged(folder / name) as scratch:
                    scratch.write_bytes(content)


def only_links_to(names: Collection[str], text: str) -> str:
    """Text with plain words in place of each link to one of our notebooks that is not named."""
    withheld = {path.stem for path in notebooks.shipped()} - set(names)
    return NOTEBOOK_LINK.sub(lambda link: link[1] if link[2] in withheld else link[0], text)


def code_of(notebook: notebooks.Notebook) -> str:
    """The source of all its code cells."""
    return "\n".join(cell.source for cell in notebook.cells if cell.cell_type == "code")


def statements(source: str) -> list[tuple[ast.stmt, str]]:
    """Each top-level statement with its text. Magics are passed over, and broken code has none."""
    with suppress(SyntaxError):
        plain = re.sub(r"(?m)^[%!].*", "", source)
        return [(s, ast.get_source_segment(plain, s) or "") for s in ast.parse(plain).body]
    return []


def _move_out_definitions(
    notebook: notebooks.Notebook, module: str, folder: Path
) -> dict[str, bytes]:
    """Move cells that define exercises into a file, so that no answer stands in a student's copy.

    The file also gets the imports and functions above them.
    """
    moved = []
    above: list[str] = []  # the imports and functions since the last such cell
    for cell in notebook.cells:
        if cell.cell_type != "code":
            continue
        parsed = statements(cell.source)
        if not _DEFINES.search(cell.source):
            kinds = ast.Import | ast.ImportFrom | ast.FunctionDef
            above += [text for statement, text in parsed if isinstance(statement, kinds)]
            continue
        moved += [*above, cell.source]
        above = []
        # Later cells may need its imports, but those of the teacher's own files could give hints.
        imports = [text for each, text in parsed if isinstance(each, ast.Import | ast.ImportFrom)]
        kept = [text for text in imports if not _neighbours(text, folder)]
        cell.source = "\n".join(
            [*kept, f"import {module}  # the self-checks: keep that file beside this"]
        )
    return {f"{module}.py": ("\n\n".join(moved) + "\n").encode()} if moved else {}


def _named_files(text: str) -> list[str]:
    """The files that some text may need: its imports, and whatever it quotes as a file's name."""
    return [f"{module}.py" for module in _IMPORTS.findall(text)] + _QUOTED.findall(text)


def _neighbours(text: str, folder: Path) -> dict[str, bytes]:
    """The modules that a notebook imports from its own folder, and the files that it names."""
    inside = [
        name for name in _named_files(text) if ".." not in name and not name.endswith(".ipynb")
    ]
    return {name: (folder / name).read_bytes() for name in inside if (folder / name).is_file()}


def _defined(lesson: Lesson) -> dict[str, Exercise]:
    """Run a lesson's own modules, which are the teacher's code, and collect their exercises."""
    before = dict(known())
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        lesson.write_files(Path(folder), private=True)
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


def _defines(source: str, name: str) -> bool:
    """Whether some code has a function of that name which returns something."""
    functions = [s for s, _ in statements(source) if getattr(s, "name", "") == name]
    return any(isinstance(node, ast.Return) for each in functions for node in ast.walk(each))


def _names_set_by(statement: ast.stmt, text: str) -> list[str]:
    if isinstance(statement, ast.Import | ast.ImportFrom):
        return [each.asname or each.name.partition(".")[0] for each in statement.names]
    return [getattr(statement, "name", ""), *assigned(text)]


def _helpers(module: str, code: str, secret: set[str]) -> list[str]:
    """The statements of a module that some code needs, directly or through each other."""
    needed = set(re.findall(r"\w+", code)) - secret
    kept: list[str] = []
    for statement, text in reversed(statements(module)):  # a statement needs only earlier ones
        if needed.intersection(_names_set_by(statement, text)) and not _DEFINES.search(text):
            kept.insert(0, text)
            needed.update(re.findall(r"\w+", text))
    return kept


def _for_students(lesson: Lesson) -> dict[str, bytes]:
    """The files that the student's copy names, with its own exercises sealed."""
    own = {name: each for name, each in lesson.exercises.items() if each is not known().get(name)}
    text = "\n".join(map(without_solution, lesson.notebook.cells))
    imported = _named_files(text)
    files = {
        name: content
        for name, content in lesson.files.items()
        if name in imported or re.search(rf"(?<![\w./-]){re.escape(name)}\b", text)
    }
    code_cells = [cell for cell in lesson.notebook.cells if cell.cell_type == "code"]
    text_of_code = "\n".join(map(without_solution, code_cells))
    for name in files.keys() & {f"{module}.py" for module in lesson.modules}:
        source = files[name].decode("utf-8-sig")
        moved = name.startswith("checks_") and f"from {name[:-3]}" not in text
        helpers = [] if moved else _helpers(source, text_of_code, set(own))
        files[name] = "\n\n".join([sealed_source(list(own.values())), *helpers]).encode()
    in_view = [cell.source for cell in lesson.notebook.cells if not is_solution(cell)]
    for name in own:
        places = [n for n, content in files.items() if f"def {name}(".encode() in content]
        if places or any(_defines(source, name) for source in in_view):
            raise InputError(
                f"{listed(places) or lesson.name} would give students the reference of {name}. "
                "Write it beside its lab.Exercise, and call it from nothing that students run."
            )
    return files


def read_lesson(path: Path) -> Lesson:
    """Read a solved notebook."""
    notebook = notebooks.read(path)
    files = {}
    if path.parent.resolve() != (ROOT / "notebooks").resolve():
        files = _neighbours("\n".join(cell.source for cell in notebook.cells), path.parent)
        files |= _move_out_definitions(
            notebook, "checks_" + re.sub(r"\W", "_", path.stem), path.parent
        )
    lesson = Lesson(path.stem, notebook, {}, files)
    available = _defined(lesson) if lesson.modules else known()
    for name in CHECK.findall(code_of(notebook)):
        if name not in available:
            raise InputError(f"{path.name} checks {name}, and no lab.Exercise has that name.")
        lesson.exercises[name] = available[name]
    return lesson


def _shipped(word: str) -> Path:
    """One of our lessons, by any of its spellings: 03_roc, roc, 03 or 3."""
    wanted = word.lower().removesuffix(".ipynb")
    for path in notebooks.shipped():
        number, _, name = path.stem.partition("_")
        if wanted in (path.stem, name, number, str(int(number))):
            return path
    raise unknown("lesson", word, [path.stem for path in notebooks.shipped()])


def _notebooks_in(path: Path) -> list[Path]:
    if not path.is_dir():
        return [path]
    sources = [p for p in sorted(path.glob("*.py")) if re.search("(?m)^# %%", p.read_text("utf-8"))]
    found = {p.stem: p for p in [*sources, *sorted(path.glob("*.ipynb"))]}  # the .ipynb of a pair
    if not found:
        raise InputError(f"There are no notebooks in {path}.")
    return [found[stem] for stem in sorted(found)]


def choose(lessons: Sequence[str] | None, own: Sequence[Path] | None) -> list[Lesson]:
    """Some of our lessons and the teacher's own notebooks; all of ours if neither is named."""
    ours = notebooks.shipped()
    if lessons or own:
        ours = sorted(set(map(_shipped, lessons or ())))
    paths = [*ours, *(file for path in own or () for file in _notebooks_in(path))]
    stems = [path.stem for path in paths]
    twice = {stem for stem in stems if stems.count(stem) > 1}
    if twice:
        raise InputError(f"Two notebooks are named {listed(sorted(twice))}. Rename yours.")
    return list(map(read_lesson, paths))
