"""Timing, and the real inputs that the benchmarks share."""

import subprocess
import sys
import time
from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np
from PIL import Image
from skimage import data

import lab

Row = tuple[str, str, str, str, str]  # work, ours, peer, ratio or figure, agreement


def best_time(work: Callable[[], Any], repeats: int = 3) -> tuple[float, Any]:
    """The shortest of several runs, in seconds, and the last result."""
    times = []
    for _ in range(repeats):
        started = time.perf_counter()
        result = work()
        times.append(time.perf_counter() - started)
    return min(times), result


def seconds(value: float) -> str:
    if value >= 1000:
        return f"{value / 3600:.2g} h"
    return f"{value * 1e3:.3g} ms" if value < 1 else f"{value:.3g} s"


def race(work: str, ours: float, peer: float, agreement: str) -> Row:
    return work, seconds(ours), seconds(peer), f"{peer / ours:,.0f}×", agreement


def require(condition: bool, what: str) -> None:
    if not condition:
        sys.exit(f"The answers disagree: {what}")


def in_new_process(code: str) -> tuple[str, float]:
    """What some code prints, and its peak memory in MB (on Linux)."""
    peak = "print(next(x for x in open('/proc/self/status') if 'VmHWM' in x).split()[1])"
    command = [sys.executable, "-c", f"{code}\n{peak}"]
    *printed, kilobytes = subprocess.check_output(command, text=True).splitlines()
    return "\n".join(printed), int(kilobytes) * 1024 / 1e6


def photograph(name: str) -> np.ndarray:
    return np.asarray(Image.fromarray(getattr(data, name)()).convert("L"))


@cache
def texture_table(rows: int = 1872) -> tuple[np.ndarray, np.ndarray]:
    """Features of random 32-pixel patches of grass and gravel, in the paper's class proportions.

    Patches may overlap, which does no harm to a timing. None repeats, which would change the folds.
    """
    rng, photos = np.random.default_rng(0), [photograph("grass"), photograph("gravel")]
    y = (rng.permutation(rows) < rows * 673 / 1872).astype(int)
    corners = np.column_stack(np.divmod(rng.choice(480**2, rows, replace=False), 480))
    patches = [photos[k][r : r + 32, c : c + 32] for k, (r, c) in zip(y, corners, strict=True)]
    return lab.HaralickFeatures(n_jobs=-1).transform(patches), y
