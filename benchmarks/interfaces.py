"""Every command and option on two cores: through the API, the command line, and that with a cluster."""

import warnings

import numpy as np
import pandas as pd

import dlinkpred
from benchmarks import data
from benchmarks.timing import command, small_cluster, timed

_STORE, _MODEL, _AUTO, _OUT = (
    str(data.SCRATCH / place) for place in ("store", "model", "auto", "out.parquet")
)


def _words(options):
    for name, value in options.items():
        if name == "parameters":
            yield from (f"--set={setting}" for setting in value)
        else:
            yield f"--{name.replace('_', '-')}={value}"


def _three_ways(address, name, *arguments, **options):
    def call():
        result = getattr(dlinkpred, name)(*arguments, **options)
        return result.count if name == "concepts" else result

    words = name, *arguments, *_words(options)
    words += ("--count",) * (name == "concepts")
    api, embedded = timed(call, threads=2)[1], command(*words)
    clustered = command(*words, "--scheduler", address)
    return {
        "API, s": api,
        "command line, s": embedded.seconds,
        "cluster, s": clustered.seconds,
        "MB": embedded.megabytes,
    }


def _commands(name):
    (path, kind), network, job = data.file_of(name), data.network(name), data.SCRATCH / "job.toml"
    job.write_text(f"command = 'evaluate'\ninput = '{_STORE}'\nmethod = ['l3', 'pa']\nrepeats = 2\n")
    fit = {"method": "mf-nss", "parameters": ["epochs=10"], "save_model": _MODEL}
    return [
        ("ingest", [path], {"output": _STORE, "kind": kind}),
        ("stats", [_STORE], {}),
        ("concepts", [_STORE], {}),
        ("predict", [_STORE], {"output": _OUT, **fit}),
        ("score", [_MODEL], {"output": _OUT}),
        ("explain", [_MODEL, network.sources.texts[0].as_py(), network.targets.texts[1].as_py()], {}),
        ("similar", [_MODEL], {"output": _OUT}),
        ("embeddings", [_MODEL], {"output": _OUT}),
        ("suspects", [_STORE], {"output": _OUT, "method": "l3"}),
        ("evaluate", [_STORE], {"method": "l3", "repeats": 2}),
        ("run", [job], {}),
    ]


def commands():
    with small_cluster() as (address, _):
        for network in ("gpcr", "sider", "astroph"):
            for name, arguments, options in _commands(network):
                yield {"network": network, "command": name} | _three_ways(
                    address, name, *arguments, **options
                )


def _rich_files(links):
    """A made-up network with random times, weights and types; its targets' tags; and ten new sources."""
    rows, random = pd.read_csv(data.power_law(links)), np.random.default_rng(0)
    rows["time"], rows["stars"] = np.arange(len(rows)), random.integers(1, 6, len(rows))
    rows["type"] = random.choice(["buys", "views"], len(rows))
    tags = pd.DataFrame({"item": rows.target.unique().repeat(5)})
    tags["tag"] = [f"tag{number}" for number in random.integers(50, size=len(tags))]
    is_new = rows.source.isin(rows.source[:10])
    tables = {"rich": rows[~is_new], "tags": tags, "new": rows.loc[is_new, ["source", "target"]]}
    for name, table in tables.items():
        table.to_parquet(path := data.SCRATCH / f"{name}.parquet", index=False)
        yield str(path)


def _option_jobs(links):
    path, tags, new = _rich_files(links)
    fits = (
        {"save_model": _AUTO},
        {"time": "time"},
        {"weight": "stars"},
        {"positive": "stars >= 3"},
        {"type": "type", "predict": "buys"},
        {"target_side": tags},
    )
    splits = {"split": "time", "time": "time"}, {"split": "last", "time": "time"}, {"split": "nodes"}
    selections = {}, {"per": "target"}, {"reasons": 3}, {"rank_by": "lift"}, {"new": new}
    yield from (("predict", path, options, {"output": _OUT}) for options in fits)
    yield from (("score", _AUTO, options, {"output": _OUT}) for options in selections)
    yield "suspects", path, {}, {"output": _OUT}
    yield from (("evaluate", path, options, {"method": "l3", "repeats": 1}) for options in splits)


def options():
    """With `auto`, but for the splits."""
    warnings.simplefilter("ignore", dlinkpred.DataWarning)
    with small_cluster() as (address, _):
        for links in (25_000, 200_000):
            for name, source, shown, more in _option_jobs(links):
                job = " ".join([name, *_words(shown)]).replace(f"{data.SCRATCH}/", "")
                yield {"links": links, "job": job} | _three_ways(address, name, source, **shown, **more)
