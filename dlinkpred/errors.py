"""What users are told when something is wrong: two errors, a warning, and the wording they share."""

import re
from collections.abc import Callable, Container, Iterable
from contextlib import suppress
lazy import ast
lazy import difflib

_OPTION = re.compile(r"""`([a-z_]+)(?:=('(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*"|True|False|[-+.e\d]+))?`""")


class InputError(ValueError):
    """The user's files, options or parameters are at fault. The command line exits 2.

    Examples
    --------
    >>> import dlinkpred
    >>> dlinkpred.Selection(top_k=0)
    Traceback (most recent call last):
    dlinkpred.errors.InputError: `top_k` should be greater than or equal to 1, not 0
    """


class RunError(RuntimeError):
    """Sound input, but the run could not finish. The command line exits 1.

    Examples
    --------
    >>> import dlinkpred
    >>> try:
    ...     model = dlinkpred.PA().fit([("ann", "tea"), ("bob", "jam")])
    ... except dlinkpred.RunError as error:
    ...     print("try again later:", error)
    """


class DataWarning(UserWarning):
    """Part of the input was not used: rows were dropped, or weights or direction ignored.

    Examples
    --------
    >>> import warnings, dlinkpred
    >>> with warnings.catch_warnings(action="error", category=dlinkpred.DataWarning):
    ...     network = dlinkpred.read([("ann", "tea"), ("bob", "jam")])
    """


def option(name: str, value: str | float | None = None) -> str:
    """An option as a message names it. The command line and job files turn this into their own spelling.

    >>> option("top_k"), option("kind", "unipartite")
    ('`top_k`', "`kind='unipartite'`")
    """
    return f"`{name}`" if value is None else f"`{name}={value!r}`"


def respell(message: str, names: Container[str], spell: Callable[[str, str | float | None], str]) -> str:
    """Put `spell(name, value)` for each `option` of these names. Other text in backticks stays as it is."""

    def replace(match: re.Match[str]) -> str:
        if match[1] in names:
            with suppress(SyntaxError, ValueError):  # users' own text can look like an option
                return spell(match[1], match[2] and ast.literal_eval(match[2]))
        return match[0]

    return _OPTION.sub(replace, message)


def near_miss(name: str, known: Iterable[str]) -> str | None:
    return next(iter(difflib.get_close_matches(name, list(known), 1)), None)


def unknown(what: str, name: str, known: list[str]) -> InputError:
    """The error for a name that is not among the known ones."""
    if close := near_miss(name, known):
        hint = f"did you mean {close!r}?"
    else:
        hint = f"choose from {', '.join(known)}" if known else "there are none"
    return InputError(f"unknown {what} {name!r}; {hint}")
