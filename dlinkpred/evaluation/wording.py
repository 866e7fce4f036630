"""An evaluation's protocol in words."""

from collections.abc import Sequence

import numpy as np

from dlinkpred.evaluation.protocol import Protocol
from dlinkpred.evaluation.runs import Run
from dlinkpred.text import printable


def _hidden(protocol: Protocol, runs: Sequence[Run]) -> str:
    share = f"{100 * (protocol.test_fraction or 0):g}%"
    match protocol.split:
        case "random":
            return f"{share} hidden at random" + ", keeping the rest connected" * protocol.keep_connected
        case "time" if protocol.splits > 1:
            return f"in windows of {share} that start from {runs[-1].split.cutoff} to {runs[0].split.cutoff}"
        case "time":
            return f"new from {runs[0].split.cutoff} on"
        case "last":
            return "each source's last"
        case "nodes":
            return f"all links of {share} of the sources, and only their pairs are measured"
    return "given"


def test_link_lines(protocol: Protocol, runs: Sequence[Run]) -> list[str]:
    """From one method's runs."""
    facts = [run.split for run in runs]
    counts = sorted({it.test_links for it in facts})
    count = f"{counts[0]:,}" + f" to {counts[-1]:,}" * (len(counts) > 1)
    cold = np.mean([it.cold_test_links / it.test_links for it in facts])
    lines = [
        f"test links  {count}, {_hidden(protocol, runs)}; {cold:.1%} touch a node without training links"
    ]
    if protocol.split in ("time", "given"):
        facts = facts[: protocol.splits]
        unknown, kept = sum(it.unknown_test_links for it in facts), sum(it.test_links for it in facts)
        lines.append(
            f"left out    {unknown:,} test links ({unknown / (unknown + kept):.1%}) "
            "have a node that training lacks"
            + "; hits and mrr rank them last"
            * bool(unknown and "mrr" in runs[0].quality.metrics)
        )
    return lines


def missing_lines(by_method: dict[str, list[Run]]) -> list[str]:
    lines = []
    for label, runs in by_method.items():
        pairs, links = np.mean(
            [(run.quality.missing_pairs, run.quality.missing_test_links) for run in runs], 0
        )
        if pairs:
            lines.append(
                f"missing     {printable(label)} has no score for {pairs:,.0f} pairs a repeat, "
                f"{links:,.0f} of them test links; they tie at the bottom"
            )
    return lines
