"""Each self-check against answers written here, independently of its own reference."""

import inspect
import sys
import time
import warnings
from types import SimpleNamespace

import numpy as np
import pytest
from numpy.linalg import cholesky, det, inv
from scipy import linalg, special, stats
from scipy.spatial import distance
from skimage.feature import graycomatrix, graycoprops
from sklearn import metrics
from sklearn.decomposition import PCA
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.model_selection import KFold, PredefinedSplit, cross_val_score
from sklearn.naive_bayes import GaussianNB

import lab
from lab.course.handout import student_copy
from lab.course.hidden_tests import hidden_test
from lab.course.lessons import choose
from lab.exercise import definition, stand_in
from lab.exercise import judging as module
from lab.exercise.judging import PASSED, UNTRIED, WRONG, judge
from tests.course.beginners import LOOPS
from tests.course.experiment import EXPERIMENT
from tests.course.tasks import TASKS
from tests.helpers import said_by
from tools import mutants

LESSONS = choose(None, None)
references = sys.modules["lab_exercises.references"]
EXERCISES = {name: each for lesson in LESSONS for name, each in lesson.exercises.items()}


def bell(x, m, c):
    return np.exp(-(x - m) @ inv(c) @ (x - m) / 2)


def bias(a, b, c):
    return np.log(bell(0, a, c) / bell(0, b, c))


def logit(p):
    return np.log(p / (1 - p))


def gap(A, B):
    return A.mean(axis=0) - B.mean(axis=0)


def glcm(image, levels, d, angle=np.pi / 2, symmetric=True):
    return graycomatrix(image.astype(np.uint8), [d], [angle], levels, symmetric)[:, :, 0, 0]


def repeated_pairs_once(image, levels, d):
    counts = np.zeros((levels, levels))
    counts[image[:-d], image[d:]] += 1
    return counts + counts.T


def draw(m, n, rng):
    return rng.normal(size=(n, len(m)))


def prop(name):
    return lambda counts: graycoprops(counts[:, :, None, None], name)


def slope(function, z):
    return (function(z + 1e-30j)).imag / 1e-30  # the complex step, which has no rounding error


def gauss(z, mean, variance):
    return np.exp(-((z - mean) ** 2) / (2 * variance)) / np.sqrt(2 * np.pi * variance)


def dealt(n, k, rng):
    folds = np.zeros(n)
    for number, (_, rows) in enumerate(
        KFold(k, shuffle=True, random_state=rng.integers(99)).split(folds)
    ):
        folds[rows] = number
    return folds


def weighted(z, share):
    means = [np.average(z, weights=w) for w in share.T]
    return share.mean(axis=0), means, [np.cov(z, aweights=w, ddof=0) for w in share.T]


def binned(y, p, bins):
    return tuple(stats.binned_statistic(p, v, bins=bins, range=(0, 1))[0] for v in (p, 1.0 * y))


def naive(Z, means, variances):
    def terms(Z):
        return np.log(gauss(Z, means[1], variances[1]) / gauss(Z, means[0], variances[0]))

    return terms(Z), slope(terms, Z)


def law(mean, cov):
    return stats.multivariate_normal(mean, cov)


def pca_of_all_rows(X, positive, train, most):
    Z = PCA().fit_transform(X)
    a, b = (references.class_model(Z[train & c], Z[~train], most) for c in (~positive, positive))
    return Z[train].var(axis=0, ddof=1), np.array([a[0], b[0]]), b[1] - a[1], b[2] - a[2]


LDA = LinearDiscriminantAnalysis(priors=[0.5, 0.5])
RIGHT = (
    {  # each in another form than the reference's
        "gaussian_density": lambda x, m, c: law(m, c).pdf(x),
        "sample_gaussian": lambda m, c, n, rng: m + draw(m, n, rng) @ linalg.sqrtm(c),
        "fit_gaussian": lambda X: list(stats.multivariate_normal.fit(X)),
        "class_priors": lambda y: tuple(np.bincount(~y) / len(y)),
        "log_odds": lambda a, b, p: special.logit(a * p / (a * p + b * (1 - p))),
        "sigmoid_bias": lambda a, b, c, p: bias(a, b, c) + logit(p),
        "quadratic_log_odds": lambda X, a, A, b, B: law(a, A).logpdf(X) - law(b, B).logpdf(X),
        "project": lambda X, w: (
            np.linalg.norm(X, axis=1) * (1 - distance.cdist(X, [w], "cosine")[:, 0])
        ),
        "fisher_criterion": lambda w, A, B: (
            (w @ gap(A, B)) ** 2 / (w @ (np.cov(A.T) + np.cov(B.T)) @ w)
        ),
        "fisher_direction": lambda A, B: (
            7 * inv(np.cov(A.T, ddof=0) + np.cov(B.T, ddof=0)) @ gap(A, B)
        ),
        "halfway": lambda a, b: np.median([np.mean(a), np.mean(b)]),
        "projection_classifier": lambda X, w, t: [2 - (sum(x * w) > t) for x in X],
        "confusion_counts": lambda y, c: metrics.confusion_matrix(
            y, c, labels=[True, False]
        ).ravel(),
        "rates": lambda h, m, a, r: (1 / (1 + r / a), 1 / (1 + m / h)),
        "roc_points": lambda y, s: metrics.roc_curve(y, s, drop_intermediate=False)[:2],
        "roc_area": metrics.auc,
        "cost_threshold": lambda miss, alarm: 1 / (1 + miss / alarm),
        "mahalanobis_distance": lambda x, m, c: distance.mahalanobis(x, m, inv(c)),
        "whiten": lambda X: PCA(whiten=True).fit_transform(X),
        "pooled_covariance": lambda A, B: np.cov(np.r_[A - A.mean(0), B - B.mean(0)].T, ddof=2),
        "nearest_mean": lambda X, m, c: distance.cdist(X, m, "mahalanobis", VI=inv(c)).argmin(
            axis=1
        ),
        "fold_numbers": dealt,
        "cross_validated_accuracy": lambda X, y, f: cross_val_score(
            LDA, X, y, cv=PredefinedSplit(f)
        ),
        "principal_axes": lambda X: linalg.eigh(np.cov(X.T))[1].T[::-1],
        "pca_eigenvalues": lambda X: PCA().fit(X).explained_variance_,
        "pca_scores": lambda X, m, axes: np.linalg.lstsq(axes.T, (X - m).T)[0].T,
        "log_peak": lambda e: stats.norm.logpdf(0, scale=e**0.5).sum(),
        "keep_window": lambda e, low, high: [low < value < high for value in e],
        "e_step": lambda z, w, m, v: special.softmax(np.log(w * gauss(z[:, None], m, v)), axis=1),
        "m_step": weighted,
        "bic": lambda ll, k, n: -2 * ll + np.log(n) * (k + k + k - 1),
        "log_density_slope": lambda z, s, m, v: (
            s * slope(lambda z: np.log(gauss(z, m, v)), z[:, None])
        ).sum(1),
        "score_gradient": lambda a, d: slope(lambda a: 2 / (1 + np.exp(-a)) - 1, a)[:, None] * d,
        "sensitivity_coefficient": lambda s: np.sin(np.arctan(stats.tstd(s))),
        "quantise": lambda image, n: np.digitize(image, np.arange(1, n) * 256 / n),
        "vertical_cooccurrence": glcm,
        "contrast": prop("contrast"),
        "entropy": lambda m: stats.entropy(m.ravel(), base=2),
        "correlation": prop("correlation"),
        "precision_and_recall": lambda y, c: (
            metrics.precision_score(y, c),
            metrics.recall_score(y, c),
        ),
        "precision_at": lambda r, s, p: special.expit(logit(p) + np.log(r / (1 - s))) if p else 0,
        "brier_score": metrics.brier_score_loss,
        "reliability": binned,
        "bootstrap_means": lambda v, n, rng: (
            stats.bootstrap([v], np.mean, n_resamples=n, rng=rng).bootstrap_distribution
        ),
        "observed_flips": lambda X, e, w, w0: np.mean((X @ w + w0) * ((X + e) @ w + w0) < 0),
        "flip_probability": lambda a, w, N: stats.norm(0, np.linalg.norm(w @ cholesky(N))).sf(
            abs(a)
        ),
        "component_noise": lambda U, N: np.diag(U @ N @ U.T),
        "widened_log_odds": lambda z, a, b, v, nu: np.log(
            gauss(z, a, v + nu) / gauss(z, b, v + nu)
        ),
        "noise_aware_direction": lambda g, S, N, t, r: (
            inv(S * (1 + r * np.eye(len(g))) + t * N) @ g
        ),
        "fit_naive": lambda Z, y: (
            GaussianNB().fit(Z, y).theta_,
            GaussianNB(var_smoothing=0).fit(Z, y).var_,
        ),
        "naive_terms": naive,
    }
    | TASKS
    | EXPERIMENT
)
SLIPS = [  # as students write them, with a word of the hint that they must get
    (
        "gaussian_density",
        lambda x, m, c: bell(x, m, c) / np.sqrt(2 * np.pi ** len(x) * det(c)),
        "constant",
    ),
    ("gaussian_density", lambda x, m, c: bell(x, m, c) ** 2 / np.sqrt(det(2 * np.pi * c)), "½"),
    (
        "gaussian_density",
        lambda x, m, c: bell(x, m, inv(c)) / np.sqrt(det(2 * np.pi * c)),
        "narrower",
    ),
    ("sample_gaussian", lambda m, c, n, rng: m + draw(m, n, rng) @ cholesky(c), "tilted"),
    (
        "sample_gaussian",
        lambda m, c, n, rng: m + np.sign(draw(m, n, rng)) @ cholesky(c).T,
        "not Gaussian",
    ),
    (
        "sample_gaussian",
        lambda m, c, n, rng: m + (rng.random((n, len(m))) - 0.5) * 12**0.5 @ cholesky(c).T,
        "not Gaussian",
    ),
    ("sigmoid_bias", lambda a, b, c, p: bias(a, b, c) + logit(1 - p), "more common"),
    ("sigmoid_bias", lambda a, b, c, p: 2 * bias(a, b, c) + logit(p), "½"),
    ("fisher_direction", lambda A, B: inv(np.cov(A) + np.cov(B)) @ gap(A, B), "rowvar"),
    ("fisher_direction", lambda A, B: linalg.solve(np.cov(A) + np.cov(B), gap(A, B)), "rowvar"),
    ("fisher_direction", gap, "between the means"),
    ("roc_area", lambda f, t: sum(t), "How wide"),
    ("roc_area", lambda f, t: sum(np.diff(f) * t[1:]), "rectangle"),
    ("mahalanobis_distance", lambda x, m, c: (x - m) @ inv(c) @ (x - m), "four times"),
    ("whiten", stats.zscore, "still correlated"),
    (
        "whiten",
        lambda X: RIGHT["whiten"](np.random.default_rng(1).normal(size=X.shape)),
        "differs from every right one",
    ),
    ("pca_eigenvalues", lambda X: PCA().fit(X).singular_values_, "singular"),
    ("bic", lambda ll, k, n: 3 * k - 1, "right count"),
    ("sensitivity_coefficient", lambda s: np.sin(np.arctan(np.std(s))), "n − 1"),
    ("vertical_cooccurrence", repeated_pairs_once, "counted once"),
    ("fold_numbers", lambda n, k, rng: rng.shuffle(np.arange(n) % k), "in place"),
    ("projection_classifier", lambda X, w, t: np.where(X @ w > t, 1, 0), "1 and 0"),
    (
        "fisher_criterion",
        lambda w, A, B: w @ gap(A, B) / ((A @ w).var() + (B @ w).var()),
        "squared",
    ),
    ("principal_axes", lambda X: linalg.svd(X - X.mean())[2], "axis=0"),
    ("fit_gaussian", lambda X: (X.mean(), np.cov(X.T, ddof=0)), "axis=0"),
    ("pca_eigenvalues", lambda X: PCA().fit(X).singular_values_ / (len(X) - 1), "not been squared"),
    ("brier_score", lambda y, p: np.mean(p - y) ** 2, "Square each"),
    ("sensitivity_coefficient", lambda s: (s.var() / (1 + s.var())) ** 0.5, "ddof=1"),
    ("reliability", lambda y, p, k: binned(y, p - 1e-12 * (p > 0), k), "upper one"),
    ("pca_scores", lambda X, m, axes: np.linalg.solve(axes.T, (X - m).T).T, "raised"),
    ("fit_fold", pca_of_all_rows, "PCA was fitted to all the rows"),
    (
        "score_window",
        lambda values, *rest: EXPERIMENT["score_window"](values**0.5, *rest),
        "standard deviations",
    ),
    (
        "score_window",
        lambda v, t, s, prior, *rest: EXPERIMENT["score_window"](v, t, s, 0.5, *rest),
        "prior has been left out",
    ),
]


def written(name, notebook):
    """An exercise's function as it stands in a notebook."""
    (source,) = [cell.source for cell in notebook.cells if cell.source.startswith(f"def {name}(")]
    earlier = SimpleNamespace(**RIGHT | {"m_step": references.m_step})  # whose results are arrays
    exec(source, scope := {**vars(references), "my": earlier})
    return scope[name]


def passes(test, name, function):
    try:
        with np.errstate(all="ignore"):
            exec(test, {name: function})
    except Exception:
        return False
    return True


def long_if_it_fits_folds(name):
    marks = [pytest.mark.long] if name in ("fit_fold", "run_experiment") else []
    return pytest.param(name, marks=marks)


@pytest.mark.parametrize("name", [long_if_it_fits_folds(name) for name in EXERCISES])
def test_the_solution_another_form_every_mistake_and_the_stub(name):
    exercise, homes = EXERCISES[name], [lesson for lesson in LESSONS if name in lesson.exercises]
    right = [RIGHT[name], *(written(name, lesson.notebook) for lesson in homes)]
    assert [judge(exercise, answer).status for answer in right] == [PASSED] * len(right)
    assert judge(exercise, written(name, student_copy(homes[0]))).status == UNTRIED
    assert len(exercise.mistakes) >= 2
    for mistake, hint in exercise.mistakes:
        verdict = judge(exercise, mistake)
        assert verdict.status == WRONG and verdict.message.endswith(hint)
    tests = [hidden_test(exercise, seed) for seed in (0, 11, 12)]
    assert len(set(tests)) == 3 and not any(
        "import lab" in test or "lab." in test for test in tests
    )
    assert all(passes(test, name, answer) for test in tests[1:] for answer in right)
    assert not any(passes(tests[1], name, mistake) for mistake, _ in exercise.mistakes)


@pytest.mark.parametrize(("name", "slip", "word"), SLIPS)
def test_common_slips_get_their_hint(name, slip, word):
    verdict = judge(EXERCISES[name], slip)
    assert verdict.status == WRONG and word in verdict.message


def test_other_wrong_answers_get_feedback_and_no_crash(monkeypatch):
    def endless(*case):
        while True:
            pass

    monkeypatch.setattr(module, "SECONDS", 0.2)
    answers = {
        lambda *_: 1 / 0: "ZeroDivisionError",
        lambda *_: [1, 2]: "single number",
        endless: "loop",
    }
    answers |= {
        lambda *_: np.nan: "differ",
        lambda *_: "five": "not made of numbers",
        lambda *_: None: "return",
    }
    for answer, word in answers.items():
        verdict = judge(EXERCISES["bic"], answer)
        assert word in verdict.message and not verdict.usable
    with pytest.raises(lab.InputError, match="Unknown exercise"):
        lab.check(bell)


def test_later_cells_get_a_wrong_answer_as_it_is_and_the_reference_for_a_missing_one(monkeypatch):
    def cost_threshold(miss, alarm):
        return 0.5

    def bic(*case):
        raise NotImplementedError

    text, _ = said_by(lambda: lab.use(cost_threshold, bic), monkeypatch)
    assert "your `cost_threshold`, which has not passed" in text and "reference for `bic`" in text
    my = lab.use(cost_threshold, bic)
    assert (my.cost_threshold(9, 1), my.bic(-1, 1, 1)) == (0.5, 2)


def test_the_reference_earns_nothing_however_it_is_reached():
    def bic(*case):
        raise NotImplementedError

    reference, test = EXERCISES["bic"].reference, hidden_test(EXERCISES["bic"], 1)
    used = lab.use(bic).bic
    for cheat in (used, reference, lambda *case: used(*case), lambda *c: reference(*c)):
        assert cheat(-1, 1, 1) == 2
        assert judge(EXERCISES["bic"], cheat).status != PASSED and not passes(test, "bic", cheat)
    own = lab.use(written("bic", choose(["6"], None)[0].notebook)).bic
    assert judge(EXERCISES["bic"], own).status == PASSED and passes(test, "bic", own)


def test_a_task_earns_the_share_of_its_results_that_are_right():
    def mark(function):
        source, _, call = hidden_test(EXERCISES["novelty"], 1, points=9).rpartition("\n")
        exec(source, scope := {"novelty": function})
        return eval(call, scope)

    assert mark(RIGHT["novelty"]) is None  # which nbgrader reads as full marks
    assert mark(lambda *case: (*RIGHT["novelty"](*case)[:2], 0)) == 6
    with pytest.raises(AssertionError):
        mark(lambda *case: (0, 0, 0))


def test_an_answer_is_reshaped_or_gives_way_where_it_fails(monkeypatch, capsys):
    def project(X, w):
        warnings.warn("harmless", stacklevel=1)
        assert len(w) < 4
        return [[x @ w / np.linalg.norm(w)] for x in X]

    lab.check(project)
    assert not capsys.readouterr().err
    mine = lab.use(project).project
    with pytest.warns(UserWarning):
        assert mine(np.eye(3), np.ones(3)).shape == (3,)
        text, _ = said_by(lambda: mine(np.eye(4), np.ones(4)), monkeypatch)
    assert "Using the reference for `project` here" in text and "AssertionError" in text


@pytest.mark.long
@pytest.mark.parametrize("name", EXERCISES)
def test_no_mutant_that_differs_passes(name):
    with np.errstate(all="ignore"):
        count, passing = mutants.faults(name)
    assert count and not passing


def test_an_answer_that_no_hint_fits_is_told_which_result_differs():
    def novelty(*case):
        count, along, away = RIGHT["novelty"](*case)
        return count, along, away + (np.arange(4) == 2)

    message = judge(EXERCISES["novelty"], novelty).message
    assert "Result 3 of 3 differs at [2]" in message
    assert all(f"\n    {each}:" in message for each in ("input 1", "yours", "a right answer"))


def test_a_singular_matrix_gives_way_to_the_reference_with_its_reason(monkeypatch):
    def pooled_covariance(A, B):
        return np.ones((A.shape[1], A.shape[1]))

    A, B = np.random.default_rng(0).normal(size=(2, 9, 2))
    mine = lab.use(pooled_covariance).pooled_covariance
    assert "singular" in said_by(lambda: mine(A, B), monkeypatch)[0] and det(mine(A, B)) > 0


@pytest.mark.parametrize("size", [1e-19, 1e-9, 1, 1e9])
def test_the_tolerance_is_relative(size, monkeypatch):
    monkeypatch.setattr(definition, "REGISTRY", {})

    def charge(x):
        return size * x

    exercise = lab.Exercise(charge, lambda rng: [(rng.uniform(1, 2),), (0.0,)])
    test = hidden_test(exercise, 1)
    for answer, is_right in [
        (lambda x: 0, False),
        (lambda x: 1.001 * size * x, False),
        (lambda x: x / (1 / size) + 1e-12 * min(size, 1), True),
    ]:
        assert (
            (judge(exercise, answer).status == PASSED) == passes(test, "charge", answer) == is_right
        )


def test_a_hidden_test_that_a_constant_passes_is_refused(monkeypatch):
    monkeypatch.setattr(definition, "REGISTRY", {})

    def total(shares):
        return 7 * np.sum(shares)

    with pytest.raises(lab.InputError, match="A constant would pass"):
        hidden_test(lab.Exercise(total, lambda rng: [(rng.dirichlet([1, 1]),)] * 2), 1)


@pytest.mark.long
@pytest.mark.parametrize("name", LOOPS)
def test_a_beginners_loop_passes(name):
    assert judge(EXERCISES[name], LOOPS[name]).status == PASSED
    assert passes(hidden_test(EXERCISES[name], 1), name, LOOPS[name])


def test_every_other_exercise_is_small_enough_for_any_loop():
    for name in EXERCISES.keys() - LOOPS.keys():
        cases = EXERCISES[name]._inputs(0)
        assert max(np.size(each) for case in cases for each in case) < 2000, name
        assert all(each < 1000 for case in cases for each in case if type(each) is int), name


def test_waiting_on_a_busy_machine_does_not_count_against_an_answer(monkeypatch):
    def waits(*case):
        time.sleep(0.2)
        return RIGHT["bic"](*case)

    monkeypatch.setattr(module, "SECONDS", 0.3)
    assert judge(EXERCISES["bic"], waits).status == PASSED


def test_an_answer_must_draw_from_its_generator():
    def fold_numbers(n, k, rng):
        return np.random.default_rng(0).permutation(np.arange(n) % k)

    verdict = judge(EXERCISES["fold_numbers"], fold_numbers)
    assert verdict.status == WRONG and "`rng`" in verdict.message
    assert not passes(hidden_test(EXERCISES["fold_numbers"], 1), "fold_numbers", fold_numbers)


def test_a_task_that_calls_a_skipped_exercise_is_told_which():
    def quantise(image, levels):
        raise NotImplementedError

    verdict = judge(EXERCISES["texture_features"], lambda image, levels, d: quantise(image, levels))
    assert verdict.status == WRONG and "calls `quantise`" in verdict.message


def score_with_expit(values, terms, slopes, prior, truth, low, high):
    kept = (low < values) & (values < high)
    score = 2 * special.expit(logit(prior) + terms[:, kept].sum(axis=1)) - 1
    v = np.var((1 - score**2) / 2 * slopes[:, kept].sum(axis=1), ddof=1) / max(1, kept.sum())
    return score, np.mean((score > 0) == truth), np.sqrt(v / (1 + v))


def experiment_with_expit(X, positive, folds, thresholds, most):
    rows = []
    for train in (folds != fold for fold in np.unique(folds)):
        values, _, terms, slopes = references.fit_fold(X, positive, train, most)
        fitted = (values, terms, slopes, positive[train].mean(), positive[~train])
        rows.append([score_with_expit(*fitted, each, np.inf)[1:] for each in thresholds])
    return tuple(np.moveaxis(rows, 2, 0))


@pytest.mark.slow
@pytest.mark.parametrize("name", EXERCISES)
def test_no_draw_of_the_hidden_inputs_refuses_a_right_answer(name):
    """`hidden_test` tries the reference itself, which is the lesson's own solution."""
    other = {"score_window": score_with_expit, "run_experiment": experiment_with_expit}
    answer = other.get(name, RIGHT[name])
    tests = {seed: hidden_test(EXERCISES[name], seed) for seed in range(1, 201)}
    assert [seed for seed, test in tests.items() if not passes(test, name, answer)] == []


def test_a_check_counts_no_fault_of_the_functions_that_an_answer_calls():
    sources = "\n".join(
        inspect.getsource(getattr(references, name)) for name in ("contrast", "entropy")
    )
    wrong = "def quantise(image, levels):\n    return image % levels"
    exec(f"{sources}\n{wrong}\n{inspect.getsource(references.texture_features)}", own := {"np": np})
    before = own["quantise"]
    assert judge(EXERCISES["texture_features"], own["texture_features"]).status == PASSED
    assert own["quantise"] is before and judge(EXERCISES["quantise"], before).status == WRONG


def test_a_right_answer_that_is_slow_gives_way_and_says_so(monkeypatch):
    def e_step(z, weight, mean, variance):
        joint = [
            [w * stats.norm.pdf(x, m, v**0.5) for w, m, v in zip(weight, mean, variance)] for x in z
        ]
        return np.array([row / np.sum(row) for row in joint])

    monkeypatch.setattr(stand_in, "_PATIENCE", 0)
    mine = lab.use(e_step).e_step
    case = (np.linspace(-2, 2, 300), np.array([0.5, 0.5]), np.array([-1.0, 1]), np.ones(2))
    assert "right, but slow" in said_by(lambda: mine(*case), monkeypatch)[0]
    monkeypatch.setattr(
        stats.norm, "pdf", lambda *values: gauss(values[0], *values[1:]) * len(values[0])
    )
    assert mine(*case).shape == (300, 2)  # the student's loop gives a number, which has no length
