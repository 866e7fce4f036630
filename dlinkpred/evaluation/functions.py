"""Calls a user's function that scores pairs, as NetworkX's indices do."""

import inspect
import itertools
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np
lazy import networkx

from dlinkpred.errors import InputError
from dlinkpred.evaluation.listed import scored_pairs
from dlinkpred.graph.blocks import Block
from dlinkpred.graph.ids import Ids
from dlinkpred.graph.keys import LinkList, distinct, from_keys, mirrored, to_keys
from dlinkpred.graph.network import Kind
from dlinkpred.metrics.labelled import LabelledPairs
from dlinkpred.scoring.scorer import tile_spans

type Function = Callable[..., Any]
_PAIRS_AT_ONCE = 1 << 16


def name_of_function(function: Function) -> str:
    return str(getattr(getattr(function, "func", function), "__name__", type(function).__name__))


def required_arguments(function: Function) -> int:
    try:
        parameters = inspect.signature(function).parameters.values()
    except ValueError:  # a compiled function need not tell
        return 2
    by_place = inspect.Parameter.POSITIONAL_ONLY, inspect.Parameter.POSITIONAL_OR_KEYWORD
    return sum(item.kind in by_place and item.default is item.empty for item in parameters)


class Pairs(Sequence[tuple[Any, Any]]):
    """Pairs of ids. As a list they would take eight times the memory."""

    def __init__(self, keys: np.ndarray, sources: list[Any], targets: list[Any]) -> None:
        self._keys, self._sources, self._targets = keys, sources, targets

    def __len__(self) -> int:
        return len(self._keys)

    def __getitem__(self, place: Any) -> Any:
        rows, columns = from_keys(np.atleast_1d(self._keys[place]))
        pairs = [
            (self._sources[row], self._targets[column])
            for row, column in zip(rows.tolist(), columns.tolist())
        ]
        return pairs if np.ndim(self._keys[place]) else pairs[0]

    def __iter__(self) -> Iterator[tuple[Any, Any]]:
        for first in range(0, len(self), _PAIRS_AT_ONCE):
            yield from self[first : first + _PAIRS_AT_ONCE]


def _node_names(sources: Ids, targets: Ids, kind: Kind) -> tuple[list[Any], list[Any]]:
    """A graph has one set of nodes, so two sides that share an id must be told apart."""
    left, right = sources.values.to_pylist(), targets.values.to_pylist()
    if kind != "bipartite" or set(left).isdisjoint(right):
        return left, right
    return [("source", name) for name in left], [("target", name) for name in right]


def _graph_of(links: Block, sources: list[Any], targets: list[Any], kind: Kind) -> Any:
    graph = networkx.DiGraph() if kind == "directed" else networkx.Graph()
    for side, nodes in enumerate([sources, targets]):
        graph.add_nodes_from(nodes, **{"bipartite": side} if kind == "bipartite" else {})
    columns = {name: values.tolist() for name, values in links.link_columns().items()}
    for place, pair in enumerate(Pairs(links.keys(), sources, targets)):
        graph.add_edge(*pair, **{name: values[place] for name, values in columns.items()})
    return graph


def _candidates(links: Block, rows: np.ndarray, labelled: LabelledPairs | None, kind: Kind) -> np.ndarray:
    """The keys of the pairs to measure. One without direction has its lower node first."""
    known, parts = links if kind == "bipartite" else links.with_diagonal(), []
    for span in tile_spans(len(rows), links.width):
        places, columns = np.nonzero(known.take(rows[span]).to_scipy().toarray() == 0)
        parts.append(to_keys(rows[span][places], columns))
    parts += [labelled.known_keys()] if labelled else []
    return distinct([np.minimum(keys, mirrored(keys)) for keys in parts] if kind == "unipartite" else parts)


def _read_answer(answer: Any, keys: np.ndarray, names: tuple[list[Any], list[Any]]) -> tuple[Any, Any]:
    """The keys and scores in a number for each pair, in triples, or in a mapping from pairs."""
    items = (
        ((*pair, score) for pair, score in answer.items()) if isinstance(answer, Mapping) else iter(answer)
    )
    first = list(itertools.islice(items, 1))
    items = itertools.chain(first, items)
    if first and not isinstance(first[0], tuple | list):
        scores = np.fromiter(items, float)
        if len(scores) != len(keys):
            raise ValueError(f"it gave {len(scores):,} scores for {len(keys):,} pairs")
        return keys, scores
    sources, targets = ({name: node for node, name in enumerate(side)} for side in names)
    found = np.fromiter(((sources[u] << 32 | targets[v], score) for u, v, score in items), "i8,f8")
    return found["f0"], found["f1"]


def _call(function: Function, graph: Any, pairs: Pairs) -> Any:
    if required_arguments(function) == 3:
        return [function(graph, *pair) for pair in pairs]
    return function(graph, pairs)


def score_by_function(
    function: Function,
    links: Block,
    sources: Ids,
    targets: Ids,
    kind: Kind,
    rows: np.ndarray,
    labelled: LabelledPairs | None,
) -> LinkList:
    """One call for all candidates of `rows`, so that a function can fit a model of its own once."""
    names, keys = _node_names(sources, targets, kind), _candidates(links, rows, labelled, kind)
    graph, pairs = _graph_of(links, *names, kind), Pairs(keys, *names)
    try:
        answer = _call(function, graph, pairs)
    except networkx.NetworkXNotImplemented:
        answer = _call(function, graph.to_undirected(), pairs)
    try:
        return scored_pairs(*_read_answer(answer, keys, names), kind == "unipartite")
    except (TypeError, ValueError, KeyError) as error:
        raise InputError(
            f"{name_of_function(function)} must give a score for each pair, or triples of source, target and "
            f"score ({type(error).__name__}: {error})"
        ) from error
