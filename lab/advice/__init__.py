"""Which classifier to use: the baselines, their comparison, and the reject option."""
