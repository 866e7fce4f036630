"""Reconciles the user's options with what a format says of itself."""

from dlinkpred.errors import InputError
from dlinkpred.io.readers.source import Kind, ReadOptions


def require_kind(place: str, options: ReadOptions, kind: Kind) -> Kind:
    if options.kind not in (None, kind):
        raise InputError(
            f"{place} holds a {kind} network and cannot be read as {options.kind}; leave out --kind"
        )
    return kind


def column_options(options: ReadOptions) -> list[str]:
    """Those given that speak of a table's columns."""
    names = ("source", "target", "where", "positive", "source_label", "target_label")
    return [name for name in names if getattr(options, name) is not None]


def refuse_column_options(place: str, options: ReadOptions, *allowed: str) -> None:
    """For inputs that are not tables: an option that would do nothing is a mistake."""
    for option in column_options(options):
        if option not in allowed:
            raise InputError(f"{place} is not a table with columns; leave out --{option.replace('_', '-')}")


def matrix_kind(place: str, options: ReadOptions, shape: tuple[int, int], symmetric: bool) -> Kind:
    """Being square says nothing: there may be as many users as items."""
    if shape[0] != shape[1]:
        return require_kind(f"{place}, which is not square,", options, "bipartite")
    if options.kind is None and not symmetric:
        raise InputError(
            f"{place} is square: give --kind unipartite if its rows and columns are the same nodes, "
            "or --kind bipartite if they are not"
        )
    return options.kind or "unipartite"


def matrix_notes(options: ReadOptions, kind: Kind, symmetric: bool, weighted: bool) -> list[str]:
    notes = ["weights ignored"] * weighted
    if kind == "unipartite" and not symmetric:
        notes.append("direction ignored")
    elif kind == "unipartite" and options.kind is None:
        notes.append("symmetric, so read as unipartite")
    return notes
