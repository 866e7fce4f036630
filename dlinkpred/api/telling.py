"""What a command or a job tells of its run: its log, and its summary."""

import logging
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

from dlinkpred.options.declaring import Declaration, Location, names_a_file
from dlinkpred.options.logging import LoggingOptions
lazy from dlinkpred.api.summary import check_place, summary
lazy from dlinkpred.engine import journal
lazy from dlinkpred.engine.progress import shows_progress

_log = logging.getLogger("dlinkpred")


def _places(declared: dict[str, Declaration], values: dict[str, Any]) -> Iterator[Location]:
    """Remote inputs are left out, so that a fault in reaching one is summed up too."""
    for name in declared.keys() - {"summary"}:
        for place in declared[name].places(values.get(name)):
            if declared[name].about.is_output or ("://" not in str(place) and names_a_file(place)):
                yield place


@contextmanager
def telling(command: str, declared: dict[str, Declaration], values: dict[str, Any]) -> Iterator[None]:
    """`values` are the options as given. They are checked inside, so that their faults are summed up too.

    A summary that is open already takes the place of the one in `values`.
    """
    options = LoggingOptions(**{name: values[name] for name in ("summary", "quiet") if name in values})
    with ExitStack() as stack:
        if options.quiet:
            stack.callback(_log.setLevel, _log.level)
            _log.setLevel(logging.WARNING)
            stack.enter_context(shows_progress.set(False))
        if options.summary is not None and journal.entries.get() is None:
            check_place(options.summary, _places(declared, values))
            stack.enter_context(summary(options.summary))
        journal.record(command=command, options=values)
        yield
