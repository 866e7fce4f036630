"""The options that say how methods are tested."""

from dataclasses import dataclass
from typing import Annotated, Any

from dlinkpred.errors import InputError, option
from dlinkpred.options.declaring import About, Count, Fraction, Options, Text
from dlinkpred.options.selection import DEFAULT_K

DEFAULT_REPEATS = 5
DEFAULT_TEST_FRACTION = 0.1


@dataclass(frozen=True, kw_only=True)
class Testing(Options):
    repeats: Annotated[
        Count | None, About(f"The number of splits. By default {DEFAULT_REPEATS}, or 1 with `test`.", "N")
    ] = None
    test_fraction: Annotated[
        Fraction | None, About(f"The share of the links to hide. By default, {DEFAULT_TEST_FRACTION}.", "F")
    ] = None
    keep_connected: Annotated[bool, About("Hide no link whose loss would cut the network.")] = False
    test: Annotated[
        Any, About("A later or fuller network, whose new links are the test.", "FILE", "input")
    ] = None
    test_where: Annotated[Text | None, About("Keep only these rows of `test`.", "EXPR")] = None
    k: Annotated[Count, About("The depth of recall and NDCG.", "K")] = DEFAULT_K
    max_pairs: Annotated[Count, About("Sample the sources beyond N pairs.", "N")] = 2_000_000_000
    seed: Annotated[int, About("Seed of the splits and of all other random choices.", "N")] = 0

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.test is None and self.test_where is not None:
            raise InputError(
                f"{option('test_where')} filters the rows of {option('test')}, which is not given"
            )
        for name in ("test_fraction", "keep_connected"):
            if self.test is not None and getattr(self, name):
                raise InputError(
                    f"{option(name)} is for random splits, and {option('test')} gives the test links"
                )
