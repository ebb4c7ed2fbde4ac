"""Self-contained HTML pages, with no script. Every value is escaped, so users' text stays text."""

from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined


def render(template: str, **values: Any) -> str:
    loader = PackageLoader(__name__, ".")
    pages = Environment(loader=loader, autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True)
    pages.filters["count"] = "{:,}".format
    # A file name that is not valid Unicode could not be saved.
    return pages.get_template(template).render(**values).encode(errors="replace").decode()
