"""Says in one line what was read, and warns of what was lost."""

import warnings
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from dlinkpred.engine import journal
from dlinkpred.engine.progress import note
from dlinkpred.errors import DataWarning, option
from dlinkpred.graph.network import Network
from dlinkpred.io.numbering import Tally
from dlinkpred.io.readers import Source
from dlinkpred.text import printable

_PACKAGE = str(Path(__file__).parents[1])
_ROUTINE = ("filtered out", "commented out", "repeating the header")
"""Reasons to drop a row that lose no link against the user's will."""


def report(
    name: str,
    source: Source,
    tally: Tally,
    facts: Sequence[str],
    ignored: Sequence[str] = (),
    routine: Sequence[str] = (),
    **figures: Any,
) -> None:
    """`ignored` is warned of, and so are dropped rows unless their reason is `routine`."""

    def listed(dropped: Counter[str]) -> list[str]:
        text = ", ".join(f"{count:,} {reason}" for reason, count in dropped.items())
        return [f"rows dropped: {text}"] if text else []

    dropped = +tally.dropped
    parts = [*facts, *listed(dropped), *ignored, *source.notes]
    note(printable(f"read {name} ({', '.join(source.columns)}): {'; '.join(parts)}"))
    journal.add("inputs", {"name": name, "rows": tally.rows, **figures, "dropped": dict(dropped)})
    lost = Counter(
        {reason: count for reason, count in dropped.items() if reason not in (*_ROUTINE, *routine)}
    )
    if losses := [*listed(lost), *ignored]:
        message = printable(f"reading {name}: {'; '.join(losses)}")
        warnings.warn(message, DataWarning, skip_file_prefixes=(_PACKAGE,))


def report_links(name: str, source: Source, network: Network, tally: Tally, remarks: list[str]) -> None:
    repeats = tally.linked - network.n_links
    # Matrices and many files hold each undirected link in both directions.
    is_mirrored = network.symmetric and (source.source_nodes is not None or repeats == network.n_links)
    facts = [network.describe()]
    if not network.timed and not network.weighted:
        tally.linked, tally.dropped["duplicates"] = network.n_links, repeats
    elif repeats and not source.mirrored:
        facts.append(
            f"{repeats:,} rows repeat a pair" + (", and add to its weight" if network.weighted else "")
        )
    facts += [f"{tally.absent:,} known absent"] * bool(tally.absent)
    if types := len(tally.other_types):
        facts.append(
            f"{tally.other_types.total():,} rows of {types:,} other type{'s' * (types > 1)} as evidence"
        )
    if source.unused_times and not network.timed:
        facts.append(f"times unused ({option('time', source.unused_times[0])} uses them)")
    ignored = []
    if (weights := source.unused_weights or ("weight",) * tally.has_unused_weights) and not network.weighted:
        signs = ", so negative ones are links too" if source.has_negative_weights else ""
        ignored.append(f"weights ignored{signs} ({option('weight', weights[0])} uses them)")
    if source.directed and network.symmetric and repeats != network.n_links:
        ignored.append(f"direction ignored ({option('kind', 'directed')} keeps it)")
    ignored += dict.fromkeys(remarks)
    report(name, source, tally, facts, ignored, ["duplicates"] * is_mirrored, links=network.n_links)
