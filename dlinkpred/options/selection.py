"""The options that say which predictions are wanted."""

import math
from dataclasses import dataclass
from typing import Annotated, Any, Literal

from dlinkpred.errors import InputError, option
from dlinkpred.options.declaring import About, Count, Options

DEFAULT_K = 20


@dataclass(frozen=True, kw_only=True)
class SelectionOptions(Options):
    top_k: Annotated[Count | None, About(f"The best K for each source. By default, {DEFAULT_K}.", "K")] = None
    top_pairs: Annotated[Count | None, About("The best N overall.", "N")] = None
    pairs: Annotated[Any, About("Score these pairs, in their order.", "FILE", "input")] = None
    per: Annotated[Literal["source", "target"], About("The side that `top_k` and `nodes` speak of.")] = (
        "source"
    )
    nodes: Annotated[Any, About("Rank only for these nodes. A file has one id a line.", "FILE", "input")] = (
        None
    )
    exclude: Annotated[Any, About("Pairs to leave out of the ranking.", "FILE", "input")] = None
    min_score: Annotated[float | None, About("Leave out lower scores.", "S")] = None

    def __post_init__(self) -> None:
        super().__post_init__()
        if sum(choice is not None for choice in (self.top_k, self.top_pairs, self.pairs)) > 1:
            raise InputError(
                f"give only one of {option('top_k')}, {option('top_pairs')} and {option('pairs')}"
            )
        if self.min_score is not None and math.isnan(self.min_score):
            raise InputError(f"{option('min_score')} should be a number, not nan")
        for name in ("nodes", "exclude", "min_score"):
            if self.pairs is not None and getattr(self, name) is not None:
                raise InputError(f"{option('pairs')} answers every row, so {option(name)} cannot go with it")
