"""What reports and the command line call each classifier and rule."""

NAMES = {
    "window": "eigenvalue window",
    "one_standard_error": "eigenvalue window",
    "your_window": "eigenvalue window",
    "both_thresholds": "both thresholds",
    "first_trough": "first trough of ∇c",
    "monte_carlo": "Monte Carlo rule",
    "best_accuracy": "best accuracy",
    "no_threshold": "no threshold",
    "noise_aware": "noise-aware Gaussian Bayes",
    "tuned_logistic_regression": "logistic regression",
    "shrinkage_lda": "shrinkage LDA",
    "regularised_qda": "regularised QDA",
    "majority": "majority class",
}


def name_of(method: str, has_noise: bool) -> str:
    """With no noise to be aware of, that classifier is plain regularised Gaussian Bayes."""
    if method == "noise_aware" and not has_noise:
        return "regularised Gaussian Bayes"
    return NAMES.get(method, method.replace("_", " "))
