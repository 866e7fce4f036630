"""The command as a process: messages, signals and exit codes."""

import gc
import logging
import os
import signal
import sys
import threading
import traceback
from contextlib import suppress
from typing import NoReturn

import click

from dlinkpred.cli.commands import dlinkpred
from dlinkpred.cli.messages import with_flags
from dlinkpred.errors import InputError, RunError
from dlinkpred.text import printable
lazy from dlinkpred.storage import shown, sweep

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


def _say(message: object) -> None:
    click.echo("\n".join(map(printable, with_flags(shown(message)).split("\n"))), err=True)


def _report(error: BaseException) -> int:
    if _signals or isinstance(error, KeyboardInterrupt):
        _say("interrupted")
        return 128 + (_signals[0] if _signals else signal.SIGINT)
    if isinstance(error, BrokenPipeError):
        return 141
    if isinstance(error, InputError | RunError | OSError | MemoryError):
        _say(f"error: {str(error) or 'out of memory'}")
    else:
        _say(traceback.format_exc())
    return 2 if isinstance(error, InputError) else 1


def run(arguments: list[str]) -> int:
    """Run one command line and return its exit code."""
    try:
        with dlinkpred.make_context("dlinkpred", list(arguments)) as context:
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
    log = logging.getLogger("dlinkpred")
    log.addHandler(logging.StreamHandler())
    log.setLevel(logging.INFO)
    log.propagate = False


def main() -> NoReturn:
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
