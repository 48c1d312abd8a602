"""Print the tables of docs/findings.md, and redraw its figures.

The argument is a folder that holds voice, oxford, mice, gait, prostate and busi: see
data/README.md. The replication's own tables are in notebook 10.
"""

import sys
from base64 import b64decode
from pathlib import Path

import lab
from lab.evaluation.names import name_of
from lab.runs import notebooks
from lab.util.files import ROOT
from tools import held_out

FIGURES = {  # each file, with its notebook and the start of its alt text
    "replication": ("10_beyond_the_paper", "Five methods against"),
    "threshold": ("08_study", "The accuracy, the AUC"),
    "mammograms": ("09_image_study", "The paper's three figures"),
}


def copy_figures() -> None:
    for name, (notebook, alt) in FIGURES.items():
        outputs = notebooks.outputs(notebooks.read(ROOT / f"notebooks/{notebook}.ipynb"))
        pictures = [output.data for output in outputs if "image/png" in output.get("data", {})]
        (picture,) = [each for each in pictures if each["text/plain"].startswith(alt)]
        (ROOT / f"docs/{name}.png").write_bytes(b64decode(picture["image/png"]))


def print_row(name: str, study: lab.Study) -> None:
    """The study with its default parameters."""
    auc = study.evaluation.query("metric == 'auc'").set_index("method").estimate
    gain = study.gains.query("metric == 'auc' and rule == 'one_standard_error'").iloc[0]
    methods = ["no_threshold", "one_standard_error", "noise_aware", "tuned_logistic_regression"]
    cells = [f"{auc[method]:.3f}" for method in methods]
    cells.insert(2, f"{gain.gain:+.3f} ({gain.gain_low:+.3f} to {gain.gain_high:+.3f})")
    print("", name, *cells, name_of(str(study.recommended), has_noise=False), "", sep=" | ")


def main(folder: Path) -> None:
    copy_figures()
    print("| Data | No threshold | Window | Gain | Regularised | Logistic regression | Advised |")
    for name in ("WDBC", "Wine", "Digits", "Textures"):
        print_row(name, lab.run_study(name.lower()))
    print_row("BUSI", lab.run_study(folder / "busi"))
    print_row("Voices", lab.run_study(held_out.load("Voices", folder)[0]))
    held_out.main(folder)


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    main(Path(sys.argv[1]))
