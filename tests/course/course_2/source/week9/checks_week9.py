import numpy as np

import lab

from lab import show

def midrange(values):
    return (values.min() + values.max()) / 2  # the reference


def signless(vector, values):
    return np.abs(vector)


def extremes(values):
    return np.array([values.min(), values.max()])


lab.Exercise(midrange, lambda rng: [(rng.normal(size=n),) for n in (3, 9)], [(np.mean, "A mean.")])
lab.Exercise(extremes, lambda rng: [(rng.normal(size=5),)], observe=signless)

