"""The options that say where a command runs. In Python, `dlinkpred.execution` takes them."""

from dataclasses import dataclass
from typing import Annotated

from dlinkpred.options.declaring import About, Count, Location, Options, Text


@dataclass(frozen=True, kw_only=True)
class ExecutionOptions(Options):
    threads: Annotated[Count | None, About("Run embedded on N threads. By default, on all cores.", "N")] = (
        None
    )
    scheduler: Annotated[Text | None, About("Run on this Dask cluster.", "ADDRESS")] = None
    workdir: Annotated[Location | None, About("Keep finished stages here, and resume from them.", "URL")] = (
        None
    )
