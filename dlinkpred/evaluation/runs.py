"""What one method did on one split."""

from dataclasses import dataclass
from typing import Any

from dlinkpred.engine.bundle import Bundle
from dlinkpred.metrics.measure import Quality


@dataclass(frozen=True, eq=False)
class SplitFacts(Bundle):
    cold_test_links: int
    """Test links that touch a node without training links."""
    test_links: int
    unknown_test_links: int
    """Left out, since training knows nothing of one of their nodes."""
    cutoff: str
    has_absent: bool
    """Whether the negatives are known absent links."""


@dataclass(frozen=True, eq=False)
class Run(Bundle):
    method: str
    parameters: dict[str, Any]
    repeat: int
    quality: Quality
    seconds: float
    """For fitting and for scoring every pair."""
    split: SplitFacts
    findings: dict[str, Any]
    seed: int
    """The method's own, from which each repeat's is derived."""
    description: str

    @property
    def test_links(self) -> int:
        return self.split.test_links
