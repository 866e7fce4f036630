"""A call of the API, spelled as the command line that repeats it."""

import os
import shlex
from collections.abc import Iterator, Sequence
from typing import Any

from dlinkpred.predictors.base import Method
from dlinkpred.storage import shown


def option_name(argument: str) -> str:
    return "--" + {"nodes": "for", "parameters": "set"}.get(argument, argument).replace("_", "-")


def _word(value: Any, placeholder: str) -> str:
    """Data in memory has no name, so it gets a placeholder."""
    if isinstance(value, os.PathLike):
        value = os.fspath(value)
    return shown(value) if isinstance(value, str | int | float) else placeholder.upper()


def method_options(methods: Sequence[Method]) -> dict[str, Any]:
    """`method` and `parameters` for these methods, without what is default."""
    changed = {
        f"{method.name}.{key}": value
        for method in methods
        for key, value in method.parameters.items()
        if value != getattr(type(method)(), key)
    }
    return {"method": ",".join(method.name for method in methods), "parameters": changed}


def _option_words(name: str, value: Any) -> Iterator[str]:
    if name == "parameters":
        for word in (f"{key}={item}" for key, item in value.items()) if hasattr(value, "items") else value:
            yield from ("--set", word)
    elif isinstance(value, bool):
        yield option_name(name if value else f"no_{name}")
    elif name in ("method", "network") and not isinstance(value, str):
        yield from (option_name(name), ",".join(value))
    else:
        yield from (option_name(name), _word(value, name))


def command_line(command: str, subject: Any, options: dict[str, Any]) -> str:
    """Quoted for a POSIX shell, and without credentials."""
    words = [word for item in options.items() if item[1] is not None for word in _option_words(*item)]
    first = _word(subject, "input")
    return shlex.join(["dlinkpred", command, f"./{first}" if first.startswith("-") else first, *words])
