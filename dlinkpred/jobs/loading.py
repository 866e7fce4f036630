"""Reads a job file, lays the caller's options over it, and resolves its paths."""

import os
import tomllib
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from dlinkpred import storage
from dlinkpred.api.settings import as_mapping
from dlinkpred.api.spelling import option_name
from dlinkpred.errors import InputError
from dlinkpred.jobs.schema import COMMANDS, SECTIONS, Evaluate, Job, Role, Section
from dlinkpred.predictors.base import unknown

_MOST_BYTES = 1 << 20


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
    own = {f"{owner}.{key}": value for owner, inner in nested.items() for key, value in inner.items()}
    return {key: value for key, value in table.items() if key not in nested} | own


def _respelled(value: Any) -> Any:
    """`top-k` and `top_k` are one key."""
    if isinstance(value, list):
        return list(map(_respelled, value))
    if not isinstance(value, dict):
        return value
    table = {}
    for key, item in value.items():
        if (name := key.replace("-", "_")) in table:
            raise InputError(f"{key} is given twice")
        table[name] = _flattened(item) if name == "set" and isinstance(item, dict) else _respelled(item)
    return table


def _keys(section: type[Section]) -> dict[str, str]:
    return {name: field.alias or name for name, field in section.model_fields.items()}


def _complaint(kind: type[Job], error: ValidationError) -> str:
    problems = error.errors()
    # A misspelled key also leaves one missing, and the spelling is the better clue.
    problem = next((found for found in problems if found["type"] == "extra_forbidden"), problems[0])
    place: list[Any] = list(problem["loc"])
    section: type[Section] = kind
    where = ""
    if place[0] in SECTIONS and any(isinstance(part, str) for part in place[1:]):
        name = place.pop(0)
        section = SECTIONS[name]
        where = (
            f"in [[{name}]] number {place.pop(0) + 1}, " if isinstance(place[0], int) else f"in [{name}], "
        )
    key = ".".join(map(str, place[: 2 if place[0] == "set" else 1]))
    if problem["type"] == "missing":
        return f"{where}the key {key!r} is missing"
    if problem["type"] in ("model_type", "dict_type"):
        return f"{where}{key} should be a table of keys, not {problem['input']!r}"
    if problem["type"] != "extra_forbidden":
        return f"{where}{key} {problem['msg'].partition(' ')[2]}, not {problem['input']!r}"
    if where and key in _keys(kind).values():
        return f"{where}{key} does not belong; the job's own keys stand above the first [section]"
    owner = "" if where else f"{kind.__name__.lower()} "
    return f"{where}{unknown(f'{owner}key', key, list(_keys(section).values()))}"


def _validated(kind: type[Job], content: dict[str, Any]) -> Job:
    try:
        return kind.model_validate(content)
    except ValidationError as error:
        raise InputError(_complaint(kind, error)) from None


def _keep_networks(content: dict[str, Any], wanted: list[str]) -> None:
    names = [str(network.get("name")) for network in _networks(content)]
    for name in wanted:
        if name not in names:
            raise unknown("network", name, names)
    content["network"] = [network for name, network in zip(names, _networks(content)) if name in wanted]


def _networks(content: dict[str, Any]) -> list[dict[str, Any]]:
    listed = content.get("network")
    return [item for item in listed if isinstance(item, dict)] if isinstance(listed, list) else []


def _override_parameters(content: dict[str, Any], given: dict[str, Any]) -> None:
    """The file must not beat the caller: not by a METHOD.KEY, a network's own key or a grid."""
    for table in (content, content.get("grid"), *_networks(content)):
        if isinstance(table, dict) and isinstance(old := table.get("set"), dict):
            table["set"] = {w: old[w] for w in old if given.keys().isdisjoint({w, w.rpartition(".")[2]})}
    if isinstance(own := content.setdefault("set", {}), dict):
        own.update(given)


def _override(content: dict[str, Any], kind: type[Job], options: dict[str, Any]) -> None:
    if networks := options.pop("network", None):
        _keep_networks(content, networks.split(",") if isinstance(networks, str) else list(networks))
    if "input" in options and len(_networks(content)) > 1:
        raise InputError("--input replaces one network; choose it with --network, or move all with --data")
    if options.keys() & {"threads", "scheduler"}:
        content.pop("threads", None)
        content.pop("scheduler", None)
    for name, value in options.items():
        if (key := _keys(kind).get(name)) is None:
            raise InputError(f"{option_name(name)} does not apply to a job that runs {content['command']}")
        if key == "set":
            _override_parameters(content, as_mapping(value))
            continue
        for table in (content, *(network for network in _networks(content) if key in network)):
            table[key] = os.fspath(value) if isinstance(value, os.PathLike) else value


def _resolve_paths(section: Section, job: Job, date: str, as_typed: set[str]) -> None:
    for name, field in type(section).model_fields.items():
        value = getattr(section, name)
        for part in value if isinstance(value, list) else ():
            if isinstance(part, Section):
                _resolve_paths(part, job, date, as_typed - {"output"})
        role = next((mark for mark in field.metadata if isinstance(mark, Role)), None)
        if role is None or value is None:
            continue
        folder = getattr(job, role.value)
        if (
            folder
            and name not in as_typed
            and "://" not in value
            and not Path(value).expanduser().is_absolute()
        ):
            value = f"{folder.removesuffix('/')}/{value}"
        setattr(section, name, value.replace("{date}", date))


def load_job(text: str, options: dict[str, Any]) -> Job:
    """Paths among `options` are taken as typed; the file's own start from `data` and `results`."""
    try:
        content = _respelled(tomllib.loads(text))
    except tomllib.TOMLDecodeError as error:
        raise InputError(f"it is not TOML: {error}") from None
    if not isinstance(command := content.get("command"), str):
        raise InputError(f'it needs a line such as command = "predict"; choose from {", ".join(COMMANDS)}')
    if command not in COMMANDS:
        raise unknown("command", command, list(COMMANDS))
    written = [table.get("method") for table in (content, *_networks(content))]
    _override(content, COMMANDS[command], dict(options))
    job = _validated(COMMANDS[command], content)
    if isinstance(job, Evaluate):
        lists = [names.split(",") if isinstance(names, str) else names for names in written]
        job._written_methods = [str(name) for names in lists if isinstance(names, list) for name in names]
    _resolve_paths(job, job, datetime.now(UTC).date().isoformat(), set(options))
    return job
