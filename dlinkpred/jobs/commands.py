"""The commands as job files and the command line know them: by name, and with a result to print."""

import importlib
from dataclasses import dataclass
from typing import Annotated, Any

from dlinkpred.options import commands
from dlinkpred.options.declaring import About, Options, declarations

_SHOWN_PAIRS = 20


@dataclass(frozen=True, kw_only=True)
class _Concepts(commands.ConceptsOptions):
    """List or count the maximal bicliques of INPUT."""

    count: Annotated[bool, About("Print only the number of concepts.")] = False


COMMANDS: dict[str, type[Options]] = {
    "predict": commands.PredictOptions,
    "score": commands.ScoreOptions,
    "explain": commands.ExplainOptions,
    "similar": commands.SimilarOptions,
    "embeddings": commands.EmbeddingsOptions,
    "suspects": commands.SuspectsOptions,
    "evaluate": commands.EvaluateOptions,
    "concepts": _Concepts,
    "ingest": commands.IngestOptions,
    "stats": commands.StatsOptions,
}
"""Each has a function of its name, in the module of its name under api/."""


def perform(command: str, given: dict[str, Any]) -> Any:
    """Call a command's function, and return what there is to print."""
    arguments = dict(given)
    if "top_pairs" in declarations(COMMANDS[command]) and given.keys().isdisjoint(
        {"output", "top_k", "top_pairs", "pairs"}
    ):
        arguments["top_k" if given.keys() & {"nodes", "new"} else "top_pairs"] = _SHOWN_PAIRS
    only_counts = arguments.pop("count", False)
    result = getattr(importlib.import_module(f"dlinkpred.api.{command}"), command)(**arguments)
    if only_counts:
        return result.count
    is_written = command in ("concepts", "ingest") and given.keys() & {"output", "holes"}
    return None if is_written else result
