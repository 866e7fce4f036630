"""Reconciles the user's options with what a format says of itself."""

from dlinkpred.errors import InputError, option
from dlinkpred.io.readers.plan import CARRIED
from dlinkpred.options.reading import Kind, ReadOptions

COLUMN_OPTIONS = ("source", "target", "where", "positive", *CARRIED)


def require_kind(place: str, options: ReadOptions, kind: Kind) -> Kind:
    if options.kind not in (None, kind):
        raise InputError(
            f"{place} holds a {kind} network and cannot be read as {options.kind}; leave out {option('kind')}"
        )
    return kind


def column_options(options: ReadOptions) -> list[str]:
    """Those given that speak of a table's columns."""
    return [name for name in COLUMN_OPTIONS if getattr(options, name) is not None]


def refuse_column_options(place: str, options: ReadOptions, *allowed: str) -> None:
    """For inputs that are not tables: an option that would do nothing is a mistake."""
    for name in column_options(options):
        if name not in allowed:
            raise InputError(f"{place} is not a table with columns; leave out {option(name)}")


def matrix_kind(place: str, options: ReadOptions, shape: tuple[int, int], symmetric: bool) -> Kind:
    """Being square says nothing: there may be as many users as items."""
    if shape[0] != shape[1]:
        return require_kind(f"{place}, which is not square,", options, "bipartite")
    if options.kind is None and not symmetric:
        raise InputError(
            f"{place} is square: give {option('kind', 'unipartite')} if its rows and columns are the same "
            f"nodes, or {option('kind', 'bipartite')} if they are not"
        )
    return options.kind or "unipartite"
