import numpy as np
import pytest
import sklearn
from packaging.version import parse as parse_version
from sklearn.model_selection import StratifiedGroupKFold

from lab.tuning.splits import stratified


@pytest.mark.parametrize("seed", range(5))
def test_nearly_single_rows_are_dealt_whole_and_by_class(seed):
    rng = np.random.default_rng(seed)
    rows = rng.permutation(np.r_[np.arange(300), rng.integers(300, size=12)])
    codes = (rows % 5 == 0).astype(int)
    splits = stratified(codes, rows, 10, seed)
    assert sorted(np.concatenate([test for _, test in splits])) == list(range(312))
    for train, test in splits:
        assert not set(rows[train]) & set(rows[test]) and len(train) + len(test) == 312
        assert [len(set(rows[test][codes[test] == k])) for k in (0, 1)] == [24, 6]


@pytest.mark.skipif(
    parse_version(sklearn.__version__) < parse_version("1.9"),
    reason="an older scikit-learn may lose the classes' balance when it shuffles",
)
@pytest.mark.parametrize("size, quick", [(3, True), (1, False)])
def test_other_groups_get_scikit_learns_folds(size, quick):
    groups = np.arange(120) // size
    theirs = StratifiedGroupKFold(4, shuffle=True, random_state=1).split(groups, groups % 2, groups)
    ours = stratified(groups % 2, groups, 4, 1, quick=quick)
    assert [list(test) for _, test in ours] == [list(test) for _, test in theirs]
