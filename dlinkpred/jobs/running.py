"""`run`."""

from typing import Any

from dlinkpred import storage
from dlinkpred.api.telling import telling
from dlinkpred.engine.execution import execution
from dlinkpred.engine.progress import shows_progress
from dlinkpred.errors import InputError
from dlinkpred.jobs.commands import COMMANDS, perform
from dlinkpred.jobs.loading import load_job, read_text
from dlinkpred.jobs.schema import RunOptions, keys_of
from dlinkpred.jobs.spelling import command_line, reporting_command_lines, with_keys
from dlinkpred.options.execution import ExecutionOptions
from dlinkpred.options.signatures import takes
lazy from dlinkpred.jobs.studies import run_stats, run_study


@takes(RunOptions)
def run(options: RunOptions) -> Any:
    """Run a job file. Each option replaces the file's key of the same name. See docs/jobs.md.

    Returns
    -------
    object
        What the job's command would print: a table, an `Evaluation`, a `Study`, and so on.

    Examples
    --------
    >>> from pathlib import Path
    >>> _ = Path("links.csv").write_text("user,item\\nann,tea\\nann,jam\\nbob,tea\\n")
    >>> _ = Path("job.toml").write_text('command = "predict"\\ninput = "links.csv"')
    >>> run("job.toml", method="pa").to_pylist()
    [{'source': 'bob', 'target': 'jam', 'score': 1.0, 'rank': 1}]
    """
    overrides = options.given()
    title = storage.shown(overrides.pop("job"))
    try:
        text = read_text(options.job)
        job = load_job(text, overrides)
    except InputError as error:
        raise InputError(storage.shown(f"{title}: {error}")) from None
    try:
        with (
            telling(job.command, keys_of(job.command), job.keys),
            execution(**job.given(ExecutionOptions), progress=shows_progress.get()),
            reporting_command_lines(),
        ):
            if job.command == "evaluate":
                return run_study(job, title, command_line("run", options), text)
            if job.command == "stats":
                return run_stats(job)
            return perform(job.command, job.given(COMMANDS[job.command]))
    except InputError as error:
        # What the caller gave keeps the caller's spelling.
        raise InputError(with_keys(str(error), keys_of(job.command).keys() - overrides.keys())) from None
