"""Results as pandas tables, and in a notebook."""

import html
import sys
from typing import Any

from dlinkpred.text import printable

_ROWS_SHOWN = 30
_OUR_COLUMNS = (["source", "target", "score", "rank"], ["node", "similar", "score", "rank"])


def _row(tag: str, cells: Any) -> str:
    return "<tr>" + "".join(f"<{tag}>{html.escape(printable(cell))}</{tag}>" for cell in cells) + "</tr>"


def html_table(table: Any) -> str:
    """The first rows of an Arrow table. The classes keep Jupyter from typesetting an id's dollar signs."""
    rows = "".join(_row("td", row.values()) for row in table[:_ROWS_SHOWN].to_pylist())
    rest = f"<p>The first {_ROWS_SHOWN} of {len(table):,} rows.</p>" * (len(table) > _ROWS_SHOWN)
    head = f"<thead>{_row('th', table.column_names)}</thead>"
    return f'<table class="tex2jax_ignore mathjax_ignore">{head}<tbody>{rows}</tbody></table>{rest}'


class Tabular:
    """A result that can be a table. A notebook shows its text, as the command prints it."""

    def to_table(self) -> Any:
        raise NotImplementedError

    def to_pandas(self) -> Any:
        """The rows of `to_table` as a pandas DataFrame."""
        return self.to_table().to_pandas()

    def _repr_html_(self) -> str:
        return f"<pre>{html.escape(str(self))}</pre>"


def _html_if_ours(table: Any) -> str | None:
    return html_table(table) if table.column_names[:4] in _OUR_COLUMNS else None


def show_in_notebooks(table_class: type) -> None:
    """Predictions are plain Arrow tables, which list their columns. IPython is asked to show their rows."""
    if "IPython" in sys.modules and (shell := sys.modules["IPython"].get_ipython()):
        formatter = shell.display_formatter.formatters["text/html"]
        if table_class not in formatter:
            formatter.for_type(table_class, _html_if_ours)
