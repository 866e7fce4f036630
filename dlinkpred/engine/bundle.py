"""Named groups of arrays that travel between tasks and rest on disk without pickle."""

import dataclasses
import io
import json
import zipfile
from collections.abc import Callable
from typing import Any, ClassVar

import numpy as np

from dlinkpred import storage


@dataclasses.dataclass(frozen=True, eq=False)
class Bundle:
    """Base of frozen dataclasses of arrays, plain values and other bundles.

    A class that models save declares a tag: `class Dense(Scorer, tag="dense")`. The tag and the fields'
    names are part of the format. Without a tag, a class is saved under the name that it is imported by.
    """

    types: ClassVar[dict[str, type[Bundle]]] = {}
    tag: ClassVar[str]
    words: ClassVar[dict[str, dict[str, int]]] = {}
    """For each field that holds a kernel's constant, the words that the constants are saved as."""

    def __init_subclass__(cls, tag: str | None = None) -> None:
        cls.tag = tag or _full_name(cls)
        if _full_name(owner := Bundle.types.get(cls.tag, cls)) != _full_name(cls):
            raise TypeError(f"the tag {tag!r} belongs to {_full_name(owner)}; choose another")
        Bundle.types[cls.tag] = cls

    def __post_init__(self) -> None:
        # A task can run twice, so it must not change its inputs. One array type also means one compilation.
        for value in self.parts().values():
            if isinstance(value, np.ndarray):
                value.flags.writeable = False

    def parts(self) -> dict[str, Any]:
        return {field.name: getattr(self, field.name) for field in dataclasses.fields(self)}

    def __reduce__(self) -> tuple[Any, ...]:
        return _construct, (type(self), self.parts())

    def __sizeof__(self) -> int:
        """Dask places and spills results by their size."""
        return _size(list(self.parts().values()), set())


def _full_name(cls: type) -> str:
    return f"{cls.__module__}.{cls.__qualname__}"


def _construct(cls: type[Bundle], fields: dict[str, Any]) -> Bundle:
    return cls(**fields)


def _size(value: Any, seen: set[int]) -> int:
    if id(value) in seen:
        return 0
    seen.add(id(value))
    if isinstance(value, Bundle):
        return sum(_size(part, seen) for part in value.parts().values())
    if isinstance(value, dict):
        value = tuple(value.values())
    if isinstance(value, list | tuple):
        return sum(_size(part, seen) for part in value)
    return int(getattr(value, "nbytes", 8))


GIVEN = "given"
"""The tag in place of a bundle that was left out of a file."""


def save(
    url: str, value: Any, within: str | None = None, leave_out: Callable[[Bundle], bool] | None = None
) -> set[str]:
    """Write `value` as one `.npz` file, and return the tags in it. `load` must be given what is left out."""
    arrays: dict[str, np.ndarray] = {}
    names: dict[int, str] = {}
    tags: set[str] = set()

    def describe(part: Any) -> Any:
        if isinstance(part, np.ndarray):
            name = names.setdefault(id(part), f"array{len(names)}")
            arrays[name] = part
            return {"array": name}
        if isinstance(part, Bundle):
            tag, fields = (GIVEN, {}) if leave_out and leave_out(part) else (part.tag, _in_words(part))
            tags.add(tag)
            return {"tag": tag, "fields": {name: describe(field) for name, field in fields.items()}}
        if isinstance(part, dict):
            return {"dict": {key: describe(item) for key, item in part.items()}}
        if isinstance(part, list | tuple):
            return [describe(item) for item in part]
        return part.item() if isinstance(part, np.generic) else part

    layout = np.frombuffer(json.dumps(describe(value)).encode(), np.uint8)
    with storage.replacing(url, within) as file:
        np.savez(file, layout=layout, allow_pickle=False, **arrays)
    return tags


def _in_words(part: Bundle) -> dict[str, Any]:
    fields = part.parts()
    for name, constants in part.words.items():
        fields[name] = {constant: word for word, constant in constants.items()}[fields[name]]
    return fields


class Damaged(ValueError):
    """A file that is cut short or altered."""


def verify(content: bytes) -> None:
    try:
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            altered = archive.testzip()
    except MemoryError:
        raise
    except Exception as error:  # altered headers give errors of many kinds
        raise Damaged(str(error) or "it ends too soon") from None
    if altered:
        raise Damaged(f"the checksum of {altered} differs")


def load(content: bytes, given: Bundle | None = None, upgrade: Callable[[Any], Any] | None = None) -> Any:
    """`upgrade` turns the layout of an earlier format into today's. Raises `Damaged`."""
    verify(content)
    try:
        with np.load(io.BytesIO(content), allow_pickle=False) as archive:
            arrays = dict(archive)
        layout = json.loads(arrays["layout"].tobytes())
        return _rebuild(upgrade(layout) if upgrade else layout, arrays, given)
    except (ValueError, LookupError, TypeError) as error:
        raise Damaged(f"it is not what dlinkpred writes: {error}") from None


def _rebuild(layout: Any, arrays: dict[str, np.ndarray], given: Bundle | None) -> Any:
    # A class that came to this worker by value got its tag only after it was registered.
    classes = {cls.tag: cls for cls in list(Bundle.types.values())}

    def rebuild(part: Any) -> Any:
        match part:
            case list():
                return [rebuild(item) for item in part]
            case {"array": name}:
                return arrays[name]
            case {"tag": tag} if tag == GIVEN and given:
                return given
            case {"tag": tag, "fields": saved}:
                cls, fields = classes[tag], {name: rebuild(field) for name, field in saved.items()}
                return cls(**fields | {name: words[fields[name]] for name, words in cls.words.items()})
            case dict():
                return {key: rebuild(item) for key, item in part["dict"].items()}
        return part

    return rebuild(layout)
