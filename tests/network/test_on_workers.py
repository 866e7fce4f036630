"""Inputs on a cluster inside this process, with two workers."""

import dask.array as da
import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from distributed import Client

import dlinkpred
from dlinkpred.graph.blocks import Block
from dlinkpred.graph.keys import LinkList
from dlinkpred.io import pieces
from dlinkpred.io.new_links import with_new_links
from dlinkpred.io.numbering import Encoded
from dlinkpred.io.readers import LinkRows

pytestmark = pytest.mark.filterwarnings("ignore::dlinkpred.DataWarning")

RANDOM = np.random.default_rng(0)
TABLE = pd.DataFrame({name: RANDOM.integers(1, 40, 3000) for name in ("source", "target", "time", "weight")})
TABLE["type"] = RANDOM.choice(["a", "b"], len(TABLE))
MATRIX = RANDOM.integers(0, 3, (30, 20))


@pytest.fixture(scope="module")
def client():
    settings = {"processes": False, "dashboard_address": None, "set_as_default": False}
    with Client(n_workers=2, threads_per_worker=1, **settings) as client:
        yield client


@pytest.mark.parametrize("form", ["table", "array"])
def test_a_dask_input_never_passes_through_the_client(client, monkeypatch, form):
    plain = TABLE[["source", "target"]] if form == "table" else MATRIX
    expected = dlinkpred.read(plain, kind="bipartite").fingerprint
    data = dd.from_pandas(plain, npartitions=3) if form == "table" else da.from_array(plain, 10)
    monkeypatch.setattr(pieces, "_Read", lambda rows: pytest.fail("rows reached the client"))
    gathered, gather = [], client.gather
    monkeypatch.setattr(
        client, "gather", lambda *given, **more: gathered.append(gather(*given, **more)) or gathered[-1]
    )
    with client.as_current():
        network = dlinkpred.read(data, kind="bipartite")
        assert all(block.future for block in network.links.blocks) and network.fingerprint == expected
    results = [item for found in gathered for item in (found if isinstance(found, list) else [found])]
    assert results and not any(isinstance(item, LinkRows | Encoded | LinkList | Block) for item in results)


@pytest.mark.parametrize("kind", ["bipartite", "directed"])
def test_every_option_gives_the_same_network_on_workers(client, small_blocks, tmp_path, kind):
    TABLE[:300].to_csv(tmp_path / "links.csv", index=False)
    options = {"time": "time", "weight": "weight", "type": "type", "predict": "a", "positive": "weight > 9"}
    options["side" if kind == "directed" else "source_side"] = (
        range(20, 50),
        da.from_array(MATRIX[:, :3], 10),
    )

    def fingerprints():
        network = dlinkpred.read(tmp_path / "links.csv", kind=kind, **options)
        return network.before(20).fingerprint, with_new_links(network, [(77, 3)]).network.fingerprint

    expected = fingerprints()
    with client.as_current():
        assert fingerprints() == expected
