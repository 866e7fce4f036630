"""A fitted model, and what users ask of it."""

from dataclasses import dataclass, field
from typing import Any, Literal

import pyarrow as pa

from dlinkpred import storage
from dlinkpred.graph.network import Network
from dlinkpred.io import output
from dlinkpred.scoring.scores import Scores
from dlinkpred.scoring.selection import DEFAULT_K, Request, Selection
lazy from dlinkpred.scoring.saving import save_model


@dataclass(frozen=True, repr=False)
class Model:
    network: Network
    """The links that it was fitted on."""
    scores: Scores
    method: str
    parameters: dict[str, Any]
    seed: int
    findings: dict[str, Any] = field(default_factory=dict)
    """What the fit chose or measured, such as thresholds, a rank or the precision to expect."""

    def __repr__(self) -> str:
        return f"<Model {self.method}: {self.network.describe()}>"

    def top_k(
        self,
        k: int = DEFAULT_K,
        *,
        per: Literal["source", "target"] = "source",
        nodes: Any = None,
        exclude: Any = None,
        min_score: float | None = None,
    ) -> pa.Table:
        """The best `k` new links of each source or target, or only of those in `nodes`."""
        return self.select(Selection(top_k=k, per=per, nodes=nodes, exclude=exclude, min_score=min_score))

    def top_pairs(
        self,
        count: int,
        *,
        per: Literal["source", "target"] = "source",
        nodes: Any = None,
        exclude: Any = None,
        min_score: float | None = None,
    ) -> pa.Table:
        """The best `count` new links overall."""
        return self.select(
            Selection(top_pairs=count, per=per, nodes=nodes, exclude=exclude, min_score=min_score)
        )

    def pairs(self, pairs: Any) -> pa.Table:
        """A score for each of the given pairs, in their order, and whether it is a known link."""
        return self.select(Selection(pairs=pairs))

    def select(self, selection: Selection | Request) -> pa.Table:
        """Predictions as one table on the client. `write` is for those that are too large for that."""
        request = self._request(selection)
        return output.collect(request.schema, request.answer(self.scores), "ranking")

    def write(self, destination: storage.Location, selection: Selection | Request | None = None) -> None:
        """Write predictions to a .parquet, .csv or .tsv file or, after a closing /, to a Parquet data set."""
        request = self._request(selection or Selection())
        output.check_apart(destination, request.files)
        output.write_tables(destination, request.schema, request.answer(self.scores), "ranking")

    def _request(self, selection: Selection | Request) -> Request:
        return selection if isinstance(selection, Request) else Request(self.network, selection)

    def save(self, folder: storage.Location) -> None:
        save_model(self, folder)
