"""Print the tables of docs/findings.md, and redraw its figures.

The arguments are BUSI's folder and the table of voice recordings: see data/README.md.
"""

import sys
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

import lab
from lab import show
from lab._models.calibration import calibrate
from lab._models.peers import PENALTIES, fit_logistic
from lab._models.splits import inner_splits
from lab._study.classifiers import OURS, PEER
from lab._study.intervals import CROSS_VALIDATED, evaluate
from lab._study.remeasuring import _versions, disagreeing
from lab._study.rules import RECOMMENDED as WINDOW
from lab.show._output import png
from lab.show._wording import difference, metric, percent, with_interval

DOCS = Path(__file__).parents[1] / "docs"
Studies = dict[str, lab.Study]


def print_table(corner: str, studies: Studies, columns: dict[str, Callable[[str], object]]) -> None:
    rows = [[name, *(str(cell(name)) for cell in columns.values())] for name in studies]
    head = [corner, *columns]
    print(
        "\n".join("| " + " | ".join(row) + " |" for row in [head, ["---"] * len(head), *rows])
        + "\n"
    )


def column(studies: Studies, method: str, name: str, interval: bool = True) -> Callable[[str], str]:
    def cell(study: str) -> str:
        text = with_interval(metric(studies[study], method, name))
        return text if interval else text.split()[0]

    return cell


def save(ax: Axes, name: str) -> None:
    (DOCS / f"{name}.png").write_bytes(png(ax.figure))


def draw_flips(studies: Studies) -> None:
    ax, floor = show.panels(height=4.2), 1e-4
    each = [
        s.evaluation.pivot(index="method", columns="metric", values="estimate")
        for s in studies.values()
    ]
    points = pd.concat(each).drop("majority").clip(lower=floor)
    ax.fill_between(
        [floor, 1],
        [floor / 1.5, 1 / 1.5],
        [floor * 1.5, 1.5],
        color="#dddddd",
        label="within a factor of 1.5",
    )
    for rows, look, label in [
        (points.drop(OURS), ".", "other classifiers"),
        (points.loc[OURS], "D", "noise-aware"),
    ]:
        ax.loglog(rows.predicted_flip_rate, rows.flip_rate, look, label=label, clip_on=False)
    ax.set(xlabel="predicted flips", ylabel="observed flips", xlim=(floor, 1), ylim=(floor, 1))
    save(ax.legend().axes, "flips")


def halving(study: lab.Study) -> pd.Series:
    """∇c as λ_min rises, in units that give the features a mean variance of 1."""
    X = study.data.X / np.sqrt(study.data.X.var(axis=0, ddof=1).mean())
    labels = {
        "real labels": study.data.y,
        "permuted labels": np.random.default_rng(0).permutation(study.data.y),
    }
    curves = {}
    for name, y in labels.items():
        summary = lab.run_study(X, y).summary.query(
            "lambda_max == inf and lambda_min > 0 and fewest_components > 0"
        )
        curves[name] = summary.set_index("lambda_min").sensitivity
    return pd.DataFrame(curves)


def trained_on_copies(study: lab.Study, stretches: tuple[int, ...]) -> None:
    """A stronger peer: logistic regression trained on each image and its copies, in the same folds.

    It is tuned as ours is, by calibrated log loss within the limit, but counts its inner flips.
    A stretch exaggerates the copies' differences, as our weight on the noise does.
    """
    data, limit = study.data, study.parameters["max_flips"] or 1
    ours, truth = study.predictions.query(f"method == '{OURS}'"), data.is_positive
    versions = _versions(data, np.arange(len(truth)))
    count = len(versions)

    def log_odds(train: np.ndarray, test: np.ndarray) -> np.ndarray:
        Z = (versions - data.X[train].mean(axis=0)) / data.X[train].std(axis=0, ddof=1)
        centres, labels = Z[:, train].mean(axis=0), np.tile(truth[train], count)
        stacks = [np.concatenate(centres + k * (Z[:, train] - centres)) for k in stretches]
        penalties = [C / count for C in PENALTIES]
        fits = np.vstack([fit_logistic(stack, labels, penalties) for stack in stacks])
        return (Z[:, test] @ fits[:, :-1].T + fits[:, -1]).T  # settings, rows, versions

    def flipped(odds: np.ndarray) -> np.ndarray:
        return disagreeing((odds > 0).sum(axis=-1), count)

    pooled = np.empty((len(truth), count))
    for fold in ours.fold.unique():
        train, test = np.flatnonzero(ours.fold != fold), np.flatnonzero(ours.fold == fold)
        codes = truth[train].astype(int)
        inner = np.empty((len(stretches) * len(PENALTIES), len(train), count))
        for seen, unseen in inner_splits(codes, data.groups[train], 0):
            inner[:, unseen] = log_odds(train[seen], train[unseen])
        originals = inner[..., 0]
        slopes, biases, losses = calibrate(np.stack([0 * originals, originals], axis=1), codes)
        shifts = biases[:, 1] - biases[:, 0]
        rates = flipped(slopes[:, None, None] * inner + shifts[:, None, None]).mean(axis=1)
        best = np.lexsort([losses, np.maximum(rates, limit)])[0]
        pooled[test] = slopes[best] * log_odds(train, test)[best] + shifts[best]
    common = pd.DataFrame({"case": data.groups, "truth": truth, "flip_probability": 0.0})
    frames = [
        common.assign(method="copies", log_odds=pooled[:, 0], flipped=flipped(pooled)),
        common.assign(method=OURS, log_odds=ours.log_odds.to_numpy(), flipped=np.nan),
    ]
    own, gaps = evaluate(pd.concat(frames), 0, CROSS_VALIDATED, ["copies"])
    own = own.query("method == 'copies' and metric in ('auc', 'flip_rate')")
    figures = [*own.itertuples(), *gaps.query("metric == 'auc'").itertuples()]
    print(
        f"Copies × {stretches}, limit {limit} | AUC, flips, our lead:", *map(with_interval, figures)
    )


def main(busi: str, voice: str) -> None:
    show.setup()
    data = {name: lab.load_data(name.lower()) for name in ("WDBC", "Wine", "Digits", "Textures")}
    data["BUSI"] = lab.load_data(busi, noise="perturb")
    data["Voices"] = lab.load_data(voice, label="Status", group="ID", drop=["Recording", "Gender"])
    print(*data.values(), sep="\n\n", end="\n\n")
    plain = {name: lab.run_study(rows) for name, rows in data.items()}
    scaled = {name: lab.run_study(rows, scaling="zscore") for name, rows in data.items()}
    real = {
        "BUSI, no limit": lab.run_study(data["BUSI"], noise="perturb"),
        "BUSI, limit 2%": lab.run_study(data["BUSI"], noise="perturb", max_flips=0.02),
        "Voices, no limit": lab.run_study(data["Voices"], noise="repeats"),
    }
    print_table("AUC", plain, {
        "Noise-aware": column(plain, OURS, "auc"),
        "Logistic regression": column(plain, PEER, "auc", False),
        "Difference": lambda name: with_interval(difference(plain[name], OURS, PEER, "auc")),
        "Window, z-scores": column(scaled, WINDOW, "auc", False),
        "Window, own units": column(plain, WINDOW, "auc", False),
    })  # fmt: skip
    print_table("Flips", plain, {
        "Noise-aware": column(plain, OURS, "flip_rate"),
        "Its prediction": column(plain, OURS, "predicted_flip_rate", False),
        "Logistic regression": column(plain, PEER, "flip_rate", False),
        "Window, z-scores": column(scaled, WINDOW, "flip_rate", False),
        "Window, own units": column(plain, WINDOW, "flip_rate", False),
        "No threshold, own units": column(plain, "no_threshold", "flip_rate", False),
    })  # fmt: skip
    for method in (OURS, PEER, WINDOW, "widened", "above_noise", "no_threshold"):
        names = {"AUC": "auc", "Flips": "flip_rate", "Predicted": "predicted_flip_rate"}
        print_table(
            method, real, {k: column(real, method, v, k != "Predicted") for k, v in names.items()}
        )
    for name, study in real.items():
        caught = study.second_look.query(f"method == '{OURS}' and remeasured == 0.1").flips_caught
        gaps = [with_interval(difference(study, OURS, PEER, each)) for each in ("auc", "flip_rate")]
        print(
            name,
            "| a tenth of the rows holds",
            *map(percent, caught),
            "| lead in AUC and flips",
            *gaps,
        )
    for name in ("BUSI, no limit", "BUSI, limit 2%"):
        trained_on_copies(real[name], (1,))
        trained_on_copies(real[name], (1, 2, 4, 8, 16, 32))
    for part in ("verdict", "permuted_labels", "detail_verdict"):
        claims = {name: s.claims.set_index("claim")[part] for name, s in plain.items()}
        print(pd.DataFrame(claims).dropna().rename_axis(part).to_string(), end="\n\n")
    for name, study in plain.items():
        curves = halving(study)
        print(name, "lowest ∇c over the first:", (curves.min() / curves.iloc[0]).round(2).to_dict())
        print("   ", *study.claims.detail_evidence.dropna(), sep=" | ")
    curves = halving(plain["WDBC"])
    save(
        show.lines(curves.index, dict(curves), "λ_min, over the mean eigenvalue", "∇c", log="x"),
        "control",
    )
    save(show.flip_front(real["BUSI, limit 2%"], ax=show.panels(height=4.4, width=6.6)), "front")
    draw_flips(plain | real)


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    main(*sys.argv[1:])
