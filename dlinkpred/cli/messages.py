"""Spells the options that messages name as the command line's flags."""

import shlex

from dlinkpred.errors import respell
from dlinkpred.jobs.schema import RunOptions
from dlinkpred.jobs.spelling import flag_words
from dlinkpred.options.declaring import declarations

_NAMES = declarations(RunOptions).keys() - {"job"}
"""`run` takes the options of every other command."""


def with_flags(message: str) -> str:
    return respell(message, _NAMES, lambda name, value: shlex.join(flag_words(name, value)))
