"""One answer against what is expected of it. A hidden test holds a copy of this file.

So it needs only numpy, and it does its own arithmetic: a student could replace `np.allclose`.
"""

from typing import Any

import numpy as np

DIFFERS = "The answer differs from every right one."


def parts(answer: Any, count: int | None = None) -> list[Any]:
    """An answer as a list of arrays. `count` is how many there should be."""
    several = isinstance(answer, tuple)
    if count is not None:
        several = count > 1 and hasattr(answer, "__len__")
    return [np.asarray(part, dtype=float).squeeze() for part in (answer if several else [answer])]


def observed(results: list[Any], case: tuple[Any, ...], observe: Any) -> list[Any]:
    """What matters in some results, where several answers are right."""
    if observe is None:
        return results
    return parts(observe(tuple(results) if len(results) > 1 else results[0], *case))


def _in_words(shapes: list[tuple[int, ...]]) -> str:
    return " and ".join(f"shape {shape}" if shape else "a single number" for shape in shapes)


def _worst(got: Any, right: Any, scale: float, tolerance: float) -> str | None:
    """The largest difference that is not allowed, in words."""
    with np.errstate(all="ignore"):
        allowed = np.where(abs(right) < np.inf, tolerance * (scale + abs(right)), 0)
        gaps = np.nan_to_num(abs(got - right), nan=np.inf)
    is_wrong = (gaps > allowed) & (got != right) & ~(np.isnan(got) & np.isnan(right))
    if not is_wrong.any():
        return None
    worst = np.unravel_index(np.where(is_wrong, gaps, 0).argmax(), gaps.shape)
    place = f" at {list(map(int, worst))}" if worst else ""
    return f"differs{place}: yours is {got[worst]:.8g}, and should be {right[worst]:.8g}"


def faults(answer: Any, case: tuple[Any, ...], expected: Any, observe: Any) -> dict[int, str]:
    """What is wrong with each result, by its number. `Exercise` writes what is `expected`."""
    shapes, values, scales, tolerance = expected
    should = f"The answer should be {_in_words(shapes)}, and yours is"
    try:
        results = parts(answer, len(shapes))
    except (TypeError, ValueError):
        return dict.fromkeys(range(len(values)), f"{should} not made of numbers.")
    misshapen = f"{should} {_in_words([part.shape for part in results])}."
    if len(results) != len(shapes) or (observe and [p.shape for p in results] != shapes):
        return dict.fromkeys(range(len(values)), misshapen)

    found = {}
    for k, got in enumerate(observed(results, case, observe)):
        right = np.asarray(values[k])
        which = "The result" if len(values) == 1 else f"Result {k + 1} of {len(values)}"
        if got.shape != right.shape:
            found[k] = misshapen
        elif worst := _worst(got, right, scales[k], tolerance):
            found[k] = DIFFERS if observe else f"{which} {worst}."
    return found


def ignores_generator(used: tuple[Any, ...], untouched: tuple[Any, ...]) -> bool:
    """Whether a generator among the arguments is as it was before the call."""
    return any(
        isinstance(before, np.random.Generator)
        and before.bit_generator.state == after.bit_generator.state
        for before, after in zip(untouched, used, strict=True)
    )
