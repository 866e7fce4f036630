"""What a command tells of its run: `--quiet` and `--summary`."""

import logging
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

from dlinkpred.cli.messages import with_flags
from dlinkpred.cli.options import given, take
from dlinkpred.jobs.spelling import key
from dlinkpred.options.declaring import Options, declarations, names_a_file
from dlinkpred.options.logging import LoggingOptions
lazy from dlinkpred.api.summary import check_place, spelling, summary
lazy from dlinkpred.engine import journal
lazy from dlinkpred.engine.progress import shows_progress

_log = logging.getLogger("dlinkpred")


def _places(group: type[Options], values: dict[str, Any]) -> Iterator[str]:
    """Remote inputs are left out, so that a fault in reaching one is summed up too."""
    for name, declared in declarations(group).items():
        if declared.about.role and (value := values.get(name)):
            for place in value if isinstance(value, tuple) else [value]:
                if declared.about.is_output or ("://" not in place and names_a_file(place)):
                    yield place


@contextmanager
def telling(command: str, group: type[Options], values: dict[str, Any]) -> Iterator[None]:
    """Takes its options out of `values`. The others are checked inside, so their faults are summed up too."""
    options = take(LoggingOptions, values)
    with ExitStack() as stack:
        if options.quiet:
            stack.callback(_log.setLevel, _log.level)
            _log.setLevel(logging.WARNING)
            stack.enter_context(shows_progress.set(False))
        if options.summary is not None:
            check_place(options.summary, _places(group, values))
            stack.enter_context(spelling.set(with_flags))
            stack.enter_context(summary(options.summary))
            journal.record(command=command, options={key(name): item for name, item in given(values).items()})
        yield
