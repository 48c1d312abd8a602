"""Sphinx's configuration for `lab site`, which lays the pages out and then builds them."""

from typing import Any

from docutils import nodes

from lab.runs.html import mathml

project = html_title = "Gaussian Bayes Lab"
extensions = ["myst_nb", "sphinx.ext.autodoc", "sphinx.ext.napoleon"]
nb_execution_mode = "off"
nb_render_markdown_format = "myst"
myst_enable_extensions = ["amsmath", "dollarmath"]
myst_dmath_double_inline = True
myst_dmath_allow_digits = False
myst_heading_anchors = 3
suppress_warnings = [
    "myst.header",
    "misc.highlighting_failure",
]  # a teacher's headings and !commands
default_role = "literal"
html_theme = "furo"
html_math_renderer = "mathml"
html_static_path = ["_static"]
html_extra_path = ["_extra"]
html_css_files = ["page.css", "site.css"]
html_js_files = ["slider.js", "download.js"]
html_show_copyright = html_copy_source = False
pygments_style = "a11y-high-contrast-light"
pygments_dark_style = "a11y-high-contrast-dark"
autodoc_typehints = "none"
napoleon_use_ivar = True
autodoc_default_options = {
    "members": True,
    "inherited-members": "Exception",
    "exclude-members": (  # which scikit-learn and Python document themselves
        "get_metadata_routing, get_params, set_params, set_output, set_score_request, "
        "set_fit_request, score, fit_transform, add_note, with_traceback, args"
    ),
}


def setup(app: Any) -> None:
    """Write mathematics as MathML, so that pages need no network, and end with the last lesson."""

    def visit(writer: Any, node: Any) -> None:
        writer.body.append(mathml(node.astext(), isinstance(node, nodes.math_block)))
        raise nodes.SkipNode

    def end_the_course(app: Any, page: str, template: str, context: Any, tree: Any) -> None:
        if page.startswith("notebooks/") and "/" in (context.get("next") or {}).get("link", ""):
            context["next"] = None  # the manual is no next lesson

    app.connect("html-page-context", end_the_course)
    app.add_html_math_renderer("mathml", (visit, None), (visit, None))
