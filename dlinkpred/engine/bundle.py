"""Named groups of arrays that travel between tasks and rest on disk without pickle."""

import dataclasses
import io
import json
import zipfile
from typing import Any, ClassVar

import numpy as np

from dlinkpred import storage


@dataclasses.dataclass(frozen=True, eq=False)
class Bundle:
    """Base of frozen dataclasses of arrays, plain values and other bundles.

    The class's name and its fields' names are part of the saved format.
    """

    types: ClassVar[dict[str, type[Bundle]]] = {}

    def __init_subclass__(cls, tag: str | None = None) -> None:
        Bundle.types[cls.__name__] = cls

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


def _construct(cls: type[Bundle], fields: dict[str, Any]) -> Bundle:
    return cls(**fields)


def _size(value: Any, seen: set[int]) -> int:
    if id(value) in seen:
        return 0
    seen.add(id(value))
    if isinstance(value, Bundle):
        return sum(_size(part, seen) for part in value.parts().values())
    if isinstance(value, list | tuple):
        return sum(_size(part, seen) for part in value)
    return int(getattr(value, "nbytes", 8))


def save(url: str, value: Any, elsewhere: type[Bundle] | None = None, within: str | None = None) -> bool:
    """Write `value` as one `.npz` file.

    A bundle of the class `elsewhere` is left out. Returns whether there was one, which `load` must be given.
    """
    arrays: dict[str, np.ndarray] = {}
    left_out = False

    def describe(part: Any) -> Any:
        nonlocal left_out
        if type(part) is elsewhere:
            left_out = True
            return {"given": type(part).__name__}
        if isinstance(part, np.ndarray):
            arrays[f"array{len(arrays)}"] = part
            return {"array": f"array{len(arrays) - 1}"}
        if isinstance(part, Bundle):
            return {"bundle": type(part).__name__, "parts": describe(part.parts())}
        if isinstance(part, dict):
            return {"dict": {key: describe(item) for key, item in part.items()}}
        if isinstance(part, list | tuple):
            return [describe(item) for item in part]
        return part.item() if isinstance(part, np.generic) else part

    layout = np.frombuffer(json.dumps(describe(value)).encode(), np.uint8)
    with storage.replacing(url, within) as file:
        np.savez(file, layout=layout, allow_pickle=False, **arrays)
    return left_out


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


def load(content: bytes, given: Bundle | None = None) -> Any:
    """Raises `Damaged`."""
    verify(content)
    try:
        return _rebuild(content, given)
    except (ValueError, KeyError, TypeError) as error:
        raise Damaged(f"it is not what dlinkpred writes: {error}") from None


def _rebuild(content: bytes, given: Bundle | None) -> Any:
    with np.load(io.BytesIO(content), allow_pickle=False) as arrays:

        def rebuild(part: Any) -> Any:
            if isinstance(part, list):
                return [rebuild(item) for item in part]
            if not isinstance(part, dict):
                return part
            if "given" in part:
                return given
            if "array" in part:
                return arrays[part["array"]]
            if "bundle" in part:
                fields = rebuild(part["parts"])
                columns = {name: fields.pop(name) for name in ("time", "weight") if name in fields}
                return Bundle.types[part["bundle"]](*fields.values(), **columns)
            return {key: rebuild(item) for key, item in part["dict"].items()}

        return rebuild(json.loads(arrays["layout"].tobytes()))
