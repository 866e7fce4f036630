"""Methods from names and `--set` words; and the checks on outputs that every command makes first."""

import os
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from dlinkpred import storage
from dlinkpred.errors import InputError
from dlinkpred.io import folders, output
from dlinkpred.predictors.base import Method, method_class, unknown

Parameters = Mapping[str, Any] | Iterable[str] | None
"""`{"factors": 64, "katz.beta": 0.01}`, or the same as `KEY=VALUE` words."""


def as_mapping(parameters: Parameters) -> dict[str, Any]:
    if isinstance(parameters, Mapping):
        return dict(parameters)
    listed = [parameters] if isinstance(parameters, str) else parameters or ()
    words = [word.partition("=") for word in listed]
    for key, equals, _ in words:
        if not equals:
            raise InputError(f"--set takes [METHOD.]KEY=VALUE, not {key!r}")
    return {key: value for key, _, value in words}


def build_methods(
    names: str | Method | Sequence[str | Method], parameters: Parameters, seed: int | None
) -> list[Method]:
    """A bare key goes to every method that has it; METHOD.KEY to that one, and wins."""
    listed = [names] if isinstance(names, str | Method) else names
    chosen = [
        item if isinstance(item, Method) else method_class(name)()
        for item in listed
        for name in (filter(str.strip, item.split(",")) if isinstance(item, str) else [""])
    ]
    if not chosen:
        raise InputError("name at least one method")
    changes: list[dict[str, Any]] = [{} if seed is None else {"seed": seed} for _ in chosen]
    for word, value in sorted(as_mapping(parameters).items(), key=lambda item: "." in item[0]):
        owner, _, key = word.strip().lower().rpartition(".")
        key = key.replace("-", "_")
        meant = [
            place for place, method in enumerate(chosen) if not owner or type(method) is method_class(owner)
        ]
        if not meant:
            raise InputError(f"--set {word} is for {owner}, which is not among the methods")
        if not (takers := [place for place in meant if key in chosen[place].domains()]):
            known = sorted({name for place in meant for name in chosen[place].domains()})
            raise unknown(f"{', '.join(chosen[place].name for place in meant)} parameter", key, known)
        for place in takers:
            changes[place][key] = value
    return list(dict.fromkeys(method.changed(**change) for method, change in zip(chosen, changes)))


class Outputs:
    """The places that a command will write to. Any that is None is left out."""

    def __init__(
        self,
        tables: Sequence[storage.Location | None] = (),
        page: storage.Location | None = None,
        folder: tuple[storage.Location | None, str] = (None, ""),
    ) -> None:
        self.tables, self.page, self.folder = [table for table in tables if table is not None], page, folder
        self.places = [place for place in (*tables, page, folder[0]) if place is not None]

    def check(self, *inputs: Any) -> None:
        """Refuse outputs that cannot be written, that are not ours to replace, or that overlap an input."""
        self.check_apart(*inputs)
        for number, place in enumerate(self.places):
            output.check_apart(place, self.places[:number], "another output")
        for table in self.tables:
            output.check_output(table)
        if self.page is not None:
            if not os.fspath(self.page).lower().endswith((".html", ".htm")):
                raise InputError(f"the report {storage.shown(self.page)} must end in .html")
            output.check_file(self.page)
        if self.folder[0] is not None:
            folders.check_replaceable(self.folder[0], self.folder[1])

    def check_apart(self, *inputs: Any) -> None:
        """Inputs may be places or globs; tables and other objects in memory are passed over."""
        named = [item for item in inputs if isinstance(item, str | os.PathLike)]
        for place in self.places:
            output.check_apart(place, [match for item in named for match in storage.matches(item)])
