"""The groups of options that several commands share."""

import functools
from collections.abc import Callable
from typing import Any

import click

lazy from dlinkpred.engine.execution import execution

Command = Callable[..., Any]


def _group(*options: Callable[[Command], Command]) -> Callable[[Command], Command]:
    return lambda command: functools.reduce(lambda inner, option: option(inner), reversed(options), command)


def _choice(*words: str) -> click.Choice[str]:
    return click.Choice(words, case_sensitive=False)


def output(meaning: str, required: bool = False) -> Callable[[Command], Command]:
    return click.option("-o", "--output", metavar="OUT", required=required, help=meaning)


table_output = output("A .parquet, .csv or .tsv file or, with a closing /, a Parquet data set.")
report = click.option("--report", metavar="PAGE.html", help="Also write a self-contained page.")

reading = _group(
    click.argument("input"),
    click.option(
        "--kind", type=_choice("bipartite", "unipartite"), help="Needed when the columns share ids."
    ),
    click.option("--source", metavar="COL", help="A column's name, or its number from 1."),
    click.option("--target", metavar="COL", help="A column's name, or its number from 1."),
    click.option("--where", metavar="EXPR", help='Keep only these rows, as in "rating >= 4.5".'),
    click.option("--source-label", metavar="COL", help="A column with names to show beside the ids."),
    click.option("--target-label", metavar="COL", help="A column with names to show beside the ids."),
    click.option("--format", metavar="NAME", help="The format, where the file's ending does not tell."),
    click.option("--header/--no-header", default=None, help="Whether the first row names the columns."),
)

selecting = _group(
    click.option("--top-k", type=int, metavar="K", help="The best K for each source.  [default with -o: 20]"),
    click.option("--top-pairs", type=int, metavar="N", help="The best N overall.  [default without -o: 20]"),
    click.option("--pairs", metavar="FILE", help="Score these pairs, in their order."),
    click.option("--per", type=_choice("source", "target"), help="The side that --top-k and --for speak of."),
    click.option("--for", "nodes", metavar="FILE", help="Only these nodes, one id a line."),
    click.option("--exclude", metavar="FILE", help="Pairs to leave out of the ranking."),
    click.option("--min-score", type=float, metavar="S", help="Leave out lower scores."),
)

tuning = _group(
    click.option(
        "--set", "parameters", multiple=True, metavar="[METHOD.]KEY=VALUE", help="See `dlinkpred methods`."
    ),
    click.option("--seed", type=int, metavar="N", help="Seed of all random choices.  [default: 0]"),
)

overriding = _group(
    click.option("--data", metavar="URL", help="The folder of the file's relative inputs."),
    click.option("--results", metavar="URL", help="The folder of the file's relative outputs."),
    click.option("--input", metavar="INPUT", help="The network to read."),
    click.option("--model", metavar="MODEL", help="The saved model to score with."),
    click.option("--test", metavar="FILE", help="The test links."),
    click.option("--pairs", metavar="FILE", help="The pairs to score."),
    click.option("--for", "nodes", metavar="FILE", help="The nodes to rank for."),
    click.option("--exclude", metavar="FILE", help="The pairs to leave out."),
    output("The job's main output."),
    report,
    click.option("--save-model", metavar="DIR", help="Where to keep the model."),
    click.option("--holes", metavar="OUT", help="Where to write the structural holes."),
    click.option("--network", metavar="A,B,…", help="Only these of the file's networks."),
    click.option("--method", metavar="A,B,…", help="These methods instead of the file's."),
    click.option("--repeats", type=int, metavar="N", help="This many repeats on every network."),
)

execution_options = _group(
    click.option("--threads", type=int, metavar="N", help="Run embedded on N threads.  [default: all cores]"),
    click.option("--scheduler", metavar="ADDRESS", help="Run on this Dask cluster."),
    click.option("--workdir", metavar="URL", help="Keep finished stages here, and resume from them."),
)


def given(options: dict[str, Any]) -> dict[str, Any]:
    """Defaults live in the Python API alone."""
    return {name: value for name, value in options.items() if value is not None}


def executing(command: Command) -> Command:
    """Adds the execution options, and runs the command under them with only the options that were given."""

    @execution_options
    @functools.wraps(command)
    def run(threads: int | None, scheduler: str | None, workdir: str | None, **options: Any) -> None:
        with execution(threads, scheduler, workdir):
            command(**given(options))

    return run
