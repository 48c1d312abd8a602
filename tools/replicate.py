"""Run the replication's sweep, and rebuild its summary. The same command resumes after a stop."""

import sys
from contextlib import closing
from pathlib import Path

import pandas as pd

from lab.runner.warm import WarmKernels
from lab.sweep import run_sweep
from lab.util.files import ROOT, staged

SWEEP = ROOT / "data/replication.yaml"
SUMMARY = ROOT / "data/replication.csv"


def summary(sweep: Path, out: Path) -> pd.DataFrame:
    """A row for each run, without the columns that only say how to read a table."""
    with closing(WarmKernels()) as warm:
        runs = run_sweep(sweep, out, warm=warm)
    if (runs.status != "done").any():
        sys.exit("\n".join(runs.error.dropna()))
    runs = pd.read_csv(out / "runs.csv")
    results = runs.loc[:, "error":].drop(columns="error")
    return runs[["table", "scaling", "most_rows", "seed"]].join(results)


if __name__ == "__main__":
    table = summary(SWEEP, ROOT / "results/replication")
    with staged(SUMMARY, replace=True) as scratch:
        table.to_csv(scratch, index=False, float_format="%.5g", lineterminator="\n")
    print(f"Wrote {SUMMARY}. Now run: python run.py refresh 10")
