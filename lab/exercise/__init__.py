"""Code exercises: their definition, the verdict on an answer, and its use by later cells."""
