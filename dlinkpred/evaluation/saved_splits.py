"""Writes an evaluation's splits, for methods that run elsewhere. See docs/evaluation.md."""

import json
import os
from collections import Counter

import numpy as np

from dlinkpred import storage
from dlinkpred.engine.execution import compute_one
from dlinkpred.engine.lazy import task
from dlinkpred.errors import InputError, option
from dlinkpred.evaluation.holdouts import Holdout
from dlinkpred.graph import arrow
from dlinkpred.graph.blocks import Block
from dlinkpred.graph.ids import Ids, to_arrow
from dlinkpred.graph.network import Network
from dlinkpred.graph.relations import Relation
from dlinkpred.io.output import Part, write_table, write_tables

_MARKER = "split.json"


def _name_links(block: Block, sources: Ids, targets: Ids, symmetric: bool, label: int | None) -> Part:
    if symmetric:
        block = block.where(block.rows() <= block.indices)
    ends = {"source": sources.take(block.rows()).values, "target": targets.take(block.indices).values}
    more = block.link_columns() if label is None else {"label": np.full(len(block.indices), label, np.int8)}
    return arrow.table(ends | {name: to_arrow(values) for name, values in more.items()}), Counter()


def _schema(part: Part) -> object:
    return part[0].schema


def _write_links(file: str, network: Network, *labelled: tuple[Relation, int | None]) -> None:
    parts = [
        task(_name_links, block, *map(network.lazy_nodes.get, relation.tables), relation.symmetric, label)
        for relation, label in labelled
        for block in relation.links.blocks
    ]
    write_tables(file, compute_one(task(_schema, parts[0].copy())), [parts])


def _identity_in(folder: str) -> str | None:
    try:
        return str(json.loads(storage.read_bytes(f"{folder}/{_MARKER}"))["split"])
    except OSError, ValueError, LookupError, TypeError:
        return None


def require_same_split(scores: str, identity: str) -> None:
    """Scores that lie beside a saved split must be measured on that split, or the method saw test links."""
    if _identity_in(storage.parent(scores)) not in (None, identity):
        raise InputError(
            f"{storage.shown(scores)} lies beside another split than this one, so its method may have seen "
            "test links; give the input, the seed and the options that saved the splits"
        )


def folder_of(root: storage.Location, number: int) -> str:
    return f"{os.fspath(root).rstrip('/')}/{number}"


def check_folder(root: storage.Location, number: int, identity: str) -> None:
    """Users keep their scores beside a split, so nothing is deleted, and no other split may move in."""
    folder = folder_of(root, number)
    if storage.exists(folder) and _identity_in(folder) != identity and storage.entries(folder):
        raise InputError(
            f"{storage.shown(folder)} holds another split or other files; "
            f"remove it, or give {option('save_splits')} a new folder"
        )


def save_split(folder: str, holdout: Holdout, identity: str) -> None:
    training, target = holdout.training, holdout.training.target
    sides = {f"side-{number}.parquet": relation for number, relation in enumerate(training.side, 1)}
    about = {file: {"name": side.name, "joins": side.tables} for file, side in sides.items()}
    marker = {"split": identity, "kind": training.kind, "side": about}
    storage.write_bytes(f"{folder}/{_MARKER}", json.dumps(marker, indent=2).encode())
    seen = {"train.parquet": target.with_links(training.history or training.links), **sides}
    if training.absent:
        seen["absent.parquet"] = target.with_links(training.absent)
    for file, relation in seen.items():
        _write_links(f"{folder}/{file}", training, (relation, None))
    hidden = (holdout.test, 1), (holdout.negatives, 0)
    _write_links(
        f"{folder}/test.parquet", training, *((target.with_links(it), label) for it, label in hidden if it)
    )
    measured = training.sources if holdout.sources is None else training.sources.take(holdout.sources)
    write_table(f"{folder}/sources.parquet", measured.to_table())
    write_table(f"{folder}/targets.parquet", training.targets.to_table())
