"""How an option is declared: a field of a dataclass, with a type that pydantic checks and its help text."""

import dataclasses
import functools
import os
from dataclasses import dataclass
from typing import Annotated, Any, Literal, get_args
lazy import reprlib

lazy from pydantic import ConfigDict, Field, TypeAdapter, ValidationError

from dlinkpred.errors import InputError, option

# A `type` statement is evaluated on first use, so declaring an option does not import pydantic.
type Text = Annotated[str, Field(min_length=1)]
type Count = Annotated[int, Field(ge=1)]
type Fraction = Annotated[float, Field(gt=0, lt=1)]
type Location = str | os.PathLike[str]


@dataclass(frozen=True)
class About:
    """What users are told of an option. The text names other options as `errors.option` does."""

    text: str
    placeholder: str | None = None
    """Stands for the value in a usage line: FILE, N."""
    role: Literal["read", "written"] | None = None
    """Set if the value can be a place: outputs are kept apart from inputs, and job files resolve both."""


@functools.cache
def _adapter(annotation: Any) -> TypeAdapter[Any]:
    return TypeAdapter(annotation, config=ConfigDict(arbitrary_types_allowed=True))


def validated(name: str, annotation: Any, value: Any, strict: bool = False) -> Any:
    """The value of an option in its declared type. Unless `strict`, "3" is as good as 3."""
    try:
        return _adapter(annotation).validate_python(value, strict=strict)
    except ValidationError as error:
        problem = error.errors()[0]
        demand = problem["msg"].partition(" ")[2].partition(", unable")[0].partition(", got")[0]
        raise InputError(f"{option(name)} {demand}, not {reprlib.repr(problem['input'])}") from None


@dataclass(frozen=True)
class Declaration:
    """One option."""

    name: str
    annotation: Any
    about: About
    default: Any
    """`dataclasses.MISSING` if the option is required."""
    is_positional: bool

    @property
    def is_required(self) -> bool:
        return self.default is dataclasses.MISSING


def declarations(group: type[Options]) -> dict[str, Declaration]:
    """A group's options by name, the positional ones first."""
    found = {}
    for field in sorted(dataclasses.fields(group), key=lambda field: bool(field.kw_only)):
        annotation, about = get_args(field.type)
        found[field.name] = Declaration(field.name, annotation, about, field.default, not field.kw_only)
    return found


@dataclass(frozen=True)
class Options:
    """A group of options, each a field of type `Annotated[TYPE, About(...)]`.

    A command inherits from the groups that it takes. A rule that ties options together goes in the
    group's `__post_init__`, after the call of `super()`.
    """

    def __post_init__(self) -> None:
        for name, declared in declarations(type(self)).items():
            value = getattr(self, name)
            if value is not declared.default and declared.annotation is not Any:
                object.__setattr__(self, name, validated(name, declared.annotation, value))

    def given(self) -> dict[str, Any]:
        """The options that are not at their defaults."""
        values = ((declared, getattr(self, name)) for name, declared in declarations(type(self)).items())
        return {
            declared.name: value
            for declared, value in values
            if not (type(value) is type(declared.default) and value == declared.default)
        }

    def part[Group: Options](self, group: type[Group]) -> Group:
        """The options of one of the groups that this one inherits from."""
        return group(**{name: getattr(self, name) for name in declarations(group)})
