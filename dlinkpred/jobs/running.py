"""`run`."""

from typing import Any

import dlinkpred
from dlinkpred import storage
from dlinkpred.api.spelling import command_line
from dlinkpred.engine.execution import execution
from dlinkpred.engine.progress import shows_progress
from dlinkpred.errors import InputError
from dlinkpred.jobs import schema
from dlinkpred.jobs.loading import load_job, read_text
lazy from dlinkpred.api.predicting import for_screen
lazy from dlinkpred.jobs.studies import run_stats, run_study


def run(job: storage.Location, **options: Any) -> Any:
    """Run a job file, and return what its command would print. See docs/jobs.md.

    `options` replace the file's keys of the same names; `network` keeps only the networks that it names.
    """
    options = {name: value for name, value in options.items() if value not in (None, ())}
    try:
        text = read_text(job)
        loaded = load_job(text, options)
    except InputError as error:
        raise InputError(storage.shown(f"{job}: {error}")) from None
    with execution(**loaded.given(schema.Execution), progress=shows_progress.get()):
        if isinstance(loaded, schema.Evaluate | schema.Stats):
            if isinstance(loaded, schema.Stats):
                return run_stats(loaded)
            return run_study(loaded, storage.shown(job), command_line("run", job, options), text)
        return _run_command(loaded)


def _run_command(job: schema.Job) -> Any:
    arguments = job.arguments()
    if isinstance(job, schema.Selecting):
        arguments = for_screen(arguments)
    counts = arguments.pop("count", False)
    result = getattr(dlinkpred, job.command)(**arguments)
    if counts:
        return result.count
    is_written = isinstance(job, schema.Concepts | schema.Ingest) and arguments.keys() & {"output", "holes"}
    return None if is_written else result
