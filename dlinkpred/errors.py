"""What users are told when something is wrong: two errors, a warning, and the wording they share."""


class InputError(ValueError):
    """The user's files, options or parameters are at fault. The command line exits 2."""


class RunError(RuntimeError):
    """Sound input, but the run could not finish. The command line exits 1."""


class DataWarning(UserWarning):
    """Part of the input was not used: rows were dropped, or weights or direction ignored."""


def option(name: str, value: str | float | None = None) -> str:
    """An option as a message names it. The command line and job files turn this into their own spelling.

    >>> option("top_k"), option("kind", "unipartite")
    ('`top_k`', "`kind='unipartite'`")
    """
    return f"`{name}`" if value is None else f"`{name}={value!r}`"
