# `python run.py refresh` writes this from parameters.py.
from typing import TypedDict

class Parameters(TypedDict, total=False):
    label: object
    group: object
    drop: object
    keep: object
    encode: object
    sheet: object
    decimal: object
    no_header: object
    distances: object
    angles: object
    levels: object
    value_range: object
    mask: object
    abnormality: object
    positive: object
    negative: object
    one_vs_rest: object
    missing: object
    missing_code: object
    noise: object
    max_flips: object
    min_recall: object
    max_measurements: object
    scaling: object
    objective: object
    folds: object
    fold_by: object
    seed: object
    solver: object
    gaussians: object
    max_gaussians: object
    thresholds: object
    lambda_min: object
    lambda_max: object
    direction: object
    gradient: object
    h: object
    n_jobs: object

class StudyParameters(Parameters, total=False):
    data: object
