"""A fitted model, and what users ask of it."""

import pkgutil
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Literal

import numpy as np
import pyarrow as pa

from dlinkpred import storage
from dlinkpred.errors import InputError
from dlinkpred.graph.network import Network
from dlinkpred.io import output
from dlinkpred.options.commands import EmbeddingsOptions, SimilarOptions
from dlinkpred.scoring.details import Details
from dlinkpred.scoring.embeddings import embedding_tables
from dlinkpred.scoring.scores import Scores
from dlinkpred.scoring.selection import DEFAULT_K, Request, Selection
from dlinkpred.scoring.similarity import similar_nodes
lazy from dlinkpred.io.new_links import with_new_links
lazy from dlinkpred.scoring import model_files


@dataclass(frozen=True, repr=False)
class Model:
    """A method fitted on a network. `Method.fit` and `dlinkpred.load` return one.

    Predictions are Arrow tables with the columns `source`, `target`, `score` and `rank`, and labels if the
    nodes have them.

    Attributes
    ----------
    network : Network
        The links that it was fitted on.
    method : str
        The method's name.
    parameters : dict
        The method's parameters, as they were asked for.
    seed : int
        The seed of the fit.
    findings : dict
        What the fit chose or measured, such as thresholds, a rank or the precision to expect.

    Examples
    --------
    >>> import dlinkpred
    >>> model = dlinkpred.PA().fit([("ann", "tea"), ("ann", "jam"), ("bo", "tea")])
    >>> model.top_k(1).to_pylist()
    [{'source': 'bo', 'target': 'jam', 'score': 1.0, 'rank': 1}]
    """

    network: Network
    scores: Scores
    method: str
    parameters: dict[str, Any]
    seed: int
    findings: dict[str, Any] = field(default_factory=dict)
    fitted: Model | None = None
    """If it comes from `with_new_links`, the model that took them; `new_sources` then has their sources."""
    new_sources: np.ndarray | None = None

    def __repr__(self) -> str:
        return f"<Model {self.method}: {self.network.describe()}>"

    @cached_property
    def details(self) -> Details:
        """What lifts and reasons are made from, kept from one call to the next."""
        return Details(self.network, self.scores, self.fitted.details if self.fitted else None)

    def top_k(
        self,
        k: int = DEFAULT_K,
        *,
        per: Literal["source", "target"] | None = None,
        nodes: Any = None,
        exclude: Any = None,
        min_score: float | None = None,
        reasons: int | None = None,
    ) -> pa.Table:
        """The best `k` new links of each source, or of each target.

        Parameters
        ----------
        k : int
            The most links for one node. It gets fewer if the method scores fewer.
        per : {"source", "target"}, optional
            The side to rank for: the sources, unless `nodes` has only targets.
        nodes : id, label, sequence of them or path, optional
            Rank only for these nodes of that side.
        exclude : path, table or sequence of pairs, optional
            Pairs to leave out, beside the known links.
        min_score : float, optional
            Leave out pairs that score less.
        reasons : int, optional
            Add this many of each pair's strongest paths in words, and its lift.

        Examples
        --------
        >>> import dlinkpred
        >>> model = dlinkpred.PA().fit([("ann", "tea"), ("bo", "tea"), ("cy", "jam")])
        >>> model.top_k(5, per="target", nodes=["jam"])["source"].to_pylist()
        ['ann', 'bo']
        """
        return self.select(
            Selection(top_k=k, per=per, nodes=nodes, exclude=exclude, min_score=min_score, reasons=reasons)
        )

    def top_pairs(
        self,
        count: int,
        *,
        per: Literal["source", "target"] | None = None,
        nodes: Any = None,
        exclude: Any = None,
        min_score: float | None = None,
        reasons: int | None = None,
    ) -> pa.Table:
        """The best new links overall.

        Parameters
        ----------
        count : int
            How many.
        per, nodes, exclude, min_score, reasons
            As for `top_k`.

        Examples
        --------
        >>> import dlinkpred
        >>> model = dlinkpred.PA().fit([("ann", "tea"), ("bo", "tea"), ("cy", "jam")])
        >>> model.top_pairs(1).to_pylist()
        [{'source': 'cy', 'target': 'tea', 'score': 2.0, 'rank': 1}]
        """
        return self.select(
            Selection(
                top_pairs=count, per=per, nodes=nodes, exclude=exclude, min_score=min_score, reasons=reasons
            )
        )

    def pairs(self, pairs: Any) -> pa.Table:
        """A score for each of the given pairs, in their order, and whether it is a known link.

        Parameters
        ----------
        pairs : path, table or sequence of pairs
            A pair with an unknown id gets an empty score.

        Examples
        --------
        >>> import dlinkpred
        >>> model = dlinkpred.PA().fit([("ann", "tea"), ("bo", "tea"), ("cy", "jam")])
        >>> model.pairs([("ann", "jam"), ("ann", "tea")]).select(["score", "known"]).to_pydict()
        {'score': [1.0, 2.0], 'known': [False, True]}
        """
        return self.select(Selection(pairs=pairs))

    def select(self, selection: Selection | Request) -> pa.Table:
        """Predictions as one table on the client. `write` is for those that are too large for that.

        Parameters
        ----------
        selection : Selection
            Which predictions.

        Examples
        --------
        >>> import dlinkpred
        >>> model = dlinkpred.PA().fit([("ann", "tea"), ("bo", "tea"), ("cy", "jam")])
        >>> model.select(dlinkpred.Selection(top_k=1, min_score=2))["source"].to_pylist()
        ['cy']
        """
        request = self._request(selection)
        return output.collect(request.schema, request.answer(self.details), "ranking")

    def write(self, destination: storage.Location, selection: Selection | Request | None = None) -> None:
        """Write predictions, without holding them all on the client.

        Parameters
        ----------
        destination : path or URL
            A .parquet, .csv, .tsv or .xlsx file or, with a closing /, a Parquet data set.
        selection : Selection, optional
            Which predictions; by default each source's best 20.

        Examples
        --------
        >>> import dlinkpred
        >>> model = dlinkpred.PA().fit([("ann", "tea"), ("bo", "tea"), ("cy", "jam")])
        >>> model.write("new.csv", dlinkpred.Selection(top_pairs=1))
        >>> from pathlib import Path
        >>> Path("new.csv").read_text().splitlines()[0]
        'source,target,score,rank'
        """
        request = self._request(selection or Selection())
        request.check_output(destination)
        output.write_tables(destination, request.schema, request.answer(self.details), "ranking")

    def with_new_links(self, links: Any) -> Model:
        """This model for the sources of some links that it has not seen, with no refit.

        The result ranks, scores and explains for those sources only, and cannot be saved.

        Parameters
        ----------
        links : path, table or sequence of pairs
            Links of new or known sources. Those to unknown targets are left out.

        Raises
        ------
        InputError
            If the method cannot take new links. `dlinkpred.describe_methods` tells which can.

        Examples
        --------
        >>> import dlinkpred
        >>> model = dlinkpred.L3().fit([("ann", "tea"), ("ann", "jam"), ("bo", "tea")])
        >>> model.with_new_links([("eve", "tea")]).top_k().select(["source", "target"]).to_pylist()
        [{'source': 'eve', 'target': 'jam'}]
        """
        self._require_fitted("take more links")
        # Methods make models, and so lie in a higher layer.
        method = pkgutil.resolve_name("dlinkpred.predictors.base:method_of")(self)
        method.require_new_nodes()
        network, sources = with_new_links(self.network, links)
        extended: Model = method.extended(self, network, sources)
        return replace(extended, fitted=self, new_sources=sources)

    def _require_fitted(self, purpose: str) -> None:
        if self.fitted:
            raise InputError(
                f"a model with new links cannot {purpose}; use the one that took them, or fit again"
            )

    def similar(
        self, nodes: Any = None, k: int = DEFAULT_K, *, per: Literal["source", "target"] | None = None
    ) -> pa.Table:
        """The nodes most like some nodes, by their embeddings or, if the model has none, by their links.

        Parameters
        ----------
        nodes, per
            As for `top_k`.
        k : int
            The most for one node.

        Examples
        --------
        >>> import dlinkpred
        >>> model = dlinkpred.L3().fit([("ann", "tea"), ("bo", "tea"), ("cy", "jam")])
        >>> model.similar("ann")["similar"].to_pylist()
        ['bo']
        """
        asked = SimilarOptions(self, top_k=k, per=per, nodes=nodes)
        return output.collect(*similar_nodes(self.details, asked.top_k, asked.per, asked.nodes), "ranking")

    def embeddings(self, per: Literal["source", "target"] = "source") -> pa.Table:
        """A factor model's vectors: the columns `id`, perhaps `label`, `bias`, `factor_1` and so on.

        Parameters
        ----------
        per : {"source", "target"}
            The side to list.

        Examples
        --------
        >>> import dlinkpred
        >>> model = dlinkpred.MFRNS(factors=8).fit([("ann", "tea"), ("bo", "tea"), ("cy", "jam")])
        >>> model.embeddings().shape
        (3, 10)
        """
        of_targets = EmbeddingsOptions(self, per=per).per == "target"
        return output.collect(*embedding_tables(self.details, self.method, of_targets))

    def _request(self, selection: Selection | Request) -> Request:
        return (
            selection
            if isinstance(selection, Request)
            else Request(self.network, selection, self.new_sources)
        )

    def save(self, folder: storage.Location) -> None:
        """Save the model with its network, for `dlinkpred.load`.

        Parameters
        ----------
        folder : path or URL
            A new or empty folder, or an earlier model, which is replaced in one step.

        Examples
        --------
        >>> import dlinkpred
        >>> model = dlinkpred.PA().fit([("ann", "tea"), ("bo", "tea"), ("cy", "jam")])
        >>> model.save("model")
        """
        self._require_fitted("be saved")
        fit = {name: getattr(self, name) for name in ("method", "parameters", "seed", "findings")}
        model_files.write_model(folder, self.network, self.scores, fit)


def load(folder: storage.Location) -> Model:
    """Open a saved model, of this release or an earlier one. No code from the folder is run.

    Parameters
    ----------
    folder : path or URL
        What `Model.save` wrote.

    Raises
    ------
    InputError
        If the folder holds no model, a damaged one, or one of a later format.

    Examples
    --------
    >>> import dlinkpred
    >>> dlinkpred.PA().fit([("ann", "tea"), ("ann", "jam"), ("bo", "tea")]).save("model")
    >>> dlinkpred.load("model")
    <Model pa: bipartite, 2 × 2 nodes, 3 links>
    """
    network, scores, manifest = model_files.read_model(folder)
    return Model(network, scores, manifest.method, manifest.parameters, manifest.seed, manifest.findings)
