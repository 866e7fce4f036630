"""Finds the nodes that users name, by id or by label."""

from typing import Any
lazy import difflib

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from dlinkpred.engine.progress import note, warn
from dlinkpred.errors import InputError, option
from dlinkpred.graph import arrow
from dlinkpred.graph.ids import Ids, plain_spelling, to_arrow, to_numpy
from dlinkpred.graph.network import Network
from dlinkpred.io.readers import read_ids
from dlinkpred.io.readers.files import is_location
from dlinkpred.io.reading import name_of
from dlinkpred.options.declaring import names_a_file

SIDES = ("source", "target")
_SUGGESTED, _LISTED = 3, 6
_TRIGRAMS, _COMPARED = 16, 300


def _folded(texts: pa.Array) -> pa.Array:
    return pc.utf8_lower(plain_spelling(arrow.whole(arrow.as_text(texts)), False))


def _by_label(side: Ids, labels: pa.Array, names: pa.Array) -> np.ndarray:
    """Each name's node, or -1. Raises if a name is the label of several."""
    first, last = (
        to_numpy(pc.fill_null(pc.index_in(names, order), to_arrow(np.array([-1], np.int32))[0]), np.int64)
        for order in (labels, labels[::-1])
    )
    for place in np.flatnonzero((first >= 0) & (first + last != len(labels) - 1))[:1]:
        ids = side.texts.filter(pc.equal(labels, names[place])).to_pylist()
        listed = ", ".join(map(repr, ids[:_LISTED])) + ", …" * (len(ids) > _LISTED)
        raise InputError(
            f"{names[place].as_py()!r} is the label of {len(ids):,} nodes: {listed}. Which one? Give its id"
        )
    return first


def find_nodes(side: Ids, names: pa.Array) -> np.ndarray:
    """Each name's node, or -1. An id wins over a label, and a label as it stands over one in other case."""
    found = side.numbers(names)
    for spelled in (arrow.as_text, _folded):
        if side.labels is not None and len(unknown := np.flatnonzero(found < 0)):
            found[unknown] = _by_label(side, spelled(side.labels), spelled(names.take(to_arrow(unknown))))
    return found


def near_misses(name: str, *sides: Ids) -> str:
    """A question to append to a message, or nothing. Only names that share pieces with it are compared."""
    columns = [
        arrow.as_text(each) for side in sides for each in (side.texts, side.labels) if each is not None
    ]
    known = pa.concat_arrays([column.cast(pa.large_string()) for column in columns])
    folded, wanted = _folded(known), name.lower()
    pieces = list(dict.fromkeys(wanted[at : at + 3] for at in range(max(1, len(wanted) - 2))))
    chosen = arrow.strings(pieces[:: 1 + len(pieces) // _TRIGRAMS]).to_pylist()
    shared = np.zeros(len(folded), np.int32)
    for piece in chosen:
        shared += to_numpy(pc.match_substring(folded, piece), np.int32)
    length_gaps = np.abs(to_numpy(pc.utf8_length(folded), np.int64) - len(wanted))
    likely = to_arrow(np.lexsort((length_gaps, -shared))[:_COMPARED])
    spellings = dict(zip(folded.take(likely).to_pylist(), known.take(likely).to_pylist()))
    holding = [text for text in spellings if wanted in text and len(wanted) >= 3]
    close = list(dict.fromkeys([*holding, *difflib.get_close_matches(wanted, spellings, _SUGGESTED)]))
    suggested = " or ".join(repr(spellings[text]) for text in close[:_SUGGESTED])
    return f"; did you mean {suggested}?" if close else ""


def find_node(side: Ids, name: Any, role: str) -> int:
    names = read_ids([name])
    if len(names) != 1 or (node := int(find_nodes(side, names)[0])) < 0:
        raise InputError(f"{name!r} is not a {role} of this model's network{near_misses(str(name), side)}")
    return node


def is_file_of_names(network: Network, given: Any) -> bool:
    """An id may look like a URL."""
    if isinstance(given, str) and "://" in given:
        return all(side.numbers(read_ids([given]))[0] < 0 for side in (network.sources, network.targets))
    return names_a_file(given)


def _read_names(network: Network, given: Any) -> pa.Array:
    if is_file_of_names(network, given):
        if not len(names := read_ids(given)):
            raise InputError(f"{name_of(given)} holds no ids")
        return names
    is_one = isinstance(given, str) or not (hasattr(given, "__iter__") or hasattr(given, "to_pylist"))
    if not len(names := read_ids([given] if is_one else given)) and is_one:
        raise InputError(f"{option('nodes')} is empty")
    return names


def _none_found(network: Network, given: Any, names: pa.Array, sides: list[str]) -> InputError:
    tables = dict(zip(SIDES, (network.sources, network.targets)))
    example, roles = names[0].as_py(), " or ".join(sides) if network.bipartite else "node"
    hint = near_misses(example, *(tables[side] for side in sides))
    if any(find_nodes(tables[side], names).max() >= 0 for side in SIDES if side not in sides):
        hint = f"; see {option('per')}"
    if isinstance(given, str) and not is_file_of_names(network, given):
        return InputError(f"{given!r} is neither a file nor a {roles} of this network{hint}")
    origin = f" of {name_of(given)}" if is_location(given) else ""
    return InputError(f"no name{origin}, such as {example!r}, is a {roles} of this network{hint}")


def choose_nodes(network: Network, given: Any, per: str | None) -> tuple[bool, np.ndarray]:
    """Whether the nodes are targets, and their sorted numbers. Without `per`, sources are tried first."""
    tables = dict(zip(SIDES, (network.sources, network.targets)))
    if given is None:
        return per == "target", np.arange(len(tables[per or "source"]), dtype=np.int32)
    names = pc.unique(_read_names(network, given))
    sides = [per] if per else list(SIDES)
    for side in sides:
        nodes = find_nodes(tables[side], names)
        if len(names) and nodes.max() < 0:
            continue
        if side != sides[0]:
            note(f"ranking per target, as {names[int(nodes.argmax())].as_py()!r} is one")
        if unknown := int((nodes < 0).sum()):
            example = names[int(nodes.argmin())].as_py()
            warn(
                f"{unknown:,} ids of {name_of(given)}, such as {example!r}, are not {side}s of this network"
                + near_misses(example, tables[side])
            )
        return side == "target", np.unique(nodes[nodes >= 0]).astype(np.int32)
    raise _none_found(network, given, names, sides)
