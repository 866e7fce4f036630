"""Reconciles the user's options with what a format says of itself."""

from dlinkpred.errors import InputError, option
from dlinkpred.io.readers.plan import LABELS
from dlinkpred.io.readers.source import SideOptions
from dlinkpred.options.reading import Kind, ReadOptions

ROW_OPTIONS = ("where", "positive", "time", "weight", "type")
"""Those that also apply to the attributes of a graph's links, and to a matrix's entries as `weight`."""
COLUMN_OPTIONS = ("source", "target", *LABELS, *ROW_OPTIONS)


def require_kind(place: str, options: ReadOptions, kind: Kind) -> Kind:
    if options.kind not in (None, kind):
        raise InputError(
            f"{place} holds a {kind} network and cannot be read as {options.kind}; leave out {option('kind')}"
        )
    return kind


def column_options(options: ReadOptions) -> list[str]:
    """Those given that only a table can mean. A matrix's entries go by the name `weight`."""
    names = COLUMN_OPTIONS if options.weight != "weight" else set(COLUMN_OPTIONS) - {"weight", "positive"}
    return [name for name in names if getattr(options, name) is not None]


def refuse_column_options(place: str, options: ReadOptions, *allowed: str) -> None:
    """For inputs that are not tables: an option that would do nothing is a mistake."""
    for name in COLUMN_OPTIONS:
        if getattr(options, name) is not None and name not in allowed:
            raise InputError(f"{place} is not a table with columns; leave out {option(name)}")


def matrix_kind(place: str, options: ReadOptions, shape: tuple[int, int], symmetric: bool) -> Kind:
    """Being square says nothing: there may be as many users as items."""
    if isinstance(options, SideOptions):
        return "bipartite"
    if shape[0] != shape[1]:
        return require_kind(f"{place}, which is not square,", options, "bipartite")
    if options.kind is None and not symmetric:
        raise InputError(
            f"{place} is square: if its rows and columns are the same nodes, give "
            f"{option('kind', 'unipartite')}, or {option('kind', 'directed')} for links with a direction; "
            f"if they are not, give {option('kind', 'bipartite')}"
        )
    return options.kind or "unipartite"
