"""The short paths between a pair's nodes, as numbers and in words.

A path weighs the product of its links' strengths, so one through hubs, weak links or old links says little.
"""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from dlinkpred.graph import arrow
from dlinkpred.graph.ids import to_arrow
from dlinkpred.graph.web import Outline, Web
from dlinkpred.kernels.reasons import LONGEST, Paths, Steps, strongest_paths

BATCH_BUDGET = 1 << 15
"""The links that a source, and then each of its pairs, may look at."""
SEPARATOR = "; "
_AGAINST_DIRECTION, _OTHER_RELATION = 0.5, 0.4
"""What a link counts for if it is followed backwards, and if it is not of the type to predict."""
_PATHS_AT_ONCE = 1 << 17
_UNNAMED = "links"


def _is_directed(outline: Outline) -> bool:
    return outline.tables[0] == outline.tables[1] and not outline.symmetric


def _opposites(web: Web) -> np.ndarray:
    is_symmetric = np.repeat([outline.symmetric for outline in web.outlines], 2)
    return np.arange(len(is_symmetric)) ^ ~is_symmetric


def has_short_paths(web: Web) -> bool:
    return len(web.outlines) > 1 or len(web.firsts) == 1


def arrows(web: Web) -> list[str]:
    """How each move is written. A bare network needs no types, and without direction no arrowheads."""
    found = []
    for outline in web.outlines:
        if outline.name == _UNNAMED:
            found += ["→", "←"] if _is_directed(outline) else ["—", "—"]
        elif outline.symmetric:
            found += [f"—{outline.name}—"] * 2
        else:
            found += [f"—{outline.name}→", f"←{outline.name}—"]
    return found


def search(
    web: Web, rows: np.ndarray, columns: np.ndarray, count: int, budget: int, counts_all: bool
) -> Paths:
    """The best `count` paths of each length, for pairs that are sorted by source."""
    preferences = np.array(
        [[1, _AGAINST_DIRECTION if _is_directed(each) else 1] for each in web.outlines], float
    )
    preferences[1:] *= _OTHER_RELATION
    steps = Steps(
        web.indptr,
        web.nodes,
        web.moves,
        web.strengths,
        _opposites(web),
        preferences.ravel(),
        has_short_paths(web),
    )
    shape = len(rows), LONGEST, count
    paths = Paths(
        np.zeros(shape), np.zeros((*shape, 2 * LONGEST - 1), np.int32), np.zeros(shape[:2], np.int64)
    )
    sources, targets = rows.astype(np.int64) + web.first_of(0), columns.astype(np.int64) + web.first_of(1)
    strongest_paths(steps, sources, targets, budget, counts_all, paths)
    return paths


def _strongest(web: Web, rows: np.ndarray, columns: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    """Each pair's best paths of any length: their pairs, and their nodes and moves in turn, or -1."""
    paths = search(web, rows, columns, count, BATCH_BUDGET, False)
    weights = paths.weights.reshape(len(rows), -1)
    order = np.argsort(-weights, axis=1, kind="stable")[:, :count]
    pairs, ranks = np.nonzero(np.take_along_axis(weights, order, 1))
    routes = paths.routes[pairs, *np.divmod(order[pairs, ranks], count)]
    return pairs, np.column_stack([rows[pairs] + web.first_of(0), routes, columns[pairs] + web.first_of(1)])


def _large(text: str) -> pa.Scalar:
    return arrow.string(text).cast(pa.large_string())


def _in_words(web: Web, rows: np.ndarray, columns: np.ndarray, count: int) -> pa.Array:
    pairs, routes = _strongest(web, rows, columns, count)
    written = arrow.strings(arrows(web)).cast(pa.large_string())
    pieces = [
        (written if place % 2 else web.names).take(arrow.null_where(to_arrow(chosen < 0), to_arrow(chosen)))
        for place, chosen in enumerate(routes.T)
    ]
    paths = pc.binary_join_element_wise(*pieces, _large(" "), null_handling="skip")
    bounds = to_arrow(np.searchsorted(pairs, np.arange(len(rows) + 1)))
    return pc.binary_join(pa.LargeListArray.from_arrays(bounds, paths), _large(SEPARATOR))


def in_words(web: Web, rows: np.ndarray, columns: np.ndarray, count: int) -> pa.Array:
    """A text for each pair with its best `count` paths; the empty text if it has none."""
    order = np.argsort(rows, kind="stable")
    step = max(1, _PATHS_AT_ONCE // count)
    runs = (order[first : first + step] for first in range(0, len(order), step))
    texts = [_in_words(web, rows[some], columns[some], count) for some in runs]
    return pa.concat_arrays(texts or [pa.nulls(0, pa.large_string())]).take(to_arrow(np.argsort(order)))
