"""The options that say how methods are tested."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import date, datetime
from pathlib import PurePath
from typing import Annotated, Any, Literal

lazy from pydantic import Field

from dlinkpred.errors import InputError, option
from dlinkpred.options.declaring import About, Count, Fraction, Location, Options, Role, Text
from dlinkpred.options.selection import DEFAULT_K

DEFAULT_REPEATS = 5
DEFAULT_TEST_FRACTION = 0.1
SPLIT_NUMBER = "{repeat}"

SplitName = Literal["random", "time", "last", "nodes"]
Metric = Literal[
    "auc",
    "aupr",
    "precision",
    "relative_precision",
    "recall_at_k",
    "ndcg_at_k",
    "active_precision",
    "hits_at_k",
    "mrr",
]
type Share = Annotated[float, Field(gt=0, le=1)]
type NamedScores = Text | Mapping[str, Any] | Sequence[Text]
"""`{"mine": "scores-{repeat}.csv"}`, or the same as `NAME=PATH` words. A table can stand for a path."""

_SPLITS_OF = {
    "test_fraction": ("random", "time", "nodes"),
    "keep_connected": ("random",),
    "cutoff": ("time",),
    "absent_fraction": ("random", "last"),
    "test_where": ("given",),
    "test_positive": ("given",),
}
"""The options that apply only to some ways of splitting."""


def named_scores(scores: NamedScores | None) -> dict[str, Any]:
    if isinstance(scores, Mapping):
        return {name: os.fspath(it) if isinstance(it, os.PathLike) else it for name, it in scores.items()}
    found = {}
    for word in [scores] if isinstance(scores, str) else scores or ():
        name, _, path = word.partition("=")
        if not name or not path or "://" in name:
            raise InputError(f"{option('scores')} takes NAME=PATH, not {word!r}")
        if name in found:
            raise InputError(f"{option('scores')} has the name {name!r} twice")
        found[name] = path
    return found


@dataclass(frozen=True, kw_only=True)
class Testing(Options):
    split: Annotated[
        SplitName | None,
        About("Hide random links (the default), the latest, each source's last, or all of some sources'."),
    ] = None
    repeats: Annotated[
        Count | None,
        About(f"The number of splits. By default up to {DEFAULT_REPEATS}, or 1 if the split is fixed.", "N"),
    ] = None
    test_fraction: Annotated[
        Fraction | None,
        About(
            f"The share of the links, or of the sources, to hide. By default, {DEFAULT_TEST_FRACTION}.", "F"
        ),
    ] = None
    cutoff: Annotated[
        Text | int | float | datetime | date | None,
        About("Train on what came before this time, and test on the rest.", "TIME"),
    ] = None
    keep_connected: Annotated[bool, About("Hide no link whose loss would cut the network.")] = False
    absent_fraction: Annotated[
        Share | None,
        About("The share of known absent links to hide as negatives. By default, that of the links.", "F"),
    ] = None
    test: Annotated[
        Any,
        About("A later or fuller network, whose new links are the test; or labelled pairs.", "FILE", "input"),
    ] = None
    test_where: Annotated[Text | None, About("Keep only these rows of `test`.", "EXPR")] = None
    test_positive: Annotated[
        Text | None, About("These rows of `test` are links, and the others are the negatives.", "EXPR")
    ] = None
    save_splits: Annotated[
        Location | None, About("Write each split, for methods that run elsewhere.", "DIR", "folder")
    ] = None
    scores: Annotated[
        NamedScores | None,
        About(
            "Also measure a table of source, target and score. {repeat} in PATH is the split's number.",
            "NAME=PATH",
            "input",
            is_repeatable=True,
        ),
    ] = None
    metric: Annotated[
        Metric | None, About("Order the methods by this metric alone, and test the lead in it.", "NAME")
    ] = None
    k: Annotated[Count, About("The depth of recall, NDCG and hits.", "K")] = DEFAULT_K
    max_pairs: Annotated[Count, About("Sample the sources beyond N pairs.", "N")] = 2_000_000_000
    seed: Annotated[int, About("Seed of the splits and of all other random choices.", "N")] = 0

    def way_of_splitting(self) -> SplitName | Literal["given"]:
        if self.test is not None:
            return "given"
        return self.split or ("random" if self.cutoff is None else "time")

    def places(self) -> list[tuple[Role, Location]]:
        """Scores may lie beside the saved splits, which replace nothing else."""
        paths = [path for path in named_scores(self.scores).values() if isinstance(path, str)]
        if self.save_splits is not None:
            paths = [path for path in paths if not PurePath(path).is_relative_to(self.save_splits)]
        return [*super().places(), *(("input", path.replace(SPLIT_NUMBER, "*")) for path in paths)]

    def __post_init__(self) -> None:
        super().__post_init__()
        named_scores(self.scores)
        way = self.way_of_splitting()
        if way == "given" and self.split:
            raise InputError(f"{option('split')} hides links, and {option('test')} gives them; give one")
        if self.cutoff is not None and self.test_fraction:
            raise InputError(f"{option('cutoff')} and {option('test_fraction')} each place the cut; give one")
        for name, ways in _SPLITS_OF.items():
            if way in ways or getattr(self, name) is None or getattr(self, name) is False:
                continue
            if ways == ("given",):
                raise InputError(f"{option(name)} is for the rows of {option('test')}, which is not given")
            instead = (
                f"{option('test')} gives the test links"
                if way == "given"
                else f"this is {option('split', way)}"
            )
            raise InputError(f"{option(name)} is for {' or '.join(ways)} splits, and {instead}")
