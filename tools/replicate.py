"""Run a sweep of data/, and rebuild its committed results. The same command resumes after a stop.

python run.py replicate masses
python run.py replicate replication
"""

import sys
from pathlib import Path

import pandas as pd

import lab
from lab.cli import main as lab_command
from lab.util.files import ROOT, staged

PROTOCOLS = {"row": "as printed", "group": "corrected"}


def swept(sweep: Path, out: Path) -> pd.DataFrame:
    """The sweep's runs.csv, once all its runs are done."""
    if status := lab_command(["sweep", str(sweep), "--out", str(out)]):
        sys.exit(status)
    return pd.read_csv(out / "runs.csv", dtype={"run": str})


def of_masses(sweep: Path, out: Path) -> dict[str, pd.DataFrame]:
    """Results by fold and window, by fold and component, and by statement. None is of one row."""
    tables = {"windows": {}, "components": {}, "claims": {}}
    for run in swept(sweep, out).itertuples():
        study = lab.load_study(out / "runs" / run.run)
        key = PROTOCOLS[run.fold_by], run.seed
        curves = study.windows.query("lambda_min == 0 or lambda_max == inf")
        tables["windows"][key] = curves.drop(columns=["balanced_accuracy", "log_loss"])
        tables["components"][key] = study.components
        tables["claims"][key] = study.claims
    return {
        f"masses-{name}": pd.concat(parts, names=["protocol", "seed"]).reset_index([0, 1])
        for name, parts in tables.items()
    }


def write(tables: dict[str, pd.DataFrame]) -> None:
    for name, table in tables.items():
        with staged(ROOT / f"data/{name}.csv", replace=True) as scratch:
            table.to_csv(scratch, index=False, float_format="%.5g", lineterminator="\n")
        print(f"Wrote data/{name}.csv.")


if __name__ == "__main__":
    if sys.argv[1:] != ["masses"]:
        sys.exit(__doc__)
    write(of_masses(ROOT / "data/masses.yaml", ROOT / "results/masses"))
    print("Now run: python run.py refresh 09")
