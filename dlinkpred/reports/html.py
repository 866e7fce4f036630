"""Reports: one HTML page that needs no other file and runs no script."""

from typing import Any

import jinja2
import numpy as np

from dlinkpred import storage
from dlinkpred.engine.progress import note
from dlinkpred.text import printable
from dlinkpred.version import __version__


def _text(value: Any) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, int | np.integer):
        return f"{value:,}"
    if isinstance(value, float | np.floating):
        return f"{value:,.0f}" if abs(float(value)) >= 1e4 else f"{value:.4g}"
    return printable(value)


def write_page(page: storage.Location, template: str, **content: Any) -> None:
    loader = jinja2.PackageLoader("dlinkpred.reports")
    environment = jinja2.Environment(
        loader=loader, autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    environment.filters["text"] = _text
    html = environment.get_template(template).render(version=__version__, **content)
    storage.write_bytes(page, html.encode(errors="replace"))
    note(f"wrote the report {storage.shown(page)}")
