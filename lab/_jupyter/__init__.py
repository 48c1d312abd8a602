"""Notebooks as files: reading them, running them, and showing their outputs as HTML."""
