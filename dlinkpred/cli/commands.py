"""The commands."""

import sys
from collections.abc import Callable
from typing import Any

import click

import dlinkpred as api
from dlinkpred.cli import options
from dlinkpred.version import __version__
lazy from dlinkpred.api.predicting import for_screen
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


def _write_or_print(predictor: Callable[..., Any], given: dict[str, Any]) -> None:
    _print(predictor(**for_screen(given)))


@dlinkpred.command()
@options.table_output
@click.option("--method", metavar="NAME", help="See `dlinkpred methods`.  [default: auto]")
@options.selecting
@click.option("--save-model", metavar="DIR", help="Keep the model for `score` and `explain`.")
@options.report
@options.reading
@options.tuning
@options.executing
def predict(**given: Any) -> None:
    """Fit a method on INPUT and rank its missing links."""
    _write_or_print(api.predict, given)


@dlinkpred.command()
@click.argument("model")
@options.table_output
@options.selecting
@options.executing
def score(**given: Any) -> None:
    """Rank or score pairs with a saved MODEL."""
    _write_or_print(api.score, given)


@dlinkpred.command(context_settings={"ignore_unknown_options": True})
@click.argument("model")
@click.argument("source")
@click.argument("target")
@options.executing
def explain(**given: Any) -> None:
    """Show why a saved MODEL scores a pair as it does."""
    click.echo(api.explain(**given))


@dlinkpred.command()
@click.option("--method", metavar="A,B,…", help="The methods to compare.  [default: auto]")
@click.option("--repeats", type=int, metavar="N", help="[default: 5; with --test, 1]")
@click.option("--test-fraction", type=float, metavar="F", help="Share of the links to hide.  [default: 0.1]")
@click.option("--keep-connected", is_flag=True, help="Hide no link whose loss would cut the network.")
@click.option("--test", metavar="FILE", help="A later or fuller network, whose new links are the test.")
@click.option("--test-where", metavar="EXPR", help="Keep only these rows of the test file.")
@click.option("--positive", metavar="EXPR", help="These rows are links, and the others known absent links.")
@click.option("--k", type=int, metavar="K", help="Depth of recall and NDCG.  [default: 20]")
@click.option("--max-pairs", type=int, metavar="N", help="Sample the sources beyond N pairs.  [default: 2e9]")
@options.output("A row for each method and repeat, as .csv, .tsv or .parquet.")
@options.report
@options.reading
@options.tuning
@options.executing
def evaluate(**given: Any) -> None:
    """Compare methods on links hidden from them."""
    click.echo(api.evaluate(**given))


@dlinkpred.command()
@click.option(
    "--min-extent", type=int, metavar="N", help="Fewest sources.  [default: what a work budget allows]"
)
@click.option("--min-intent", type=int, metavar="N", help="Fewest targets.  [default: 1]")
@click.option("--count", is_flag=True, help="Print only the number of concepts.")
@options.table_output
@click.option("--holes", metavar="OUT", help="Write the pairs in the structural holes.")
@click.option("--rho", type=float, metavar="R", help="Overlap above which there is a hole.  [default: 0.5]")
@options.reading
@options.executing
def concepts(count: bool, **given: Any) -> None:
    """List or count the maximal bicliques of INPUT."""
    found = api.concepts(**given)
    if count:
        click.echo(found.count)
    elif given.keys().isdisjoint({"output", "holes"}):
        _print(found)


@dlinkpred.command()
@options.output("The store's folder.", required=True)
@options.reading
@options.executing
def ingest(**given: Any) -> None:
    """Read INPUT once into a store, which every command takes."""
    api.ingest(**given)


@dlinkpred.command()
@options.output("The statistics as one row of a .csv, .tsv or .parquet file.")
@click.option("--max-steps", type=int, metavar="N", help="Sample distances beyond N steps.  [default: 2e9]")
@click.option("--seed", type=int, metavar="N", help="Seed of that sample.  [default: 0]")
@options.reading
@options.executing
def stats(**given: Any) -> None:
    """Describe INPUT: size, degrees, distances, clustering."""
    click.echo(api.stats(**given))


@dlinkpred.command()
@click.argument("name", required=False)
def methods(name: str | None) -> None:
    """List the methods, or one of them, with parameters and limits."""
    click.echo(api.describe_methods(name))


@dlinkpred.command()
@click.argument("job")
@options.overriding
@options.tuning
@options.execution_options
def run(**given: Any) -> None:
    """Run a JOB file. Options replace what the file says."""
    _print(api.run(**given))
