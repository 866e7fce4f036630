"""How options are spelled: as keys of a job file, and as flags of the command line."""

import os
import shlex
from collections.abc import Container, Iterator
from contextlib import contextmanager
from typing import Any
lazy import json

from dlinkpred.errors import respell
from dlinkpred.options.declaring import Declaration, Options, declarations
from dlinkpred.options.fitting import as_mapping
from dlinkpred.options.testing import named_scores
lazy from dlinkpred.api.calls import call_spelling, shareable
lazy from dlinkpred.storage import shown

_KEYS = {"nodes": "for", "parameters": "set"}


def key(name: str) -> str:
    return _KEYS.get(name, name)


def flag(name: str) -> str:
    return "--" + key(name).replace("_", "-")


def is_argument(declared: Declaration) -> bool:
    """Whether it stands on the command line without a flag."""
    return declared.is_positional and declared.is_required and not declared.about.is_output


def flag_words(name: str, value: Any) -> list[str]:
    if value is None or isinstance(value, bool):
        return [flag(f"no_{name}" if value is False else name)]
    return [flag(name), str(value)]


def with_keys(message: str, names: Container[str]) -> str:
    """Spells the options of these names as a job file does."""

    def spell(name: str, value: str | float | None) -> str:
        return key(name) if value is None else f"{key(name)} = {json.dumps(value, ensure_ascii=False)}"

    return respell(message, names, spell)


def _places(name: str, value: Any) -> list[str]:
    """Those of a repeatable option, without credentials. A placeholder stands for data."""

    def spell(place: Any) -> str:
        return shown(os.fspath(place)) if isinstance(place, str | os.PathLike) else name.upper()

    if name == "scores":
        return [f"{label}={spell(place)}" for label, place in named_scores(value).items()]
    return list(dict.fromkeys(map(spell, value if isinstance(value, list | tuple) else [value])))


def command_line(command: str, options: Options) -> str:
    """The line that repeats a call, quoted for a POSIX shell."""
    words = ["dlinkpred", command]
    for name, value in shareable(options).items():
        if is_argument(declarations(type(options))[name]):
            words.append(f"./{value}" if value.startswith("-") else value)
        elif name == "parameters":
            words += [
                word for item in as_mapping(value).items() for word in flag_words(name, "{}={}".format(*item))
            ]
        elif (about := declarations(type(options))[name].about).is_repeatable and about.role:
            words += [
                word for item in _places(name, getattr(options, name)) for word in flag_words(name, item)
            ]
        elif isinstance(value, list | tuple):
            words += flag_words(name, ",".join(str(getattr(item, "name", item)) for item in value))
        else:
            words += flag_words(name, value)
    return shlex.join(words)


@contextmanager
def reporting_command_lines() -> Iterator[None]:
    """Inside, reports end with a command line and not with a Python call."""
    with call_spelling.set(command_line):
        yield
