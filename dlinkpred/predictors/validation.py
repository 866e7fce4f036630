"""Chooses a parameter on links held out of the training set."""

from collections.abc import Callable, Sequence

import numpy as np

from dlinkpred.engine.seeds import derive_seed
from dlinkpred.graph.network import Network
from dlinkpred.metrics.measure import measure
from dlinkpred.metrics.splits import hide_random
from dlinkpred.scoring.scores import Scores

_HELD_OUT = 0.1
_ENOUGH_LINKS = 500
_MOST_FOLDS = 4
_MAX_PAIRS = 100_000_000


def best_on_held_out[T](
    network: Network, values: Sequence[T], train: Callable[[Network, T], Scores], seed: int
) -> T:
    """The value with the best AUPR. Values are tried in order until two in a row bring nothing."""
    if network.n_links < 2:
        return values[0]
    count = int(np.clip(_ENOUGH_LINKS / (_HELD_OUT * network.n_links), 1, _MOST_FOLDS))
    folds = [hide_random(network, _HELD_OUT, derive_seed(seed, fold)) for fold in range(count)]
    areas: list[float] = []
    for value in values:
        found = [
            measure(rest, train(rest, value).persist(), held, max_pairs=_MAX_PAIRS) for rest, held in folds
        ]
        areas.append(sum(quality.metrics["aupr"] for quality in found))
        if np.argmax(areas) < len(areas) - 2:
            break
    return values[int(np.argmax(areas))]
