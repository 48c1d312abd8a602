"""What the experiment and the advice share: folds, metrics, their intervals, and flips."""
