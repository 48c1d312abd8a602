"""Change each exercise's reference in one place, and see that its check refuses the result.

The arguments are exercises, and by default all are run. A mutant must be refused on the
self-check's inputs, and on those of three hidden tests. One that is right after all is listed in
`STILL_RIGHT`, with the reason.
"""

import ast
import inspect
import sys
from collections.abc import Iterator
from copy import deepcopy
from typing import Any

from lab.exercise.definition import Exercise, answers, known
from lab.exercise.judging import differences
from tools.still_right import STILL_RIGHT

SEEDS = (0, 11, 12, 13)
_COMPARISONS = {
    ast.Lt: [ast.LtE, ast.Gt],
    ast.LtE: [ast.Lt, ast.GtE],
    ast.Gt: [ast.GtE, ast.Lt],
    ast.GtE: [ast.Gt, ast.LtE],
    ast.Eq: [ast.NotEq],
    ast.NotEq: [ast.Eq],
}
_OPERATORS = {
    ast.Add: ast.Sub,
    ast.Sub: ast.Add,
    ast.Mult: ast.Div,
    ast.Div: ast.Mult,
    ast.FloorDiv: ast.Div,
    ast.BitAnd: ast.BitOr,
}
_OPPOSITES = {"min": "max", "argmin": "argmax", "minimum": "maximum", "mean": "sum"}
_OPPOSITES |= {second: first for first, second in _OPPOSITES.items()}


def _with(node: ast.AST, **changes: Any) -> ast.AST:
    changed = deepcopy(node)
    for name, value in changes.items():
        setattr(changed, name, value)
    return changed


def _variants(node: ast.AST) -> list[ast.AST]:
    """What may stand in the place of one node: another comparison, constant or term."""
    if isinstance(node, ast.Compare):
        return [_with(node, ops=[other()]) for other in _COMPARISONS.get(type(node.ops[0]), [])]
    if isinstance(node, ast.BinOp):
        other = _OPERATORS.get(type(node.op))
        return [node.left, node.right, *([_with(node, op=other())] if other else [])]
    if isinstance(node, ast.UnaryOp):
        return [node.operand]
    if isinstance(node, ast.Constant) and isinstance(node.value, bool):
        return [ast.Constant(not node.value)]
    if isinstance(node, ast.Constant) and isinstance(node.value, int | float):
        lower = node.value - 1 if isinstance(node.value, int) else 0
        return [ast.Constant(node.value + 1), ast.Constant(lower)]
    if isinstance(node, ast.Attribute) and node.attr in ("inf", "T"):
        return [ast.Constant(0) if node.attr == "inf" else node.value]
    if isinstance(node, ast.Attribute) and node.attr in _OPPOSITES:
        return [_with(node, attr=_OPPOSITES[node.attr])]
    if isinstance(node, ast.Name) and node.id in ("min", "max"):
        return [_with(node, id=_OPPOSITES[node.id])]
    if isinstance(node, ast.Call) and getattr(node.func, "attr", "") in ("abs", "sqrt", "log"):
        return [node.args[0]]
    return []


class _Swap(ast.NodeTransformer):
    def __init__(self, old: ast.AST, new: ast.AST):
        self.old = old
        self.new = new

    def visit(self, node: ast.AST) -> ast.AST:
        return self.new if node is self.old else self.generic_visit(node)


def mutants(exercise: Exercise) -> Iterator[tuple[str, Any]]:
    """Each changed line, with the function that has it."""
    source = inspect.getsource(exercise.reference)
    lines = ast.unparse(ast.parse(source)).splitlines()
    for place, original in enumerate(ast.walk(ast.parse(source))):
        for variant in _variants(original):
            tree = ast.parse(source)
            changed = ast.unparse(_Swap(list(ast.walk(tree))[place], variant).visit(tree))
            scope = dict(exercise.reference.__globals__)
            exec(changed, scope)
            new = [line for line in changed.splitlines() if line not in lines]
            yield (new[0].strip() if new else "a repeated line"), scope[exercise.name]


def survivors(exercise: Exercise) -> tuple[int, list[str]]:
    """The number of mutants, and the changed lines of those that pass on any seed's inputs."""
    inputs = [exercise._inputs(seed) for seed in SEEDS]
    wanted = [answers(exercise.reference, cases) for cases in inputs]
    count = 0
    passing = []
    for line, mutant in mutants(exercise):
        count += 1
        for cases, right in zip(inputs, wanted, strict=True):
            got = answers(mutant, deepcopy(cases))
            if isinstance(got, list) and not differences(
                exercise, cases, got, right, exercise.observe
            ):
                passing.append(line)
                break
    return count, passing


def faults(name: str) -> tuple[int, list[str]]:
    """The number of mutants, and those that pass although they differ."""
    count, passing = survivors(known()[name])
    return count, [f"{name}: {line}" for line in passing if line not in STILL_RIGHT.get(name, {})]


if __name__ == "__main__":
    results = [faults(name) for name in sys.argv[1:] or list(known())]
    wrong = [line for _, lines in results for line in lines]
    print(
        *wrong,
        f"Of {sum(count for count, _ in results)} mutants, {len(wrong)} differ and pass.",
        sep="\n",
    )
    sys.exit(int(bool(wrong)))
