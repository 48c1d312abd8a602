"""From the `data` parameter to a data set: the step between the readers and the study."""
