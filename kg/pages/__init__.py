"""Self-contained HTML pages: one template environment and the base page that every report extends.

A report keeps its template beside its code and names it by its path inside the ``kg`` package::

    render("shacl/report.html", title="Validation report", report=report)

The template starts with ``{% extends "pages/base.html" %}``, fills the block ``content`` and, if it wants them,
``lead``, ``nav``, ``style`` and ``footer``. ``pages/parts.html`` holds macros for the parts that reports share.
"""

from functools import cache
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined


def is_web_address(text: str) -> bool:
    """Whether an IRI may become a link. Other schemes, such as ``javascript:``, stay text."""
    return text.lower().startswith(("http://", "https://"))


@cache
def environment() -> Environment:
    """The shared environment: it escapes every value, and a misspelt variable is an error."""
    templates = Environment(
        loader=FileSystemLoader(Path(__file__).parent.parent),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    templates.filters["thousands"] = "{:,}".format
    templates.tests["web_address"] = is_web_address
    return templates


def render(template: str, /, *, title: str, **values: object) -> str:
    """Fill a template, named by its path inside the package. ``language`` sets the page's language tag."""
    return environment().get_template(template).render(title=title, **values)
