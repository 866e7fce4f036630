"""The commands."""

import functools
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import click

from dlinkpred.cli.messages import with_flags
from dlinkpred.cli.options import given, parameters, take
from dlinkpred.jobs.commands import COMMANDS, perform
from dlinkpred.jobs.schema import RunOptions
from dlinkpred.jobs.spelling import reporting_command_lines
from dlinkpred.options.declaring import Options, declarations
from dlinkpred.options.execution import ExecutionOptions
from dlinkpred.options.logging import LoggingOptions
from dlinkpred.version import __version__
lazy from dlinkpred.api.summary import spelling
lazy from dlinkpred.api.telling import telling
lazy from dlinkpred.engine.execution import execution
lazy from dlinkpred.engine.progress import shows_progress
lazy from dlinkpred.jobs.running import run as run_job
lazy from dlinkpred.predictors.catalogue import describe_methods
lazy from dlinkpred.text import format_table


@click.group(context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110})
@click.version_option(__version__, prog_name="dlinkpred")
def dlinkpred() -> None:
    """Rank the links that a network is missing.

    INPUT is a file, a glob, a URL or a store. Results go to stdout or OUT, progress to stderr.
    """


def _print(result: Any) -> None:
    if hasattr(result, "column_names"):
        click.echo(format_table(result.column_names, zip(*result.to_pydict().values())))
    elif hasattr(result, "write_text"):
        result.write_text(sys.stdout.buffer)
    elif result is not None:
        click.echo(result)


@contextmanager
def _telling(command: str, group: type[Options], values: dict[str, Any]) -> Iterator[None]:
    with spelling.set(with_flags), telling(command, declarations(group), given(values)):
        take(LoggingOptions, values)
        yield


def _run_command(command: str, **values: Any) -> None:
    with _telling(command, COMMANDS[command], values):
        where = take(ExecutionOptions, values)
        with execution(**where.given(), progress=shows_progress.get()), reporting_command_lines():
            _print(perform(command, given(values)))


for _name, _group in COMMANDS.items():
    dlinkpred.add_command(
        click.Command(
            _name,
            callback=functools.partial(_run_command, _name),
            params=parameters(_group, ExecutionOptions, LoggingOptions),
            help=_group.__doc__,
            # An id may start with a hyphen.
            context_settings={"ignore_unknown_options": _name == "explain"},
        )
    )


@dlinkpred.command(params=parameters(LoggingOptions))
@click.argument("name", required=False)
def methods(name: str | None, **values: Any) -> None:
    """List the methods, or one of them, with parameters and limits."""
    with _telling("methods", Options, values):
        click.echo(describe_methods(name))


@dlinkpred.command(params=parameters(RunOptions, LoggingOptions), help=RunOptions.__doc__)
def run(**values: Any) -> None:
    with _telling("run", RunOptions, values):
        _print(run_job(**given(values)))
