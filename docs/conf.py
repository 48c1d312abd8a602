"""Sphinx's configuration for `lab site`, which lays the pages out and then builds them."""

from typing import Any

from docutils import nodes

from lab._jupyter.html import mathml

project = html_title = "Gaussian Bayes Lab"
extensions = ["myst_nb", "sphinx.ext.autodoc", "sphinx.ext.napoleon"]
nb_execution_mode = "off"
nb_render_markdown_format = "myst"
myst_enable_extensions = ["dollarmath"]
myst_dmath_allow_digits = False
myst_heading_anchors = 3
default_role = "literal"
html_theme = "furo"
html_math_renderer = "mathml"
html_static_path = ["_static"]
html_extra_path = ["_extra"]
html_css_files = ["page.css", "site.css"]
html_js_files = ["slider.js"]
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
    """Write mathematics as MathML, so that pages need no network."""

    def visit(writer: Any, node: Any) -> None:
        writer.body.append(mathml(node.astext(), isinstance(node, nodes.math_block)))
        raise nodes.SkipNode

    app.add_html_math_renderer("mathml", (visit, None), (visit, None))
