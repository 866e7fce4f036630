"""What an evaluation can measure: one of our methods, a user's function, or a table of scores."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from dlinkpred.engine.execution import compute, require_memory
from dlinkpred.engine.lazy import task
from dlinkpred.engine.progress import note
from dlinkpred.engine.seeds import derive_seed
from dlinkpred.errors import InputError, option
from dlinkpred.evaluation import functions
from dlinkpred.evaluation.given import pair_keys
from dlinkpred.evaluation.holdouts import Holdout
from dlinkpred.evaluation.listed import listed_scores, scored_pairs
from dlinkpred.evaluation.protocol import Protocol
from dlinkpred.evaluation.saved_splits import require_same_split
from dlinkpred.graph.ids import Ids, to_numpy
from dlinkpred.graph.keys import LinkList
from dlinkpred.graph.network import Network
from dlinkpred.io.pairs import open_pairs_of
from dlinkpred.io.pieces import map_pieces
from dlinkpred.io.readers import LinkRows, Source
from dlinkpred.io.readers.problems import RowError
from dlinkpred.io.readers.values import as_numbers
from dlinkpred.io.reading import name_of
from dlinkpred.options.testing import SPLIT_NUMBER
from dlinkpred.predictors.base import Findings, Method
from dlinkpred.scoring.scores import Scores

type IdentityOfSplit = Callable[[int], str]

_MOST_FUNCTION_PAIRS = 50_000_000
_BYTES_A_FUNCTION_PAIR = 100


@dataclass(frozen=True, eq=False)
class Contender:
    name: str
    description: str
    parameters: dict[str, Any] = field(default_factory=dict, kw_only=True)
    seed: int = field(default=0, kw_only=True)

    @property
    def identity(self) -> str | None:
        """All that decides its scores, if that is known. Only then are its results kept in a workdir."""
        return None

    def check(self, network: Network, protocol: Protocol, identity: IdentityOfSplit) -> None:
        """Refuse what can be told before the first fit."""

    def score(
        self, holdout: Holdout, rows: np.ndarray, protocol: Protocol, repeat: int
    ) -> tuple[Scores, Findings]:
        """`rows` are the sources that will be measured."""
        raise NotImplementedError


@dataclass(frozen=True, eq=False)
class OwnMethod(Contender):
    method: Method

    @staticmethod
    def of(method: Method) -> OwnMethod:
        return OwnMethod(
            method.name, method.summary(), method, parameters=method.parameters, seed=method.seed
        )

    @property
    def identity(self) -> str:
        return repr(self.method)

    def check(self, network: Network, protocol: Protocol, identity: IdentityOfSplit) -> None:
        self.method.check(network)

    def score(
        self, holdout: Holdout, rows: np.ndarray, protocol: Protocol, repeat: int
    ) -> tuple[Scores, Findings]:
        model = self.method.changed(seed=derive_seed(protocol.seed, self.seed, repeat)).fit(holdout.training)
        return model.scores, model.findings


@dataclass(frozen=True, eq=False)
class Function(Contender):
    function: functions.Function

    @staticmethod
    def of(function: functions.Function) -> Function:
        summary = (inspect.getdoc(getattr(function, "func", function)) or "A function.").partition("\n\n")[0]
        return Function(functions.name_of_function(function), " ".join(summary.split()), function)

    def check(self, network: Network, protocol: Protocol, identity: IdentityOfSplit) -> None:
        if functions.required_arguments(self.function) > 3:
            raise InputError(f"{self.name} must take a graph and a list of pairs, or a graph and two nodes")
        pairs = min(network.n_pairs, protocol.max_pairs)
        advice = f"lower {option('max_pairs')} to sample the sources, or give {option('scores')}"
        if pairs > _MOST_FUNCTION_PAIRS:
            raise InputError(
                f"{self.name} would score {pairs:,} pairs, "
                f"and a function's limit is {_MOST_FUNCTION_PAIRS:,}; {advice}"
            )
        require_memory(_BYTES_A_FUNCTION_PAIR * pairs, f"scoring {pairs:,} pairs with {self.name}", advice)

    def score(
        self, holdout: Holdout, rows: np.ndarray, protocol: Protocol, repeat: int
    ) -> tuple[Scores, Findings]:
        network = holdout.training
        graph = network.links.whole(), *network.lazy_ids, network.kind
        scored = task(functions.score_by_function, self.function, *graph, rows, holdout.pairs)
        return listed_scores(network, [scored]), {}


def _read_scores(
    rows: LinkRows, sources: Ids, targets: Ids, same_nodes: bool, symmetric: bool, name: str
) -> tuple[LinkList, int]:
    try:
        values = as_numbers(rows.table["score"], "score").cast(pa.float64(), safe=False)
    except RowError as error:
        raise InputError(f"{name}: {error.cause}") from None
    scores = np.where(to_numpy(pc.is_null(values), np.uint8), np.nan, to_numpy(values, np.float64))
    keys, is_unknown = pair_keys(rows.table, sources, targets, same_nodes)
    return scored_pairs(keys, scores, symmetric), int(is_unknown.sum())


def _count_rows(part: tuple[LinkList, int]) -> tuple[int, int]:
    return len(part[0].keys), part[1]


@dataclass(frozen=True, eq=False)
class ScoreTable(Contender):
    table: Any
    """A path, perhaps with a placeholder for the split's number; or data in memory."""

    def of_split(self, number: int) -> Any:
        return self.table.replace(SPLIT_NUMBER, str(number)) if isinstance(self.table, str) else self.table

    def _open(self, network: Network, number: int) -> Source:
        source = open_pairs_of(network, self.of_split(number), extra=("score",))
        if not source.extra:
            raise InputError(
                f"{name_of(self.of_split(number))} needs a header that names source, target and score"
            )
        return source

    def check(self, network: Network, protocol: Protocol, identity: IdentityOfSplit) -> None:
        if protocol.splits > 1 and not (isinstance(self.table, str) and SPLIT_NUMBER in self.table):
            raise InputError(
                f"each of the {protocol.splits} splits needs its own scores of {self.name}: "
                f"put {SPLIT_NUMBER} in the path for the split's number, or give {option('repeats', 1)}"
            )
        for number in range(1, protocol.splits + 1) if isinstance(self.table, str) else ():
            self._open(network, number)
            require_same_split(self.of_split(number), identity(number))

    def score(
        self, holdout: Holdout, rows: np.ndarray, protocol: Protocol, repeat: int
    ) -> tuple[Scores, Findings]:
        network, number = holdout.training, protocol.split_number(repeat)
        name, facts = name_of(self.of_split(number)), (network.same_nodes, network.symmetric)
        parts = map_pieces(self._open(network, number), _read_scores, *network.lazy_ids, *facts, name)
        scored, unknown = map(sum, zip((0, 0), *compute([task(_count_rows, part) for part in parts])))
        if not scored:
            raise InputError(
                f"{name} scores no pair of the network's nodes ({unknown:,} rows have other ids)"
            )
        if unknown:
            note(f"{name}: {unknown:,} rows with unknown nodes left out")
        return listed_scores(network, [part.item(0) for part in parts]), {}
