"""What each command takes. A class's docstring is the command's help."""

from dataclasses import KW_ONLY, dataclass
from typing import Annotated, Any, Literal
lazy import importlib.util

lazy from pydantic import Field

from dlinkpred.errors import InputError, option
from dlinkpred.options.declaring import About, Count, Location, Options
from dlinkpred.options.fitting import Fitting, Methods, Tuning
from dlinkpred.options.reading import ReadOptions
from dlinkpred.options.selection import DEFAULT_K, Nodes, SelectionOptions, Side
from dlinkpred.options.testing import Testing

MAX_STEPS = 2_000_000_000
"""Distances are exact while nodes × 2 links, added up over the components, stay within this."""

type Size = Annotated[int, Field(ge=1, lt=2**31)]
type Overlap = Annotated[float, Field(ge=0, le=1)]

Input = Annotated[
    Any,
    About(
        "The links: a file, glob, URL or store; in Python also a table, matrix or graph.", "INPUT", "input"
    ),
]
FittedModel = Annotated[Any, About("A saved model's folder; in Python also a `Model`.", "MODEL", "input")]
TableOutput = Annotated[
    Location | None,
    About(
        "Write the rows to a .parquet, .csv, .tsv or .xlsx file or, after a closing /, a Parquet data set.",
        "OUT",
        "table",
    ),
]
Report = Annotated[Location | None, About("Also write a self-contained page.", "PAGE.html", "page")]


@dataclass(frozen=True)
class NetworkOptions(ReadOptions):
    """For a command that reads a network."""

    input: Input


@dataclass(frozen=True)
class Delivery(Options):
    """For a command whose result is a table of pairs."""

    output: TableOutput = None
    _: KW_ONLY
    as_dask: Annotated[
        bool,
        About(
            "Return a Dask DataFrame whose partitions stay on the workers. Needs pandas.", is_python_only=True
        ),
    ] = False

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.as_dask and self.output is not None:
            raise InputError(
                f"{option('output')} writes the rows and {option('as_dask')} returns them; give one"
            )
        if self.as_dask and not importlib.util.find_spec("pandas"):
            raise InputError(f"{option('as_dask')} needs pandas: pip install pandas")


@dataclass(frozen=True, kw_only=True)
class PredictOptions(Delivery, Fitting, SelectionOptions, NetworkOptions):
    """Fit a method on INPUT and rank its missing links.

    With no output and no selection, it prints the best 20 pairs.
    """

    save_model: Annotated[
        Location | None, About("Keep the model, to score and explain with.", "DIR", "model")
    ] = None
    report: Report = None


@dataclass(frozen=True)
class ModelOptions(Options):
    """For a command that uses a fitted model."""

    model: FittedModel


@dataclass(frozen=True, kw_only=True)
class NewLinksOptions(ModelOptions):
    new: Annotated[
        Any,
        About(
            "Links that the model has not seen. It answers for their sources, with no refit.", "FILE", "input"
        ),
    ] = None


@dataclass(frozen=True)
class ScoreOptions(Delivery, SelectionOptions, NewLinksOptions):
    """Rank or score pairs with a saved MODEL.

    With no output and no selection, it prints the best 20 pairs.
    """


@dataclass(frozen=True)
class ExplainOptions(NewLinksOptions):
    """Show why a saved MODEL scores a pair as it does.

    SOURCE and TARGET are ids or labels.
    """

    source: Annotated[Any, About("The pair's source, by id or label.")]
    target: Annotated[Any, About("The pair's target, by id or label.")]


@dataclass(frozen=True, kw_only=True)
class SimilarOptions(Delivery, ModelOptions):
    """List the nodes most like each node, by a saved MODEL.

    A factor model compares their embeddings, and any other the links that they share.
    """

    top_k: Annotated[Count, About("How many for each node.", "K")] = DEFAULT_K
    per: Side = None
    nodes: Nodes = None


@dataclass(frozen=True, kw_only=True)
class EmbeddingsOptions(Delivery, ModelOptions):
    """List the vector of each node in a saved factor MODEL."""

    per: Annotated[Literal["source", "target"], About("The side to list.")] = "source"


@dataclass(frozen=True, kw_only=True)
class SuspectsOptions(Delivery, Fitting, NetworkOptions):
    """List the known links of INPUT, the least plausible first.

    With no output and no number, it prints the first 20.
    """

    top_pairs: Annotated[Count | None, About("Only the N least plausible links. By default, all.", "N")] = (
        None
    )


@dataclass(frozen=True)
class Comparison(Testing, Tuning, NetworkOptions):
    """Methods, a network, and how they are tried on it."""

    method: Annotated[Methods, About("The methods to compare; see `dlinkpred methods`.", "A,B,…")] = "auto"


@dataclass(frozen=True, kw_only=True)
class EvaluationOutputs(Options):
    output: Annotated[
        Location | None,
        About("Write a row for each method and repeat, as .csv, .tsv or .parquet.", "OUT", "table"),
    ] = None
    report: Report = None


@dataclass(frozen=True)
class EvaluateOptions(EvaluationOutputs, Comparison):
    """Compare methods on links hidden from them."""


@dataclass(frozen=True)
class ConceptsOptions(NetworkOptions):
    """List or count the maximal bicliques of INPUT."""

    output: TableOutput = None
    _: KW_ONLY
    min_extent: Annotated[
        Size | None, About("The fewest sources. By default, what a work budget allows.", "N")
    ] = None
    min_intent: Annotated[Size, About("The fewest targets.", "N")] = 1
    holes: Annotated[Location | None, About("Write the pairs in the structural holes.", "OUT", "table")] = (
        None
    )
    rho: Annotated[
        Overlap | None, About("The overlap above which there is a hole. By default, 0.5.", "R")
    ] = None


@dataclass(frozen=True)
class IngestOptions(NetworkOptions):
    """Read INPUT once into a store, which every command takes."""

    output: Annotated[Location, About("The store's folder.", "OUT", "store")]


@dataclass(frozen=True)
class StatisticsOptions(Options):
    output: Annotated[
        Location | None,
        About("Write the statistics as a row of a .csv, .tsv or .parquet file.", "OUT", "table"),
    ] = None
    _: KW_ONLY
    max_steps: Annotated[Count, About("Sample the distances beyond N steps.", "N")] = MAX_STEPS
    seed: Annotated[int, About("Seed of that sample.", "N")] = 0


@dataclass(frozen=True)
class StatsOptions(StatisticsOptions, NetworkOptions):
    """Describe INPUT: size, degrees, distances, clustering."""
