"""The options that choose methods and their parameters."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Annotated, Any, Protocol, runtime_checkable

from dlinkpred.errors import InputError, option
from dlinkpred.options.declaring import About, Options, Text


@runtime_checkable
class Method(Protocol):
    """Stands for `dlinkpred.Method`, which lies in a higher layer."""

    def fit(self, network: Any, /) -> Any: ...


type Methods = Text | Method | Callable | Sequence[Text | Method | Callable]
"""One text may hold several names, with commas between them. Only `evaluate` takes functions."""
type Parameters = str | Mapping[str, Any] | Sequence[str]
"""`{"factors": 64, "katz.beta": 0.01}`, or the same as `KEY=VALUE` words."""


def as_mapping(parameters: Parameters | None) -> dict[str, Any]:
    if isinstance(parameters, Mapping):
        return dict(parameters)
    listed = [parameters] if isinstance(parameters, str) else parameters or ()
    words = [word.partition("=") for word in listed]
    for key, equals, _ in words:
        if not equals:
            raise InputError(f"{option('parameters')} takes [METHOD.]KEY=VALUE, not {key!r}")
    return {key: value for key, _, value in words}


@dataclass(frozen=True, kw_only=True)
class Tuning(Options):
    parameters: Annotated[
        Parameters | None,
        About(
            "Methods' parameters, as `dlinkpred methods` lists them.",
            "[METHOD.]KEY=VALUE",
            is_repeatable=True,
        ),
    ] = None


@dataclass(frozen=True, kw_only=True)
class Fitting(Tuning):
    """For a command that fits one method."""

    method: Annotated[Methods, About("The method to fit; see `dlinkpred methods`.", "NAME")] = "auto"
    seed: Annotated[
        int | None, About("Seed of all random choices. By default the method's own, or 0.", "N")
    ] = None
