"""The networks that benchmarks use: real ones from DLINKPRED_SHARED, and made-up power laws."""

import csv
import functools
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

import dlinkpred
from dlinkpred.engine.execution import compute_one

SCRATCH = Path(tempfile.gettempdir(), "dlinkpred-benchmarks")
SCRATCH.mkdir(exist_ok=True)


def shared(name):
    if not (folder := os.environ.get("DLINKPRED_SHARED")):
        sys.exit("this suite needs the real networks; set DLINKPRED_SHARED to their folder")
    return Path(folder, name)


def expected(name):
    with shared(f"expected/{name}").open() as file:
        return list(csv.DictReader(file, delimiter="\t"))


def file_of(name):
    """A real network's file, and its kind."""
    (path,) = shared("data").glob(f"*partite/{name}.[tc]sv*")
    return str(path), path.parent.name


@functools.cache
def network(name):
    path, kind = file_of(name)
    return dlinkpred.read(path, kind=kind)


def run_tool(name, *words):
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    command = [sys.executable, shared(f"tools/{name}.py"), *words]
    return subprocess.run(
        command, env=os.environ | {"PATH": path}, check=True, capture_output=True, text=True
    ).stdout


def made_up_task(shape):
    """A folder with train.parquet and test.parquet."""
    folder = SCRATCH / shape.replace(" ", "-")
    if not (folder / "test.parquet").exists():
        run_tool("make_task", folder, *shape.split())
    return folder


def task_rows(task, part):
    texts = dict.fromkeys(("source", "target", "node"), str)
    return pd.read_csv(shared(f"data/tasks/{task}/{part}.tsv.gz"), sep="\t", dtype=texts)


def recall(found, hidden):
    """The share of a source's hidden links that were found, as a mean over the sources."""
    hits = hidden.merge(found[["source", "target"]].assign(hit=1.0), how="left").fillna({"hit": 0})
    return hits.groupby("source").hit.mean().mean()


def matrix(of):
    return compute_one(of.links.whole()).to_scipy()


def power_law(links):
    """A CSV file of text ids: a source for each 20 rows and a target for each 500, with 50 hidden tastes."""
    path = SCRATCH / f"power-law-{links}.csv"
    if path.exists():
        return str(path)
    random, sizes = np.random.default_rng(0), (links // 20, links // 500)
    names = [random.permutation(size) for size in sizes]
    partial, options = (
        path.with_suffix(".partial"),
        pyarrow.csv.WriteOptions(include_header=False, quoting_style="none"),
    )
    with partial.open("wb") as file:
        file.write(b"source,target\n")
        # A few more rows than links, since some pairs are drawn twice.
        for rows in [links // 50] * 51:
            sources, targets = (
                (size * random.random(rows) ** power).astype(int) for size, power in zip(sizes, (1.5, 2.5))
            )
            targets = np.where(random.random(rows) < 0.3, targets - targets % 50 + sources % 50, targets)
            columns = [
                pc.binary_join_element_wise(prefix, pa.array(name[nodes]).cast(pa.string()), "")
                for prefix, name, nodes in zip(("user", "item"), names, (sources, targets))
            ]
            pyarrow.csv.write_csv(pa.table(columns, ["source", "target"]), file, options)
    partial.rename(path)
    return str(path)
