"""The lessons' own exercises, written as a teacher would write theirs."""

from lab._course.exercises import (  # noqa: F401  (importing them registers them)
    covariance,
    fisher,
    gaussians,
    judging,
    mahalanobis,
    mixtures,
    noise,
    project,
    roc,
    texture,
)
