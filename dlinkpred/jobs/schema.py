"""What a job file may say. Keys are the command line's options; None leaves the default to the command."""

from enum import Enum
from typing import Annotated, Any, Literal

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field


class Role(Enum):
    """Marks a path. The value is the key of the folder that a relative one starts from."""

    READ = "data"
    WRITTEN = "results"


def _listed(value: Any) -> Any:
    """One text stands for a list, with commas as on the command line."""
    return [word.strip() for word in value.split(",")] if isinstance(value, str) else value


Text = Annotated[str, Field(min_length=1)]
Read = Annotated[Text | None, Role.READ]
Written = Annotated[Text | None, Role.WRITTEN]
Column = str | int | None
Count = Annotated[int, Field(ge=1)]
Fraction = Annotated[float, Field(gt=0, lt=1)]
Value = str | int | float
Names = Annotated[list[Text], BeforeValidator(_listed), Field(min_length=1)]
Metric = Literal["auc", "aupr", "precision", "relative_precision", "recall_at_k", "ndcg_at_k"]


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True, defer_build=True)

    def given(self, *sections: type[Section]) -> dict[str, Any]:
        """The keys of these sections that have a value."""
        keys = [key for section in sections for key in section.model_fields]
        return {key: getattr(self, key) for key in keys if getattr(self, key) is not None}


class Execution(Section):
    threads: Count | None = None
    scheduler: Text | None = None
    workdir: Text | None = None


class Job(Execution):
    command: str
    data: Text | None = None
    results: Text | None = None

    def arguments(self) -> dict[str, Any]:
        """What the command's function is called with."""
        return {key: value for key, value in self.given(type(self)).items() if key not in Job.model_fields}


class Reading(Section):
    kind: Literal["bipartite", "unipartite"] | None = None
    source: Column = None
    target: Column = None
    where: Text | None = None
    source_label: Column = None
    target_label: Column = None
    format: Text | None = None
    header: bool | None = None


class Selecting(Section):
    output: Written = None
    top_k: Count | None = None
    top_pairs: Count | None = None
    pairs: Read = None
    per: Literal["source", "target"] | None = None
    nodes: Read = Field(None, alias="for")
    exclude: Read = None
    min_score: float | None = None


class Tuning(Section):
    method: Names | None = None
    parameters: dict[str, Value] | None = Field(None, alias="set")
    seed: int | None = None


class Predict(Job, Reading, Selecting, Tuning):
    input: Read
    save_model: Written = None
    report: Written = None


class Score(Job, Selecting):
    model: Read


class Explain(Job):
    model: Read
    source: str
    target: str


class Ingest(Job, Reading):
    input: Read
    output: Written


class Concepts(Job, Reading):
    input: Read
    output: Written = None
    holes: Written = None
    min_extent: Count | None = None
    min_intent: Count | None = None
    rho: float | None = None
    count: bool | None = None


class Data(Reading):
    """One network. At the top of a file, these keys hold for every `[[network]]` that does not set them."""

    input: Read = None
    positive: Text | None = None
    min_ratings: Count | None = None
    isolated_nodes: Read = None


class Testing(Section):
    repeats: Count | None = None
    test_fraction: Fraction | None = None
    keep_connected: bool | None = None
    test: Read = None
    test_where: Text | None = None
    k: Count | None = None
    max_pairs: Count | None = None


class NamedData(Data):
    name: Text


class Trial(NamedData, Testing, Tuning):
    """A network, and how the methods are tried on it."""


class Stats(Job, Data):
    network: list[NamedData] = []
    output: Written = None
    seed: int | None = None
    max_steps: Count | None = None


class Grid(Section):
    training_fraction: Annotated[list[Fraction], Field(min_length=1)] | None = None
    parameters: dict[str, Annotated[list[Value], Field(min_length=1)]] = Field({}, alias="set")


class Table(Section):
    output: Written
    show: Literal["mean", "spread", "rank", "correlation", "stats"] = "mean"
    metric: Metric = "precision"
    method: Names | None = None


class Figure(Section):
    output: Written
    x: Text
    metric: Annotated[list[Metric], BeforeValidator(_listed), Field(min_length=1)] = ["precision"]
    method: Names | None = None
    log_x: bool = False


class Evaluate(Job, Data, Testing, Tuning):
    output: Written = None
    report: Written = None
    network: list[Trial] = []
    grid: Grid = Field(default_factory=lambda: Grid.model_validate({}))
    table: list[Table] = []
    figure: list[Figure] = []
    _written_methods: list[str] = []
    """All that the file names. Its keys may speak of these even if the caller's options leave them out."""


COMMANDS: dict[str, type[Job]] = {
    kind.__name__.lower(): kind for kind in (Predict, Score, Explain, Evaluate, Concepts, Ingest, Stats)
}
SECTIONS: dict[str, type[Section]] = {"network": Trial, "grid": Grid, "table": Table, "figure": Figure}
