"""Platt's scaling: turning scores into calibrated probabilities, for many settings at once.

A setting's class probabilities are softmax(slope × score + bias). Its parameters θ are the slope
and then a bias for each class, and Newton's method finds them. Settings are the first axis.
"""

from dataclasses import dataclass

import numpy as np

from lab.util.arrays import Array, Floats

_PRIOR = 0.01  # the precision of a weak prior on the slope, which separable scores would send to ∞
_FLATTEST = 1e-6  # a useless score keeps its order, and is never turned round


def _standardised(scores: Floats) -> tuple[Floats, Floats, Floats]:
    """Scores against the first class, with a median of 0 and a typical size of 1."""
    relative = scores - scores[:, :1]
    step = 1 + scores.shape[2] // 2000  # a median is slow, and up to 2,000 rows are enough for it
    centre = np.median(relative[..., ::step], axis=2)
    centred = relative - centre[:, :, None]
    sizes = np.abs(centred[:, 1:]).reshape(len(scores), -1)
    scale = np.maximum(np.median(sizes[:, ::step], axis=1), 1e-3 * sizes.mean(axis=1))
    scale[scale == 0] = 1
    return centred / scale[:, None, None], centre, scale


@dataclass(frozen=True)
class _Problem:
    """`scores` (settings, classes, rows), each class's rows, and the total of the true scores."""

    scores: Floats
    class_sizes: Array
    true_total: Floats

    def loss(self, theta: Floats, which: Array) -> tuple[Floats, Floats]:
        """The total loss of `which` settings at θ, and their probabilities."""
        slope = theta[:, 0]
        biases = theta[:, 1:]
        p = self.scores[which]  # a copy, worked on in place: new arrays would take half the time
        p *= slope[:, None, None]
        p += biases[..., None]
        top = p.max(axis=1, keepdims=True)  # taken out, so that exp cannot overflow
        p -= top
        np.exp(p, out=p)
        total = p.sum(axis=1, keepdims=True)
        p /= total
        log_normaliser = (top + np.log(total)).sum(axis=(1, 2))
        of_true_classes = slope * self.true_total[which] + biases @ self.class_sizes
        return log_normaliser - of_true_classes + _PRIOR * slope**2 / 2, p

    def newton_step(self, theta: Floats, p: Floats, which: Array) -> tuple[Floats, Floats]:
        """The step, and twice the fall in the loss that it foresees."""
        classes = p.shape[1]
        centred = self.scores[which]
        expected = np.einsum("skn,skn->sn", p, centred)
        centred -= expected[:, None]
        mass = p.sum(axis=2)
        by_slope = expected.sum(axis=1) - self.true_total[which] + _PRIOR * theta[:, 0]
        gradient = np.column_stack([by_slope, mass - self.class_sizes])

        hessian = np.empty((len(p), classes + 1, classes + 1))
        hessian[:, 0, 0] = np.einsum("skn,skn,skn->s", p, centred, centred) + _PRIOR
        hessian[:, 0, 1:] = hessian[:, 1:, 0] = np.einsum("skn,skn->sk", p, centred)
        # Adding one number to all biases changes nothing, so a small ridge makes it invertible.
        hessian[:, 1:, 1:] = (mass[:, None] + 1e-6) * np.eye(classes) - p @ p.transpose(0, 2, 1)
        step = -np.linalg.solve(hessian, gradient[..., None])[..., 0]
        return step, -(step * gradient).sum(axis=1)


def calibrate(scores: Floats, codes: Array) -> tuple[Floats, Floats, Floats]:
    """The slopes, biases and log losses, for scores of shape (settings, classes, rows)."""
    settings, classes, rows = scores.shape
    standard, centre, scale = _standardised(scores)
    class_sizes = np.bincount(codes, minlength=classes)
    problem = _Problem(standard, class_sizes, standard[:, codes, np.arange(rows)].sum(axis=1))

    flat = np.r_[_FLATTEST, np.log(class_sizes / rows)]  # which predicts the priors
    theta = np.tile(flat, (settings, 1))
    active = np.arange(settings)
    loss, p = problem.loss(theta, active)
    flat_loss = loss.copy()
    step, _ = problem.newton_step(theta, p, active)
    for _ in range(80):
        trial = theta[active] + step[active]
        trial_loss, p = problem.loss(trial, active)
        is_better = trial_loss <= loss[active] + 1e-9
        overshot = active[~is_better]
        step[overshot] /= 2
        moved = active[is_better]
        theta[moved] = trial[is_better]
        loss[moved] = trial_loss[is_better]
        step[moved], decrement = problem.newton_step(theta[moved], p[is_better], moved)
        active = np.r_[moved[decrement > 1e-7], overshot]
        if not len(active):
            break

    is_useless = theta[:, 0] < _FLATTEST
    theta[is_useless] = flat
    loss[is_useless] = flat_loss[is_useless]
    slopes = theta[:, 0] / scale
    biases = theta[:, 1:] - slopes[:, None] * centre
    return slopes, biases, (loss - _PRIOR * theta[:, 0] ** 2 / 2) / rows
