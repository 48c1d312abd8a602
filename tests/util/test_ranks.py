import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx

from lab.util.ranks import auc_of_rows


@given(st.integers(0, 999), st.integers(1, 40))
def test_the_auc_of_each_row_counts_the_pairs_that_are_in_order(seed, n):
    rng = np.random.default_rng(seed)
    truth = rng.random(n) < 0.4
    scores = rng.normal(size=(6, n))
    scores[1::2] = scores[1::2].round()  # rows with ties, between rows without
    scores[2:4][rng.random((2, n)) < 0.3] = np.nan
    scores[5, scores[5] > 0] = np.inf
    for row, auc in zip(scores, auc_of_rows(truth, scores), strict=True):
        hits, others = (row[side & ~np.isnan(row)] for side in (truth, ~truth))
        pairs = [(hit > other) + (hit == other) / 2 for hit in hits for other in others]
        assert auc == approx(np.mean(pairs) if pairs else np.nan, nan_ok=True)
