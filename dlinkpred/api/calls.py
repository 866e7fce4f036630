"""The call that repeats a run, for its report."""

import os
from collections.abc import Callable
from contextvars import ContextVar
from typing import Any

from dlinkpred.options.declaring import Options, declarations
from dlinkpred.storage import shown

_MOST_NAMES = 100


class _Placeholder(str):
    """Stands for data in memory, which has no name."""

    def __repr__(self) -> str:
        return str(self)


def shareable(options: Options) -> dict[str, Any]:
    """The options that were given, with no credentials and no data in them."""
    found: dict[str, Any] = {}
    for name, value in options.given().items():
        declared = declarations(type(options))[name]
        if isinstance(value, str | os.PathLike):
            found[name] = shown(os.fspath(value))
        elif (places := declared.places(value)) and len(places) == len(value):
            found[name] = [shown(os.fspath(place)) for place in places]
        elif declared.about.may_be_node and isinstance(value, tuple) and len(value) <= _MOST_NAMES:
            found[name] = [shown(item) for item in value]
        elif declared.about.role:
            found[name] = _Placeholder(name.upper())
        else:
            found[name] = value
    return found


def python_call(command: str, options: Options) -> str:
    arguments = ", ".join(f"{name}={value!r}" for name, value in shareable(options).items())
    return f"dlinkpred.{command}({arguments})"


call_spelling: ContextVar[Callable[[str, Options], str]] = ContextVar("call_spelling", default=python_call)
"""The command line and job files put their own here."""


def spell_call(command: str, options: Options) -> str:
    return call_spelling.get()(command, options)
