"""The options that say what a command tells of its run."""

from dataclasses import dataclass
from typing import Annotated

from dlinkpred.options.declaring import About, Location, Options


@dataclass(frozen=True, kw_only=True)
class LoggingOptions(Options):
    summary: Annotated[
        Location | None,
        About("Write what was read, found and written, with times and any error.", "RUN.json", "summary"),
    ] = None
    quiet: Annotated[bool, About("Say nothing on stderr but warnings and errors.")] = False
