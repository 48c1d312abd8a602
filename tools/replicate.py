"""Run a sweep of data/, and rebuild its committed results. The same command resumes after a stop.

python run.py replicate masses
python run.py replicate replication
"""

import sys
from pathlib import Path

import pandas as pd
from ruamel.yaml import YAML

import lab
from lab.cli import main as lab_command
from lab.util.files import ROOT, staged

DATA = ROOT / "data"
RESULTS = ROOT / "results"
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
        with staged(DATA / f"{name}.csv", replace=True) as scratch:
            table.to_csv(scratch, index=False, float_format="%.5g", lineterminator="\n")
        print(f"Wrote data/{name}.csv.")


def of_tables(sweep: Path, out: Path) -> pd.DataFrame:
    """The learning curves of every run."""
    runs = swept(sweep, out).run
    return pd.concat(pd.read_csv(out / "runs" / run / "curves.csv") for run in runs)


def replication() -> pd.DataFrame:
    """The curves of both files. If the downloads are absent, their committed curves are kept."""
    curves = of_tables(DATA / "replication.yaml", RESULTS / "replication")
    second = DATA / "replication-downloads.yaml"
    tables = YAML(typ="safe").load(second)["parameters"]
    if all((DATA / each["data"]).exists() for each in tables):
        return pd.concat([curves, of_tables(second, RESULTS / "replication-downloads")])
    print(f"Some data of {second.name} are absent, so its results stay as they are.")
    stored = pd.read_csv(DATA / "replication.csv")
    return pd.concat([curves, stored[stored.table.isin(each["table"] for each in tables)]])


if __name__ == "__main__":
    if sys.argv[1:] == ["masses"]:
        write(of_masses(DATA / "masses.yaml", RESULTS / "masses"))
    elif sys.argv[1:] == ["replication"]:
        write({"replication": replication()})
    else:
        sys.exit(__doc__)
    print("Now run: python run.py refresh 09 10")
