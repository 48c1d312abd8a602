"""Which two classes a study is of, and which of them is positive."""

import re

import numpy as np
import pandas as pd

from lab.data.names import canonical, in_order
from lab.errors import InputError, listed, option, question, unknown
from lab.util.arrays import Array
from lab.util.parameters import Settings

# Whole names only: disease-free is not disease.
_NEGATIVE = re.compile(
    r"(healthy )?controls?|ctrl|hc|healthy|well|ok|normal|benign|neg(ative)?|sham|placebo|absent"
    r"|unaffected|alive|survived|wt|wild.?type|-|-1|0|n|no|none|false"
)
_POSITIVE = re.compile(
    r"cases?|patients?|cancer|tumou?r|malignant|diseased?|sick|ill|abnormal|affected|pos(itive)?"
    r"|present|died|dead|\+|yes|true"
)


def _lean(label: str) -> int:
    """-1 for a name such as control, 1 for one such as cancer, and 0 for any other."""
    return bool(_POSITIVE.fullmatch(canonical(label))) - bool(_NEGATIVE.fullmatch(canonical(label)))


def positive_for_recall(positive: str, negative: str, settings: Settings) -> list[str]:
    """The question, if a recall is to be kept for a class that nobody has called positive."""
    names_tell = _lean(negative) == -1 and _lean(positive) != -1
    if settings.min_recall is None or settings.positive or settings.negative or names_tell:
        return []
    doubt = "--min_recall is of the positive class, and the names do not tell which that is."
    return [question(doubt, {option("positive", n): "to catch it" for n in (positive, negative)})]


def two_classes(labels: pd.Series, settings: Settings) -> tuple[str, str, Array]:
    """The positive and negative class, and the labels with any others renamed or emptied."""
    y = labels.to_numpy(object)
    counts = labels.value_counts()
    classes = {canonical(label): label for label in in_order(counts.index)}
    found = listed(
        f"{label!r} ({count} rows, first in row {labels.index[np.argmax(y == label)]})"
        for label, count in counts.head(9).items()
    )
    if len(classes) < 2:
        raise InputError(f"The labels hold one class or none: {found}. The study needs two.")
    for side, label in {"positive": settings.positive, "negative": settings.negative}.items():
        if label is not None and canonical(label) not in classes:
            raise unknown(f"{side} class", label, classes.values())
    positive = classes.get(canonical(settings.positive))
    negative = classes.get(canonical(settings.negative))
    if positive is not None and positive == negative:
        raise InputError(f"positive and negative are both {positive!r}. Name two classes.")

    if len(classes) == 2:
        unnamed = [label for label in classes.values() if label not in (positive, negative)]
        # Where the names give no hint, the last wins, unless it starts as "no relapse" does.
        unnamed.sort(key=lambda label: (_lean(label), not re.match(r"(?i)no[nt]?\b", label)))
        return positive or unnamed.pop(), negative or unnamed.pop(), y
    if positive and negative:
        return positive, negative, np.where((y == positive) | (y == negative), y, "")
    if positive and settings.one_vs_rest:
        return positive, f"not {positive}", np.where(y == positive, y, f"not {positive}")
    last = positive or next(label for label in reversed(classes.values()) if label != negative)
    first = negative or next(label for label in classes.values() if label != last)
    answers = {
        f"{option('positive', last)} {option('negative', first)}": "or any two, to study those",
        f"{option('positive', last)} --one_vs_rest": "or any one, against all the others",
    }
    doubt = f"The labels hold {len(classes)} classes, and the study needs two: {found}."
    raise InputError(question(f"{doubt} Correct any misspelt label, or choose:", answers))
