"""Settings of the manual's site: `make docs`."""

from typing import Any

from evframe import __version__

project = "evframe"
release = __version__
extensions = ["myst_parser", "sphinx.ext.autodoc", "sphinx.ext.napoleon"]
exclude_patterns = ["example_plugin"]
myst_enable_extensions = ["dollarmath"]
myst_heading_anchors = 3
autodoc_member_order = "bysource"
autodoc_typehints = "none"
autodoc_default_options = {"members": True}
html_theme = "furo"
html_title = "evframe"
html_logo = html_favicon = "../resources/evframe_resources/icon.svg"
html_show_copyright = False


def setup(app: Any) -> None:
    def skip(app: Any, what: str, name: str, *rest: Any) -> bool | None:
        """scikit-learn generates these methods, and their text refers to its own manual."""
        return (name.startswith("set_") and name.endswith("_request")) or None

    app.connect("autodoc-skip-member", skip)
