"""How an evaluation splits a network and measures the methods."""

import dataclasses
from dataclasses import dataclass
from typing import Any, Literal

from dlinkpred.options.testing import DEFAULT_REPEATS, DEFAULT_TEST_FRACTION, SplitName, Testing

_WINDOWS_REACH = 0.5
"""By default, rolling windows go no further back than this share of the links."""


@dataclass(frozen=True)
class Protocol:
    repeats: int
    test_fraction: float | None
    """None when every repeat has the same split."""
    k: int
    seed: int
    max_pairs: int
    keep_connected: bool = False
    split: SplitName | Literal["given"] = "random"
    cutoff: Any = None
    """As the user gave it."""
    absent_fraction: float | None = None
    metric: str | None = None

    @staticmethod
    def of(options: Testing) -> Protocol:
        split, fraction, repeats = options.way_of_splitting(), None, 1
        if split not in ("given", "last") and options.cutoff is None:
            fraction, repeats = options.test_fraction or DEFAULT_TEST_FRACTION, DEFAULT_REPEATS
            if split == "time":
                repeats = max(1, min(repeats, int(round(_WINDOWS_REACH / fraction, 9))))
        as_given = {field.name: getattr(options, field.name) for field in dataclasses.fields(Protocol)}
        return dataclasses.replace(
            Protocol(**as_given), split=split, test_fraction=fraction, repeats=options.repeats or repeats
        )

    @property
    def is_fixed(self) -> bool:
        """Whether repeats change only the methods' seeds."""
        return self.test_fraction is None

    @property
    def splits(self) -> int:
        return 1 if self.is_fixed else self.repeats

    def split_number(self, repeat: int) -> int:
        return 1 if self.is_fixed else repeat

    @property
    def of_splits(self) -> tuple[Any, ...]:
        """All that the splits follow from, beside the network and their numbers."""
        return (
            self.split,
            self.test_fraction,
            str(self.cutoff),
            self.keep_connected,
            self.absent_fraction,
            self.seed,
        )
