"""Which names a notebook cell sets."""

import ast
import re

INJECTED = "# Parameters\n"  # how papermill starts the cell that it injects


def assigned(source: str) -> list[str]:
    """The names that a cell's top-level assignments set, in order. Magics are passed over."""
    try:
        body = ast.parse(re.sub(r"(?m)^[%!].*", "", source)).body
    except SyntaxError:  # such a cell set nothing
        return []
    statements = [s for s in body if isinstance(s, ast.Assign | ast.AnnAssign)]
    names = [node for s in statements for node in ast.walk(s) if isinstance(node, ast.Name)]
    return [name.id for name in names if isinstance(name.ctx, ast.Store)]
