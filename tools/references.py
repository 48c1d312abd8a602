"""The exercises' references, copied from the lessons' solutions so that each is written once.

They are copied, and not read from the lessons when needed, so that someone who edits a solved
notebook does not change the checks.
"""

import ast
import re

from lab.course.lessons import CHECK, code_of
from lab.runs import notebooks
from lab.util.files import ROOT

FILE = ROOT / "notebooks" / "exercises" / "references.py"
_HEAD = '''\
"""The lessons' solutions. Do not edit: `python run.py refresh` copies them here."""

import numpy as np
from scipy.special import logsumexp, softmax
from scipy.stats import binom, norm, rankdata'''


def references() -> str:
    """The text of the file. Where two lessons solve an exercise, the first counts."""
    functions: dict[str, str] = {}
    for path in sorted(FILE.parents[1].glob("[0-9]*.py")):
        code = code_of(notebooks.read(path))
        defined = [node for node in ast.parse(code).body if isinstance(node, ast.FunctionDef)]
        needed = set(CHECK.findall(code))
        for node in reversed(defined):  # a solution also needs the lesson's functions that it calls
            if node.name in needed:
                calls = [each.func for each in ast.walk(node) if isinstance(each, ast.Call)]
                needed |= {each.id for each in calls if isinstance(each, ast.Name)}
        for node in defined:
            if node.name in needed:
                source = ast.get_source_segment(code, node) or ""
                plain = re.sub(r"(?m)^ *# BEGIN SOLUTION\n|\bmy\.", "", source)
                functions.setdefault(node.name, plain)
    return "\n\n\n".join([_HEAD, *functions.values()]) + "\n"
