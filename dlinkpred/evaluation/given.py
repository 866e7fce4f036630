"""Reads the test links that a user gives: a later or fuller network, or labelled pairs."""

from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from dlinkpred.engine.execution import compute, persist, require_memory
from dlinkpred.engine.lazy import Lazy, task
from dlinkpred.engine.progress import note
from dlinkpred.errors import InputError, option
from dlinkpred.graph import arrow
from dlinkpred.graph.blocks import Block
from dlinkpred.graph.ids import Ids, factorize, to_numpy
from dlinkpred.graph.keys import both_ways, to_keys
from dlinkpred.graph.links import Links, ask_each
from dlinkpred.graph.network import Network
from dlinkpred.io.pairs import open_pairs_of
from dlinkpred.io.pieces import map_pieces
from dlinkpred.io.readers import LinkRows
from dlinkpred.io.reading import name_of
from dlinkpred.metrics.labelled import UNKNOWN, LabelledPairs

_WHOLE = r"([.,]0*)?([eE][-+]?0+)?"
_YES, _NO = rf"\+?1{_WHOLE}|(?i:true|yes|pos|positive)", rf"(-?0|-1){_WHOLE}|(?i:false|no|neg|negative)"
_BYTES_A_PAIR = 64


class Given(NamedTuple):
    test: Links
    negatives: Links | None = None
    pairs: Lazy[LabelledPairs] | None = None
    """The file's rows, if it has negatives."""
    unknown: int = 0
    """Rows of links with a node that the network lacks."""


class _Rows(NamedTuple):
    keys: np.ndarray
    is_link: np.ndarray
    groups: pa.Array | None
    unknown: int
    odd_label: str | None
    """One that says neither yes nor no."""


def pair_keys(table: pa.Table, sources: Ids, targets: Ids, same_nodes: bool) -> tuple[np.ndarray, np.ndarray]:
    """Each row's key, or `UNKNOWN` if it is no pair of the network; and whether it has an unknown node."""
    first, second = sources.numbers(table["source"]), targets.numbers(table["target"])
    is_unknown = (first < 0) | (second < 0)
    return np.where(
        is_unknown | (same_nodes & (first == second)), UNKNOWN, to_keys(first, second)
    ), is_unknown


def _matches(texts: pa.ChunkedArray, pattern: str) -> np.ndarray:
    return to_numpy(pc.match_substring_regex(texts, rf"^\s*(?:{pattern})\s*$"), np.uint8) > 0


def _read_rows(rows: LinkRows, sources: Ids, targets: Ids, same_nodes: bool) -> _Rows:
    table, odd_label = rows.table, None
    keys, is_unknown = pair_keys(table, sources, targets, same_nodes)
    is_link = np.ones(len(keys), bool)
    if "positive" in table.column_names:
        is_link = to_numpy(table["positive"], np.uint8) > 0
    elif "label" in table.column_names:
        labels = arrow.as_text(table["label"])
        is_link = ~_matches(labels, _NO)
        if len(odd := np.flatnonzero(is_link & ~_matches(labels, _YES))):
            odd_label = labels[int(odd[0])].as_py()
    groups = arrow.whole(arrow.as_text(table["group"])) if "group" in table.column_names else None
    return _Rows(keys, is_link, groups, int((is_unknown & is_link).sum()), odd_label)


def _facts(rows: _Rows) -> tuple[int, int, int, str | None]:
    return len(rows.keys), int((~rows.is_link).sum()), rows.unknown, rows.odd_label


def _keys_of(rows: _Rows, linked: bool, symmetric: bool) -> np.ndarray:
    keys = rows.keys[(rows.is_link == linked) & (rows.keys != UNKNOWN)]
    return both_ways(keys) if symmetric else keys


def _join_keys(parts: list[_Rows]) -> np.ndarray:
    return np.concatenate([part.keys for part in parts])


def _join_rows(parts: list[_Rows], is_known_link: np.ndarray) -> LabelledPairs:
    keys, is_link = _join_keys(parts), np.concatenate([part.is_link for part in parts])
    kept, groups = np.ones(len(keys), bool), None
    kept[keys != UNKNOWN] = ~is_known_link
    if all(part.groups is not None for part in parts):
        groups = factorize(pa.concat_arrays([part.groups for part in parts]))[0][kept]
        if not np.isin(groups[is_link[kept]], groups[~is_link[kept]]).all():
            raise InputError(
                "a link's group has no negative to rank it among; give each group some, "
                "or drop the column 'group' to rank each link among all negatives"
            )
    return LabelledPairs(keys[kept], is_link[kept], groups)


def _known_only(keys: np.ndarray) -> np.ndarray:
    return np.asarray(keys[keys != UNKNOWN])


def _labelled_pairs(network: Network, parts: list[Lazy[_Rows]]) -> Lazy[LabelledPairs]:
    keys = task(_known_only, task(_join_keys, parts))
    is_known_link = ask_each(Block.holds, network.links.blocks, network.links.bounds, keys)
    return persist([task(_join_rows, parts, is_known_link)])[0]


def _read_parts(
    network: Network, test: Any, where: str | None, positive: str | None, own_positive: str | None
) -> list[Lazy[_Rows]]:
    options = {"where": where, "positive": own_positive or positive, "extra": ("label", "group")}
    try:
        source = open_pairs_of(network, test, links=True, **options)
        return map_pieces(source, _read_rows, *network.lazy_ids, network.same_nodes)
    except InputError as error:
        if positive and not own_positive:
            raise
        # Readers know one such option, and INPUT need not have the test file's columns.
        raise InputError(str(error).replace("`positive", "`test_positive")) from None


def read_test_links(
    network: Network, test: Any, where: str | None, positive: str | None, own_positive: str | None = None
) -> Given:
    """`own_positive` is for this file alone, and `positive` is the input's."""
    name, parts = name_of(test), _read_parts(network, test, where, positive, own_positive)
    *counts, odd_labels = zip((0, 0, 0, None), *compute([task(_facts, part) for part in parts]))
    rows, negative_rows, unknown = map(sum, counts)
    if negative_rows and (odd := [label for label in odd_labels if label is not None]):
        raise InputError(
            f"{name}: label holds {odd[0]!r} beside labels that mean no link; "
            f"say which rows are links with {option('test_positive')}"
        )

    def pairs(linked: bool) -> Links:
        keys = [task(_keys_of, part, linked, network.symmetric) for part in parts]
        return Links.of_keys(keys, network.links.bounds, network.shape[1]).persist()

    listed = pairs(True)
    new = listed.without(network.links).persist()
    count, known = (links // (1 + network.symmetric) for links in (new.count(), listed.count() - new.count()))
    facts = f"{known:,} already in training ignored, {unknown:,} rows with unknown nodes left out"
    if not count:
        raise InputError(f"{name} has no new link between the network's nodes ({facts})")
    note(f"read {name}: {count:,} test links; {facts}")
    negatives = pairs(False).without(listed).without(network.links).persist()
    if negatives.count():
        require_memory(_BYTES_A_PAIR * rows, f"ranking the {rows:,} labelled pairs", "give fewer of them")
        return Given(new, negatives, _labelled_pairs(network, parts), unknown)
    if network.absent and not positive and (absent := network.absent.without(new).persist()).count():
        return Given(new, absent, None, unknown)
    return Given(new, None, None, unknown)
