"""Reading and running notebooks, and showing their outputs as a page."""
