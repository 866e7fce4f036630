"""A method's parameters: declared once, as fields, and validated by pydantic."""

import dataclasses
import functools
from dataclasses import dataclass
from typing import Annotated, Any, Literal

lazy import pydantic

_LARGEST = 1e9
"""Bounds a parameter that states no bound of its own, so that no kernel's float32 or int32 overflows."""


@dataclass(frozen=True)
class Parameter:
    """What a parameter means, and its values: numbers of one type within `bounds`, and some words."""

    meaning: str
    number: type[int | float] | None
    bounds: tuple[tuple[str, float], ...]
    """Each as pydantic's `Field` names it: ("ge", 1)."""
    words: tuple[str, ...]

    @property
    def annotation(self) -> Any:
        """The annotation that a signature shows."""
        if not self.words:
            return self.number
        return self.number | Literal[self.words] if self.number else Literal[self.words]

    def describe(self) -> str:
        """The values in words, such as "a whole number from 1 up to 1,024, or auto"."""
        words = " or ".join(self.words)
        if not self.number:
            return words
        wording = {"ge": "from", "gt": "above", "le": "up to", "lt": "and below"}
        bounds = " ".join(f"{wording[relation]} {_shown(bound)}" for relation, bound in self.bounds)
        numbers = f"{'a whole number' if self.number is int else 'a number'} {bounds}"
        return f"{numbers}, or {words}" if words else numbers

    def validate(self, value: Any) -> Any:
        """The value, which may be given as text, in its proper type. Raises ValueError."""
        return _adapter(self).validate_python(str(value).strip().lower())


def _shown(bound: float) -> str:
    return f"{bound:,g}" if bound < 1e6 else f"{bound:.0e}".replace("+0", "").replace("+", "")


@functools.cache
def _adapter(declared: Parameter) -> Any:
    if not declared.number:
        return pydantic.TypeAdapter(declared.annotation)
    # By way of a float, so that 1e6 is a whole number.
    bounds: dict[str, Any] = dict(declared.bounds)
    number: Any = Annotated[declared.number, pydantic.Field(**bounds), pydantic.BeforeValidator(float)]
    return pydantic.TypeAdapter(number | Literal[declared.words] if declared.words else number)


def parameter(
    default: Any,
    meaning: str,
    number: type[int | float] | None = None,
    *,
    at_least: float = 0,
    at_most: float = _LARGEST,
    above: float | None = None,
    below: float | None = None,
    words: tuple[str, ...] = (),
) -> Any:
    """Declare a parameter of a method, for its constructor, its docstring, the command line and job files.

    Parameters
    ----------
    default : int, float or str
        A word as the default is one of `words`.
    meaning : str
        What users read about it.
    number : int or float, optional
        The type of its numbers. It is that of `default`, unless that is a word.
    at_least, at_most : float
        The least and the greatest number.
    above, below : float, optional
        Bounds that are themselves refused, in place of those two.
    words : tuple of str
        The words that it takes, in lower case.

    Examples
    --------
    >>> from dlinkpred.extend import Method, parameter
    >>> class Damped(Method):
    ...     power: float | str = parameter(0.5, "power of each degree", at_most=2, words=("auto",))
    >>> Damped(power="1.5")
    Damped(seed=0, power=1.5)
    >>> Damped.domains()["power"].describe()
    'a number from 0 up to 2, or auto'
    """
    if isinstance(default, str):
        words = tuple(dict.fromkeys((default, *words)))
    elif number is None:
        number = type(default)
    low = ("ge", at_least) if above is None else ("gt", above)
    high = ("le", at_most) if below is None else ("lt", below)
    declared = Parameter(meaning, number, (low, high), words)
    return dataclasses.field(default=default, metadata={"parameter": declared})
