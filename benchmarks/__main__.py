"""Print the benchmark table as Markdown: all of it, or the parts named as arguments."""

import platform
import sys
from importlib.metadata import version

from joblib import cpu_count

from benchmarks import reading, scale, speed, waiting
from tools.refresh import compile_kernels

PARTS = [speed.features, speed.mixtures, speed.wdbc, speed.paper, speed.noise_aware]
PARTS += [reading.table, reading.folder]
PARTS += [
    scale.rows,
    scale.cores,
    scale.memory,
    scale.images,
    scale.outlines,
    waiting.start,
    waiting.command,
    waiting.predicting,
    waiting.lessons,
    waiting.sweep,
]

if __name__ == "__main__":
    by_name = {part.__name__: part for part in PARTS}
    if not set(sys.argv[1:]) <= set(by_name):
        sys.exit(f"The parts are: {', '.join(by_name)}.")
    compile_kernels()
    packages = ", ".join(f"{n} {version(n)}" for n in ("numpy", "numba", "scikit-learn", "mahotas"))
    print(
        f"{cpu_count()} cores, {platform.machine()}, Python {platform.python_version()}, {packages}"
    )
    print("\n| Work | Ours | Against | Ratio | Check |\n|---|---|---|---|---|")
    for name in sys.argv[1:] or [part.__name__ for part in PARTS]:
        for row in by_name[name]():
            print("| " + " | ".join(row) + " |", flush=True)
