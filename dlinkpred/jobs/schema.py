"""What a job file may say: its command's options, and the keys and sections that only job files have."""

from collections.abc import Sequence
from dataclasses import dataclass, field, make_dataclass
from typing import Annotated, Any, Literal

lazy from pydantic import Field

from dlinkpred.jobs.commands import COMMANDS
from dlinkpred.options.commands import Comparison, NetworkOptions
from dlinkpred.options.declaring import (
    About,
    Count,
    Declaration,
    Fraction,
    Location,
    Options,
    Text,
    declarations,
)
from dlinkpred.options.execution import ExecutionOptions
from dlinkpred.options.fitting import Methods
from dlinkpred.options.logging import LoggingOptions
from dlinkpred.options.testing import Metric

type Some[Item] = Annotated[Sequence[Item], Field(min_length=1)]
OnlyMethods = Annotated[Methods | None, About("Only these methods.")]


@dataclass(frozen=True, kw_only=True)
class Folders(Options):
    data: Annotated[Location | None, About("The folder of the file's relative inputs.", "URL")] = None
    results: Annotated[Location | None, About("The folder of the file's relative outputs.", "URL")] = None


@dataclass(frozen=True, kw_only=True)
class Pruning(Options):
    min_ratings: Annotated[
        Count | None, About("Keep the nodes with at least N links and known absent links together.", "N")
    ] = None
    isolated_nodes: Annotated[
        Any, About("Ids that join a unipartite network without links.", "FILE", "input")
    ] = None


@dataclass(frozen=True, kw_only=True)
class NamedNetwork(Pruning, NetworkOptions):
    name: Annotated[Text, About("Stands for the network in tables and figures.")]


@dataclass(frozen=True)
class Trial(Comparison, NamedNetwork):
    """A network of an evaluation job."""


@dataclass(frozen=True, kw_only=True)
class Grid(Options):
    training_fraction: Annotated[Some[Fraction] | None, About("The shares of the links to train on.")] = None
    parameters: Annotated[dict[str, Some[Any]] | None, About("The values to try for each parameter.")] = None


@dataclass(frozen=True, kw_only=True)
class Table(Options):
    output: Annotated[Location, About("A .csv, .tsv or .parquet file.", role="table")]
    show: Annotated[
        Literal["mean", "spread", "rank", "correlation", "stats"], About("What the cells hold.")
    ] = "mean"
    metric: Annotated[Metric, About("The metric that is summed up.")] = "precision"
    method: OnlyMethods = None


@dataclass(frozen=True, kw_only=True)
class Figure(Options):
    output: Annotated[Location, About("A .png, .svg or .pdf file.", role="figure")]
    x: Annotated[Text, About("training_fraction, network, correlation or a parameter.")]
    metric: Annotated[Some[Metric], About("Each gets a panel.")] = ("precision",)
    method: OnlyMethods = None
    log_x: Annotated[bool, About("A logarithmic axis.")] = False


SECTIONS: dict[str, dict[str, type[Options]]] = {
    "evaluate": {"network": Trial, "grid": Grid, "table": Table, "figure": Figure},
    "stats": {"network": NamedNetwork},
}
"""The commands that can run over several networks, and their sections."""


def keys_of(command: str) -> dict[str, Declaration]:
    """The options that stand at the top of a job file, by their names in Python."""
    groups: list[type[Options]] = [
        Folders,
        COMMANDS[command],
        *([Pruning] if command in SECTIONS else []),
        ExecutionOptions,
        LoggingOptions,
    ]
    return {
        name: item
        for group in groups
        for name, item in declarations(group).items()
        if not item.about.is_python_only
    }


@dataclass(frozen=True)
class _Run(Options):
    job: Annotated[Location, About("The job file, as a path or URL.", "JOB")]
    network: Annotated[Text | Sequence[Text] | None, About("Only these of the file's networks.", "A,B,…")] = (
        field(default=None, kw_only=True)
    )


def _overrides() -> list[tuple[str, Any, None]]:
    """The keys of all commands, each as the first command that has it describes it."""
    found: dict[str, Declaration] = {}
    for command in COMMANDS:
        found |= {name: item for name, item in keys_of(command).items() if name not in found}
    return [(name, Annotated[item.annotation | None, item.about], None) for name, item in found.items()]


RunOptions: Any = make_dataclass(
    "RunOptions",
    _overrides(),
    bases=(_Run,),
    namespace={"__doc__": "Run a JOB file. Each option replaces the file's key of the same name."},
    frozen=True,
    kw_only=True,
)
