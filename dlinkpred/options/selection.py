"""The options that say which predictions are wanted."""

import math
from dataclasses import dataclass
from typing import Annotated, Any, Literal

lazy from pydantic import Field

from dlinkpred.errors import InputError, option
from dlinkpred.options.declaring import About, Count, Options

DEFAULT_K = 20

type Few = Annotated[int, Field(ge=1, le=100)]

Side = Annotated[
    Literal["source", "target"] | None,
    About("The side that `top_k` and `nodes` speak of. By default sources, or the side that has `nodes`."),
]
Nodes = Annotated[
    Any,
    About(
        "Only for these nodes, by id or label, or for those of one file with one a line.",
        "NODE|FILE",
        "input",
        is_repeatable=True,
        may_be_node=True,
    ),
]


@dataclass(frozen=True, kw_only=True)
class SelectionOptions(Options):
    top_k: Annotated[Count | None, About(f"The best K for each source. By default, {DEFAULT_K}.", "K")] = None
    top_pairs: Annotated[Count | None, About("The best N overall.", "N")] = None
    pairs: Annotated[Any, About("Score these pairs, in their order.", "FILE", "input")] = None
    per: Side = None
    nodes: Nodes = None
    exclude: Annotated[Any, About("Pairs to leave out of the ranking.", "FILE", "input")] = None
    min_score: Annotated[float | None, About("Leave out lower scores.", "S")] = None
    keep_linked: Annotated[
        bool, About("Also rank pairs that are linked under another type, with the column known_as.")
    ] = False
    rank_by: Annotated[
        Literal["score", "lift"], About("Lift is the score over what the two nodes' degrees predict.")
    ] = "score"
    lift: Annotated[bool, About("Add the columns lift and popularity_only.")] = False
    reasons: Annotated[
        Few | None, About("Add each pair's N strongest paths in words, and its lift.", "N")
    ] = None

    @property
    def shows_lift(self) -> bool:
        return self.lift or self.rank_by == "lift" or self.reasons is not None

    def __post_init__(self) -> None:
        super().__post_init__()
        if sum(choice is not None for choice in (self.top_k, self.top_pairs, self.pairs)) > 1:
            raise InputError(
                f"give only one of {option('top_k')}, {option('top_pairs')} and {option('pairs')}"
            )
        if self.min_score is not None and math.isnan(self.min_score):
            raise InputError(f"{option('min_score')} should be a number, not nan")
        for name in ("nodes", "exclude", "min_score", "rank_by"):
            if self.pairs is not None and name in self.given():
                raise InputError(f"{option('pairs')} answers every row, so {option(name)} cannot go with it")
