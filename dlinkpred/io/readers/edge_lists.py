"""What SNAP, KONECT and MovieLens say about their edge lists, in comments or by their layout."""

import re
from collections import Counter
from dataclasses import replace
from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from dlinkpred.errors import InputError, option
from dlinkpred.graph import arrow, ids
from dlinkpred.graph.keys import to_keys
from dlinkpred.io.readers.delimited import open_delimited
from dlinkpred.io.readers.files import InputFile
from dlinkpred.io.readers.layout import Head
from dlinkpred.io.readers.source import LinkRows, Source
from dlinkpred.options.reading import Kind, ReadOptions

_KONECT_NAMES = ("source", "target", "weight", "timestamp")
_KONECT_KINDS: dict[str, Kind] = {"bip": "bipartite", "sym": "unipartite", "asym": "directed"}
_MOVIELENS_NAMES = ("userId", "movieId", "rating", "timestamp")


def open_edge_list(file: InputFile, head: Head, options: ReadOptions) -> Source:
    comments, layout = "\n".join(head.comments), head.layout
    if konect := re.match(r"% *(sym|asym|bip)\b[ \t]*(\w*)", comments):
        return _open_konect(file, head, options, konect[1], konect[2] == "dynamic")
    if re.search(r"(?im)^# *(un)?directed graph|^# *FromNodeId\sToNodeId", comments):
        directed = re.search(r"(?im)^# *directed graph", comments) is not None
        kind = options.kind or ("directed" if directed else "unipartite")
        return replace(open_delimited(file, head, options), kind=kind, one_node_set=True, directed=directed)
    if layout.dialect.delimiter == "::" and len(layout.names) == 4 and not layout.named:
        source = open_delimited(file, _named(head, _MOVIELENS_NAMES), options)
        return replace(source, kind=options.kind or "bipartite")
    return open_delimited(file, head, options)


def _named(head: Head, names: tuple[str, ...]) -> Head:
    names = names[: len(head.layout.names)] + head.layout.names[len(names) :]
    return replace(head, layout=replace(head.layout, names=names, named=True), is_unsure=False)


def _open_konect(file: InputFile, head: Head, options: ReadOptions, form: str, is_dynamic: bool) -> Source:
    kind = _KONECT_KINDS[form]
    if options.kind not in (None, kind) and form != "asym":
        raise InputError(f"{file.name}, line 1: the file says that it is {kind}; leave out {option('kind')}")
    head = _named(head, _KONECT_NAMES)
    if is_dynamic and len(head.layout.names) > 2 and not options.positive and options.weight is None:
        time = "timestamp" if len(head.layout.names) > 3 else None
        events = open_delimited(
            file, head, replace(options, positive="weight > 0", time=options.time or time)
        )
        piece = partial(_final_links, events, form == "sym", options.time is not None)
        reading = replace(events.reading, positive=None, time=events.reading.time if options.time else None)
        source = replace(events, pieces=[piece], reading=reading, portable=False, in_order=None)
    else:
        source = open_delimited(file, head, options)
    return replace(source, kind=options.kind or kind, one_node_set=form != "bip", directed=form == "asym")


def _final_links(events: Source, symmetric: bool, keeps_times: bool) -> LinkRows:
    """In a dynamic network +1 adds a link and -1 removes it, so each pair's last event decides."""
    parts = [piece() for piece in events.in_order or events.pieces]
    table = pa.concat_tables(part.table for part in parts)
    if "time" in table.column_names:
        table = table.take(pc.sort_indices(table["time"]))
    numbers, _ = ids.factorize(
        pa.chunked_array([*table["source"].chunks, *table["target"].chunks], pa.string())
    )
    ends = numbers.reshape(2, -1)
    _, from_the_end = np.unique(to_keys(*(np.sort(ends, 0) if symmetric else ends))[::-1], return_index=True)
    last = table.take(arrow.integers(len(table) - 1 - from_the_end))
    links = last.filter(last["positive"]).select(["source", "target", *["time"] * keeps_times])
    dropped = Counter({"that remove a link, or that a later one undoes": len(table) - len(links)})
    return LinkRows(links, sum((part.dropped for part in parts), dropped))
