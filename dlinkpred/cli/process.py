"""The command as a process: messages, signals and exit codes."""

import errno
import gc
import logging
import os
import signal
import sys
import threading
import time
import traceback
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any, NoReturn

import click

from dlinkpred.cli.commands import dlinkpred
from dlinkpred.cli.messages import with_flags
from dlinkpred.errors import InputError, RunError
from dlinkpred.text import printable
lazy from dlinkpred.engine import journal
lazy from dlinkpred.storage import shown, sweep

_log = logging.getLogger("dlinkpred")
_signals: list[int] = []
"""Those received. They decide the exit code, since libraries may turn an interrupt into another error."""


def _interrupt(number: int, _: object) -> NoReturn:
    """SIGTERM unwinds like Ctrl-C: tasks are cancelled and partial outputs removed."""
    _signals.append(number)
    raise KeyboardInterrupt


def _repeat_lost_interrupt(lost: sys.UnraisableHookArgs) -> None:
    """Python drops an exception that arrives in a destructor or a C callback, and the job would go on."""
    if lost.exc_type is KeyboardInterrupt and _signals:
        threading.Timer(0.01, os.kill, (os.getpid(), _signals[-1])).start()
    elif not _signals:
        sys.__unraisablehook__(lost)


def _say(message: object, stamp: str = "") -> None:
    lines = [stamp + line for line in with_flags(shown(message)).split("\n")]
    with suppress(OSError):  # nobody may be listening, and the job can do without
        click.echo("\n".join(map(printable, lines)), err=True)


class _Notes(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        stamp = time.strftime("%Y-%m-%dT%H:%M:%SZ ", time.gmtime(record.created))
        _say(record.getMessage(), "" if sys.stderr.isatty() else stamp)


@contextmanager
def _own_warnings_as_notes() -> Iterator[None]:
    """A file name and a line of our source mean nothing to the user of a command."""
    show_other = warnings.showwarning

    def show(message: Warning | str, category: type[Warning], *place: Any) -> None:
        if category.__module__.partition(".")[0] == "dlinkpred":
            journal.add("warnings", str(message))
            # The line that says what was read has said that already.
            if not (str(message).startswith("reading ") and _log.isEnabledFor(logging.INFO)):
                _log.warning(message)
        else:
            show_other(message, category, *place)

    with warnings.catch_warnings():
        warnings.showwarning = show  # type: ignore[assignment]
        yield


def _report(error: BaseException) -> int:
    if _signals or isinstance(error, KeyboardInterrupt):
        _say("interrupted")
        return 128 + (_signals[0] if _signals else signal.SIGINT)
    if isinstance(error, BrokenPipeError):
        return 141
    if isinstance(error, OSError) and error.errno == errno.EBADF and sys.__stdout__ is None:
        _say("error: there is a result to print, but standard output is closed")
    elif isinstance(error, InputError | RunError | OSError | MemoryError):
        _say(f"error: {str(error) or 'out of memory'}")
    else:
        _say(traceback.format_exc())
    return 2 if isinstance(error, InputError) else 1


def run(arguments: list[str]) -> int:
    """Run one command line and return its exit code."""
    try:
        with _own_warnings_as_notes(), dlinkpred.make_context("dlinkpred", list(arguments)) as context:
            dlinkpred.invoke(context)
        sys.stdout.flush()
    except click.exceptions.Exit as stop:
        return stop.exit_code
    except click.ClickException as error:
        _say(error.format_message() if not arguments else f"error: {error.format_message()}")
        return 2
    except (Exception, KeyboardInterrupt) as error:
        return _report(error)
    return 0


def show_notes() -> None:
    _log.addHandler(_Notes())
    _log.setLevel(logging.INFO)
    _log.propagate = False


def _fill_closed_streams() -> None:
    """Else the next file to be opened takes a closed stream's number, and gets what libraries print.

    Standard output stays unwritable, so that a result is never lost in silence.
    """
    streams = [("stdin", "r", os.O_RDONLY), ("stdout", "w", os.O_RDONLY), ("stderr", "w", os.O_WRONLY)]
    for name, mode, access in streams:
        if getattr(sys, name) is None:
            setattr(sys, name, os.fdopen(os.open(os.devnull, access), mode))


def main() -> NoReturn:
    _fill_closed_streams()
    show_notes()
    # Tasks use one BLAS thread each, so starting OpenBLAS's own would only cost time.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    for number in (signal.SIGINT, signal.SIGTERM):
        # A shell starts its background jobs deaf to Ctrl-C, on purpose.
        if signal.getsignal(number) != signal.SIG_IGN:
            signal.signal(number, _interrupt)
    sys.unraisablehook = _repeat_lost_interrupt
    # Imports make many long-lived objects, and scanning them again and again is a tenth of a short run.
    gc.set_threshold(200_000)
    code = run(sys.argv[1:])
    if code:
        sweep()
    for stream in (sys.stdout, sys.stderr):
        with suppress(OSError):
            stream.flush()
    # After an interrupt, a normal exit would wait for the kernels that are still running.
    os._exit(code)
