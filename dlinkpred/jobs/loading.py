"""Reads a job file, lays the caller's options over it, and resolves its paths."""

import os
import tomllib
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from dlinkpred import storage
from dlinkpred.errors import InputError, option, unknown
from dlinkpred.jobs.commands import COMMANDS
from dlinkpred.jobs.schema import SECTIONS, keys_of
from dlinkpred.jobs.spelling import key, with_keys
from dlinkpred.options.declaring import Declaration, Options, Text, declarations, validated
from dlinkpred.options.fitting import Methods, as_mapping
from dlinkpred.options.testing import named_scores

type Keys = dict[str, Any]
"""The values of one table of the file, by the options' names in Python."""

_MOST_BYTES = 1 << 20


@dataclass
class Job:
    command: str
    keys: Keys
    sections: dict[str, list[Keys]]
    written_methods: list[Methods]
    """All that the file names. Its keys may speak of these even if the caller's options leave them out."""

    def section(self, name: str) -> list[Keys]:
        return self.sections.get(name, [])

    def given(self, group: type[Options]) -> Keys:
        """The job's own keys that belong to a group of options."""
        return {name: value for name, value in self.keys.items() if name in declarations(group)}


def read_text(location: storage.Location) -> str:
    filesystem, path = storage.locate(location)
    try:
        with filesystem.open(path, "rb") as file:
            content = file.read(_MOST_BYTES + 1)
        if len(content) > _MOST_BYTES:
            raise InputError("it is too large for a job file")
        return str(content.decode("utf-8-sig"))
    except (OSError, UnicodeDecodeError) as error:
        raise InputError(f"cannot read it: {getattr(error, 'strerror', None) or error}") from None


def _flattened(table: dict[str, Any]) -> dict[str, Any]:
    """TOML reads `katz.beta = 0.01` as a table inside a table."""
    nested = {owner: inner for owner, inner in table.items() if isinstance(inner, dict)}
    own = {f"{owner}.{word}": value for owner, inner in nested.items() for word, value in inner.items()}
    return {word: value for word, value in table.items() if word not in nested} | own


def _listed(names: str | Iterable[str]) -> list[str]:
    """One text stands for a list, with commas as on the command line."""
    return [word.strip() for word in names.split(",")] if isinstance(names, str) else list(names)


def _checked_value(declared: Declaration, value: Any) -> Any:
    name = declared.name
    if name == "parameters":
        if not isinstance(value, dict):
            raise InputError(f"{key(name)} should be a table of keys, not {value!r}")
        value = _flattened(value)
    elif isinstance(declared.default, tuple) and isinstance(value, str):
        value = _listed(value)
    annotation: Any = declared.annotation
    if declared.about.role:  # a file can name places, but cannot hold the data that Python could pass instead
        annotation = Text | list[Text] if declared.about.is_repeatable else Text
    try:
        if name == "scores":
            return named_scores(validated(name, dict[str, Text] | annotation, value, strict=True))
        return validated(name, annotation, value, strict=True)
    except InputError as error:
        raise InputError(with_keys(str(error), [name])) from None


def _checked_table(
    table: dict[str, Any], declared: dict[str, Declaration], what: str, others: Iterable[str] = ()
) -> Keys:
    """`others` are keys that the caller deals with, and that a misspelled one may have meant."""
    names, found = {key(name): name for name in declared}, {}
    for written, value in table.items():
        if (name := names.get(written.replace("-", "_"))) is None:
            raise unknown(what, written, [*names, *others])
        if name in found:
            raise InputError(f"{written} is given twice")
        found[name] = _checked_value(declared[name], value)
    return found


def _require(keys: Keys, declared: dict[str, Declaration]) -> None:
    for name, item in declared.items():
        if item.is_required and name not in keys:
            raise InputError(f"the key {key(name)!r} is missing")


def _checked_section(command: str, name: str, content: Any) -> list[Keys]:
    declared, is_single = declarations(SECTIONS[command][name]), name == "grid"
    tables = [content] if is_single else content
    if not isinstance(tables, list) or not all(isinstance(table, dict) for table in tables):
        raise InputError(
            f"{name} should be a table of keys under {f'[{name}]' if is_single else f'[[{name}]]'}"
        )
    misplaced = {key(own) for own in keys_of(command) if own not in declared}
    found = []
    for number, table in enumerate(tables, 1):
        try:
            for written in table:
                if written.replace("-", "_") in misplaced:
                    raise InputError(
                        f"{written} does not belong; the job's own keys stand above the first [section]"
                    )
            found.append(keys := _checked_table(table, declared, "key"))
            _require(keys | {"input": None}, declared)  # a network may use the job's input
        except InputError as error:
            raise InputError(
                f"in {f'[{name}]' if is_single else f'[[{name}]] number {number}'}, {error}"
            ) from None
    return found


def _parse(text: str) -> Job:
    try:
        content = tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        raise InputError(f"it is not TOML: {error}") from None
    if not isinstance(command := content.pop("command", None), str):
        raise InputError(f'it needs a line such as command = "predict"; choose from {", ".join(COMMANDS)}')
    if command not in COMMANDS:
        raise unknown("command", command, list(COMMANDS))
    possible = SECTIONS.get(command, {})
    sections = {
        name: _checked_section(command, name, content.pop(name)) for name in possible if name in content
    }
    keys = _checked_table(content, keys_of(command), f"{command} key", possible)
    written = [table["method"] for table in (keys, *sections.get("network", ())) if "method" in table]
    return Job(command, keys, sections, written)


def _keep_networks(job: Job, wanted: list[str]) -> None:
    names = [network["name"] for network in job.section("network")]
    for name in wanted:
        if name not in names:
            raise unknown("network", name, names)
    job.sections["network"] = [network for network in job.section("network") if network["name"] in wanted]


def _override_parameters(job: Job, given: dict[str, Any]) -> None:
    """The file must not beat the caller: not by a METHOD.KEY, a network's own key or a grid."""
    for table in (job.keys, *job.section("grid"), *job.section("network")):
        table["parameters"] = {
            word: value
            for word, value in table.get("parameters", {}).items()
            if given.keys().isdisjoint({word, word.rpartition(".")[2]})
        }
    job.keys["parameters"] |= given


def _override(job: Job, options: Keys) -> None:
    if networks := options.pop("network", None):
        _keep_networks(job, _listed(networks))
    if "input" in options and len(job.section("network")) > 1:
        raise InputError(
            f"{option('input')} replaces one network; "
            f"choose it with {option('network')}, or move all with {option('data')}"
        )
    if options.keys() & {"threads", "scheduler"}:
        job.keys.pop("threads", None)
        job.keys.pop("scheduler", None)
    for name, value in options.items():
        if name not in keys_of(job.command):
            raise InputError(f"{option(name)} does not apply to a job that runs {job.command}")
        if name == "parameters":
            _override_parameters(job, as_mapping(value))
            continue
        job.keys[name] = os.fspath(value) if isinstance(value, os.PathLike) else value
        for network in job.section("network"):
            network.pop(name, None)


def _resolve_paths(job: Job, as_typed: Iterable[str]) -> None:
    today = datetime.now(UTC).date().isoformat()

    def resolved(place: Any, folder: str | None) -> Any:
        if isinstance(place, list | tuple):
            return [resolved(item, folder) for item in place]
        if isinstance(place, dict):
            return {name: resolved(item, folder) for name, item in place.items()}
        if not isinstance(place, str):
            return place
        if folder and "://" not in place and not Path(place).expanduser().is_absolute():
            place = f"{folder.removesuffix('/')}/{place}"
        return place.replace("{date}", today)

    def resolve(table: Keys, declared: dict[str, Declaration], as_typed: Iterable[str] = ()) -> None:
        for name, value in table.items():
            about = declared[name].about
            # A list from Python may be data, and a file's lists are places.
            if not about.role or (name in as_typed and not isinstance(value, str)):
                continue
            if about.may_be_node and isinstance(value, list):
                continue
            folder = None if name in as_typed else job.keys.get("results" if about.is_output else "data")
            place = resolved(value, folder)
            if not about.may_be_node or any(map(storage.exists, storage.matches(place))):
                table[name] = place

    resolve(job.keys, keys_of(job.command), as_typed)
    for section, tables in job.sections.items():
        for table in tables:
            resolve(table, declarations(SECTIONS[job.command][section]))


def load_job(text: str, options: Keys) -> Job:
    """Paths among `options` are taken as typed; the file's own start from `data` and `results`."""
    job = _parse(text)
    _override(job, dict(options))
    if job.command not in SECTIONS:
        _require(job.keys, keys_of(job.command))
    _resolve_paths(job, options)
    return job
