"""A study joins the experiment, the advice and the model. It has a folder and a report."""
