"""How an option is declared: a field of a dataclass, with a type that pydantic checks and its help text."""

import dataclasses
import functools
import numbers
import os
from annotationlib import get_annotations
from dataclasses import dataclass
from typing import Annotated, Any, Literal, get_args
lazy import glob
lazy import reprlib

lazy from pydantic import ConfigDict, Field, InstanceOf, TypeAdapter, ValidationError

from dlinkpred.errors import InputError, option

# A `type` statement is evaluated on first use, so declaring an option does not import pydantic.
type Text = Annotated[str, Field(min_length=1)]
type Count = Annotated[int, Field(ge=1)]
type Fraction = Annotated[float, Field(gt=0, lt=1)]
type Location = Text | InstanceOf[os.PathLike]

type Role = Literal["input", "table", "page", "figure", "model", "store", "folder", "summary"]
"""What a place is to a command: something that it reads, or the kind of thing that it writes there."""


@dataclass(frozen=True)
class About:
    """What users are told of an option. The text names other options as `errors.option` does."""

    text: str
    placeholder: str | None = None
    """Stands for the value in a usage line: FILE, N."""
    role: Role | None = None
    """Set if the value can be a place: outputs are checked by it, and job files resolve paths by it."""
    is_repeatable: bool = False
    is_python_only: bool = False
    may_be_node: bool = False
    """Whether text that names no file is a node's id or label."""

    @property
    def is_output(self) -> bool:
        return self.role not in (None, "input")


def names_a_file(value: object) -> bool:
    """For an option that takes a file or a node's name: a path, a URL, or text that local files match."""
    if not isinstance(value, str):
        return isinstance(value, os.PathLike)
    path = os.path.expanduser(value)  # noqa: PTH111, since pathlib refuses a ~name that is no user's
    return "://" in value or os.path.exists(path) or any(glob.iglob(path))  # noqa: PTH110, PTH207


@functools.cache
def _adapter(annotation: Any) -> TypeAdapter[Any]:
    return TypeAdapter(annotation, config=ConfigDict(arbitrary_types_allowed=True))


def _short(value: Any) -> str:
    """Text stays whole, so that the credentials in a URL can still be found and removed."""
    return repr(value) if isinstance(value, str) else reprlib.repr(value)


def validated(name: str, annotation: Any, value: Any, strict: bool = False) -> Any:
    """The value of an option in its declared type. Unless `strict`, "3" is as good as 3."""
    if isinstance(value, numbers.Integral) and not isinstance(value, int):
        value = int(value)  # pydantic would round a NumPy integer to a float on the way
    try:
        return _adapter(annotation).validate_python(value, strict=strict)
    except ValidationError as error:
        # Each member of a union complains, and the one that got furthest into the value knows best.
        problem = max(error.errors(), key=lambda found: len(found["loc"]))
        demand = problem["msg"].partition(" ")[2].partition(", unable")[0].partition(", got")[0]
        # A word of the command line that was read as a number is shown as one.
        shown = (
            problem["input"] if problem["type"].startswith(("greater", "less")) else _short(problem["input"])
        )
        raise InputError(f"{option(name)} {demand}, not {shown}") from None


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

    def places(self, value: Any) -> list[Location]:
        """The files and folders that a value of this option names."""
        if not self.about.role or (self.about.may_be_node and not names_a_file(value)):
            return []
        items = value if self.about.is_repeatable and isinstance(value, list | tuple) else [value]
        return [item for item in items if isinstance(item, str | os.PathLike)]


def declarations(group: type[Options]) -> dict[str, Declaration]:
    """A group's options by name: the positional ones, then its own, then those of each base in turn."""
    own_first = [name for base in group.__mro__ for name in get_annotations(base)]
    found = {}
    for field in sorted(
        dataclasses.fields(group), key=lambda f: own_first.index(f.name) if f.kw_only else -1
    ):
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

    def places(self) -> list[tuple[Role, Location]]:
        """The files and folders that are named, with their roles. Data in memory is passed over."""
        return [
            (declared.about.role, place)
            for name, declared in declarations(type(self)).items()
            for place in declared.places(getattr(self, name))
            if declared.about.role
        ]

    def part[Group: Options](self, group: type[Group]) -> Group:
        """The options of one of the groups that this one inherits from."""
        return group(**{name: getattr(self, name) for name in declarations(group)})
