"""What `lab explore` has JupyterLab do before it saves a notebook."""

from typing import Any

from lab._jupyter.notebooks import without_sliders


def before_save(model: dict[str, Any], **context: Any) -> None:
    """Leave out the sliders, which would reopen as "model not found"."""
    if model["type"] == "notebook" and model.get("content"):
        without_sliders(model["content"])
