import numpy as np
import pandas as pd
import pytest

import dlinkpred
from dlinkpred.io.new_links import with_new_links
from tests.network.looking import named_rows, side_rows
from tests.networks import ALL_KINDS

pytestmark = pytest.mark.filterwarnings("ignore::dlinkpred.DataWarning")


def ratings(seed, sources, count):
    random = np.random.default_rng(seed)
    columns = {"user": sources, "item": 15, "day": 28, "stars": 5}
    table = pd.DataFrame({name: random.integers(1, size + 1, count) for name, size in columns.items()})
    return table.assign(day=pd.to_datetime("2020-01-01") + pd.to_timedelta(table.day, "D"))


@pytest.mark.parametrize("kind", ALL_KINDS)
@pytest.mark.parametrize("columns", [{}, {"weight": "stars"}, {"time": "day", "weight": "stars"}])
def test_the_network_is_that_of_both_tables_with_the_old_numbers(tmp_path, small_blocks, kind, columns):
    old, new = ratings(0, 15, 200), ratings(1, 25, 40).query("user != item")
    options = {"kind": kind, "source": "user", "target": "item", "positive": "stars > 2", **columns}
    options["source_side" if kind == "bipartite" else "side"] = [(1, "red"), (2, "red")]
    dlinkpred.ingest(old, tmp_path, **options)
    before, whole = dlinkpred.read(tmp_path), dlinkpred.read(pd.concat([old, new]), **options)
    network, rows = with_new_links(before, new)
    for name in ("links", "history", "absent", "absent_history"):
        assert named_rows(network, getattr(network, name)) == named_rows(whole, getattr(whole, name))
    assert side_rows(network) == side_rows(whole)
    assert network.sources.values[: len(before.sources)] == before.sources.values
    assert set(network.sources.take(rows).values.to_pylist()) == set(new.user)


def test_bare_pairs_are_the_latest_links_and_have_the_mean_weight():
    old = dlinkpred.read([("a", "x", 5, 1), ("b", "y", 7, 3)], target=2, time=3, weight=4)
    with pytest.warns(dlinkpred.DataWarning, match="1 to unknown targets"):
        network, rows = with_new_links(old, [("c", "x"), ("a", "z")])
    *_, (source, _, time, weight) = named_rows(network, network.links)
    assert (source, time > 7, weight, rows.tolist(), network.shape) == ("c", True, 2, [0, 2], (3, 2))


def test_without_direction_either_end_may_be_new():
    network, rows = with_new_links(dlinkpred.read([("a", "b")], kind="unipartite"), [("a", "c")])
    assert (network.n_links, network.sources.take(rows).texts.to_pylist()) == (2, ["a", "c"])


def test_links_of_which_none_is_usable_are_refused():
    with pytest.raises(dlinkpred.InputError, match="no link to a target of the model; 1 rows to unknown"):
        with_new_links(dlinkpred.read([("a", "x")]), [("b", "y")])


@pytest.mark.parametrize(("value", "options"), [(None, {"time": 3}), (0, {})])
def test_no_refusal_advises_an_option_that_new_links_lack(value, options):
    with pytest.raises(dlinkpred.InputError, match=r"(drop such rows|or that column)$"):
        with_new_links(dlinkpred.read([("a", "x", 1)], **options), [("b", "x", value)])
