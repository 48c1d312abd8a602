"""The second step: what each column is. Its name may give one sign, and its values another.

With both signs the lab acts, and says so. With one it asks. What the user has said is final, so
those columns never come here.
"""

import re
from collections import defaultdict
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from lab.data.names import stem
from lab.data.table import STEM, Table
from lab.errors import listed, option, question
from lab.util.arrays import Array, Floats

# Each pattern must match a whole name, whose words are in lower case with single spaces.
_WHO = "patient|subject|subj|participant|person|donor|animal|mouse|rat"
_NUMBER = "id|no|nr|num|number|code|name"
_SUBJECT = re.compile(rf"({_WHO}) ?({_NUMBER})?|(pat|pt) ?({_NUMBER})|mrn|[ep]id")
_IDENTIFIER = re.compile(
    rf"{_SUBJECT.pattern}|(.* )?(id|uid|uuid|identifier)|id .*|unnamed \d+|row ?names?|index|idx"
    rf"|name|file( ?name)?|case|sample|specimen|(case|sample|row|record|serial|study) ?({_NUMBER})|"
)
_COUNTER = re.compile(
    r"(row|line|obs|n|no|nr|x|level \d|\d+|visit|recording|rep|repeat|replicate|trial"
    r"|instance|run)( no| nr| number)?"
)
_DATE = re.compile(r"(.* )?(date|dob|timestamp)( .*)?")
_ABOUT_THE_RUN = ("diagnostics_", "general_info_")  # pyradiomics' record of its settings
_SUMMARY = r"(?i)((grand |sub)?totals?|sum|means?|average|avg|median|min(imum)?|std?\.? ?dev):?"
_FEWEST_SUBJECTS = 4
_MANY = 10


def _is_named(pattern: re.Pattern[str], name: str) -> bool:
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name)  # MouseID has two words
    return bool(pattern.fullmatch(" ".join(re.findall(r"[^\W_]+", spaced.lower()))))


def may_name_rows(name: str) -> bool:
    """Whether a column's name is one of an identifier."""
    return _is_named(_IDENTIFIER, name)


def names_subjects(name: str) -> bool:
    """Whether a column's name is one of a person or an animal."""
    return _is_named(_SUBJECT, name)


def _settles_the_class(values: Array, labels: Array) -> bool:
    """Whether rows that share a value nearly always share their class, beyond any chance."""
    codes, _ = pd.factorize(values)
    is_shared = np.bincount(codes)[codes] > 1
    codes, distinct = pd.factorize(codes[is_shared])
    if len(codes) - len(distinct) < 8:  # so few could agree by luck
        return False
    classes, names = pd.factorize(labels[is_shared])
    counts = np.zeros((len(distinct), len(names)))
    np.add.at(counts, (codes, classes), 1)
    errors_knowing_the_value = len(codes) - counts.max(axis=1).sum()
    errors_without = len(codes) - counts.sum(axis=0).max()
    return bool(errors_knowing_the_value < 0.05 * errors_without)


def _counts_rows(values: Floats, groups: Array | None) -> bool:
    """Whether whole numbers count the table's rows, in any order, or the rows of each group."""
    steps = np.diff(values)
    if np.isnan(values).any() or len(steps) < 3:
        return False
    if np.mean(steps == 1) >= 0.8 or (len(values) >= _MANY and (steps > 0).all()):
        return True
    # Measurements as dense as a shuffled count would surely tie somewhere.
    if len(values) ** 2 > 20 * (np.ptp(values) + 1) and len(set(values)) == len(values):
        return True
    if groups is None or values.min() not in (0, 1) or values.max() < 2:
        return False
    place = pd.Series(values).groupby(groups).rank(method="first") - 1 + values.min()
    return bool((place == values).mean() >= 0.9)


@dataclass
class Roles:
    """What has been found out about the columns that the user did not name.

    Attributes
    ----------
    whole : the columns of whole numbers, which may be features or identifiers, and those like 301.1
    texts : the columns of text
    left_out : those that are no features, each with the reason, or with "" while it is in question
    """

    table: Table
    labels: Array
    whole: dict[str, Floats]
    texts: list[str]
    left_out: dict[str, str] = field(default_factory=dict)
    questions: list[str] = field(default_factory=list)

    def _gives_the_class_away(self, values: Floats, groups: Array | None) -> bool:
        """Of whole numbers. Any measurement has some ties, so here most rows must share a value."""
        rows = np.flatnonzero(~np.isnan(values) & (self.labels != ""))
        if groups is not None:  # a subject's age repeats in all of its rows
            rows = rows[~pd.DataFrame({"value": values[rows], "group": groups[rows]}).duplicated()]
        has_few_values = len(rows) >= 1.9 * len(np.unique(values[rows]))
        return has_few_values and _settles_the_class(values[rows], self.labels[rows])

    def _as_subjects(self, name: str) -> tuple[str, pd.Series, bool] | None:
        """If a column may name subjects: its `group`, the subjects, and whether that is sure."""
        is_identifier = may_name_rows(name)
        is_measurement = name in self.whole and not is_identifier
        if is_measurement and not self._gives_the_class_away(self.whole[name], None):
            return None
        cells = self.table.labels(name).str.casefold()
        is_filled = ((cells != "") & (self.labels != "")).to_numpy()
        group = name
        if cells[is_filled].is_unique:
            stems = cells.map(stem)  # 309_1 and 309_2 are of the subject 309
            if _FEWEST_SUBJECTS <= stems.nunique() <= 0.8 * is_filled.sum():
                group, cells = STEM + name, stems
        subjects = cells[is_filled]
        has_gaps = ((cells == "") & (self.labels != "")).any()
        if subjects.nunique() < _FEWEST_SUBJECTS or (subjects.is_unique and not has_gaps):
            return None

        in_one_class = _settles_the_class(subjects.to_numpy(), self.labels[is_filled])
        is_sure = names_subjects(name) or (is_identifier and in_one_class)
        if group != name:  # a few stems may as well be cohorts or sites
            is_sure = is_identifier and in_one_class and subjects.nunique() >= _MANY
        return (group, cells, is_sure and not has_gaps) if is_identifier or in_one_class else None

    def find_group(self) -> str | None:
        """The `group` that keeps each subject's rows together, if the table leaves no doubt."""
        found = {name: self._as_subjects(name) for name in [*self.whole, *self.texts]}
        candidates = {name: each for name, each in found.items() if each}
        for name, (group, subjects, is_sure) in candidates.items():
            # It also keeps together whatever lies within a subject, such as a visit.
            within = (subjects.groupby(other).nunique() for _, other, _ in candidates.values())
            if is_sure and all(counts.drop("", errors="ignore").max() == 1 for counts in within):
                self.left_out[name] = ""
                return group
        if candidates:
            self._ask_for_group({name: group for name, (group, _, _) in candidates.items()})
        return None

    def _ask_for_group(self, groups: dict[str, str]) -> None:
        answers = {}
        as_features = {}
        for name, group in groups.items():
            others = option("drop", *(other for other in groups if other != name))
            shared = "all but the last part of" if group != name else "a value of"
            meaning = f"if rows that share {shared} {name!r} must stay in one fold"
            if (self.table.labels(name) == "").any():
                others += " --missing drop"
                meaning = f"which loses each row without a {name!r}. Better, fill in every row"
            answers[f"{option('group', group)} {others}"] = meaning
            if name in self.whole:
                as_features[f"{option('keep', name)} {others}"] = "if it is a measurement"
            elif self.table.text(name).nunique() <= _MANY:
                as_features[f"{option('encode', name)} {others}"] = "to use its categories"
        answers[option("drop", *groups)] = "if every row is independent"
        self.left_out |= dict.fromkeys(groups, "")
        doubt = f"Column {listed(map(repr, groups))} may name subjects or sites."
        self.questions.append(question(doubt, answers | as_features))

    def _signs(self, name: str, groups: Array | None) -> tuple[str, str]:
        """For a column of numbers: why it is surely no feature, and else why it may be none."""
        if name.startswith(_ABOUT_THE_RUN):
            return "pyradiomics' record of its own run", ""
        if _is_named(_DATE, name):
            return "", "is named like a date"
        values = self.whole.get(name)
        is_unnamed = name in self.table.unnamed
        if is_unnamed or names_subjects(name) or (may_name_rows(name) and values is not None):
            is_distinct = pd.Series(values, dtype=float).dropna().is_unique
            if values is not None and (names_subjects(name) or is_distinct):
                return "an identifier, by its name and its values", ""
            return "", "has no name, or that of an identifier"
        if values is None:
            return "", ""
        if _counts_rows(values, groups):
            if _is_named(_COUNTER, name):
                return "it counts rows, by its name and its values", ""
            return "", "rises as a count of rows would"
        if self._gives_the_class_away(values, groups):
            return "", "gives the class away, as the label in other words or an identifier would"
        return "", ""

    def sort_out(self, columns: list[str], groups: Array | None) -> None:
        """Leave out the columns of numbers that are surely no features, and ask about any doubt."""
        doubtful = defaultdict(list)
        for name in (name for name in columns if name not in self.texts):
            reason, doubt = ("", "") if name in self.left_out else self._signs(name, groups)
            if reason:
                self.left_out[name] = f"{reason} (--keep uses it)"
            elif doubt:
                self.left_out[name] = ""
                doubtful[doubt].append(name)
        for doubt, names in doubtful.items():
            answers = {
                option("drop", *names): "to leave it out",
                option("keep", *names): "to use it",
            }
            self.questions.append(question(f"Column {listed(map(repr, names))} {doubt}.", answers))
        for name in self.texts:
            self.left_out.setdefault(name, "it holds text (--encode uses a column of categories)")

    def notes(self) -> list[str]:
        """One for each reason to leave columns out."""
        by_reason = defaultdict(list)
        for name, reason in self.left_out.items():
            by_reason[reason].append(repr(name))
        by_reason.pop("", None)
        return [f"Left out column {', '.join(names)}: {why}." for why, names in by_reason.items()]


def summary_rows(column: pd.Series) -> list[str]:
    """The message, if any, for rows that a column of text calls Total or Mean."""
    counts = column.value_counts()
    # Among a few categories, a common "total" is a kind of operation.
    is_rare = (counts <= 2) | (len(counts) >= _MANY)
    words = counts.index[is_rare & counts.index.astype(str).str.fullmatch(_SUMMARY)]
    rows = column.index[column.isin(words)]
    return [
        f"Row {listed(rows)} says {word!r} in column {column.name!r}, and looks like a row of "
        "totals or other summaries. Delete it. If it is a case, spell that cell in another way."
        for word in words[:1]
    ]
