from datetime import UTC, datetime, timedelta, timezone

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from scipy.stats import rankdata

import dlinkpred
from dlinkpred.io.times import parse_time, show_time
from tests.network.looking import named_rows

pytestmark = pytest.mark.usefixtures("small_blocks")

DAYS = np.random.default_rng(0).integers(0, 90, 200)
MOMENTS = [datetime(2020, 1, 1, tzinfo=UTC) + timedelta(int(day)) for day in DAYS]
SPELLINGS = {
    "iso date": lambda moment: f"{moment:%Y-%m-%d}",
    "iso with zone": lambda moment: moment.astimezone(timezone(timedelta(hours=moment.day % 9))).isoformat(),
    "slashes": lambda moment: f"{moment.year}/{moment.month}/{moment.day}",
    "dots": lambda moment: f"{moment:%d.%m.%Y %H:%M}",
    "american": lambda moment: f"{moment.month}/{moment.day}/{moment.year}",
    "british": lambda moment: f"{moment:%d/%m/%Y}",
    "month name": lambda moment: f"{moment:%d %b %Y}",
    "yyyymmdd": lambda moment: int(f"{moment:%Y%m%d}"),
    "seconds": lambda moment: moment.timestamp(),
    "milliseconds": lambda moment: int(moment.timestamp()) * 10**3,
    "nanoseconds": lambda moment: int(moment.timestamp()) * 10**9,
    "date": lambda moment: moment.date(),
    "timestamp": lambda moment: moment,
}


def table_of(times):
    return pd.DataFrame({"user": [f"u{row:03d}" for row in range(len(times))], "item": "tea", "when": times})


def times_of(network):
    return [row[2] for row in named_rows(network, network.links)]


@pytest.mark.parametrize("as_file", [False, True])
@pytest.mark.parametrize("spelling", SPELLINGS)
def test_every_spelling_gives_one_order_and_one_cutoff(tmp_path, spelling, as_file):
    data = table_of(list(map(SPELLINGS[spelling], MOMENTS)))
    if as_file:
        data.to_csv(data := tmp_path / "links.csv", index=False)
    dlinkpred.ingest(data, tmp_path / "store", time="when")
    network = dlinkpred.read(tmp_path / "store")
    times = times_of(network)
    assert (rankdata(times) == rankdata(DAYS)).all()
    assert network.before(parse_time("2020-02-01", network)).n_links == (DAYS < 31).sum()
    assert network.before(parse_time(datetime(2020, 2, 1, 6), network)).n_links == (DAYS <= 31).sum()
    assert [parse_time(show_time(time, network), network) for time in times[:9]] == times[:9]


@pytest.mark.parametrize("form", ["numbers", "timestamps", "text"])
def test_nanoseconds_that_floats_cannot_tell_apart_keep_their_order(form):
    ticks = np.r_[[10**18] * 80, 17 * 10**17 + np.random.default_rng(0).integers(0, 50, 100)]
    stamps = ticks.astype("datetime64[ns]")
    times = {"numbers": ticks, "timestamps": stamps, "text": stamps.astype(str)}[form]
    network = dlinkpred.read(table_of(times), time="when")
    assert (rankdata(times_of(network)) == rankdata(ticks)).all()
    cutoff = parse_time("2023-11-14 22:13:20.000000025", network)
    assert network.before(cutoff).n_links == (ticks < 17 * 10**17 + 25).sum()
    assert show_time(cutoff, network).endswith("000000025")


def test_the_history_keeps_repeats_and_each_link_its_first_time():
    network = dlinkpred.read([("a", "x", 5), ("a", "x", -2), ("b", "x", 3)], time=3)
    assert named_rows(network, network.links) == [("a", "x", -2), ("b", "x", 3)]
    assert named_rows(network, network.history) == [("a", "x", -2), ("a", "x", 5), ("b", "x", 3)]


def test_a_cutoff_of_another_kind_than_the_times_is_refused():
    with pytest.raises(dlinkpred.InputError, match=r"`cutoff` is a date, but .* plain numbers"):
        parse_time("2020-01-01", dlinkpred.read([("a", "x", 2019)], time=3))
    dated = dlinkpred.read([("a", "x", "2019-05-06")], time=3)
    for text in ("2020", "soon", ""):
        with pytest.raises(dlinkpred.InputError, match="`cutoff`"):
            parse_time(text, dated)
    assert parse_time(1500000000000, dated) == 1.5e9


@pytest.mark.parametrize(("cell", "condition"), [("", "day IS NOT NULL"), ("NA", "day != 'NA'")])
def test_a_link_without_a_time_is_refused_and_the_advice_works(tmp_path, cell, condition):
    path = tmp_path / "a.csv"
    path.write_text(f"user,item,day\na,x,2020-01-01\n,x,\nb,y,{cell}\n")
    with pytest.raises(dlinkpred.InputError, match=f"line 4: the link has no time.*{condition}"):
        dlinkpred.read(path, time="day")
    assert dlinkpred.read(path, time="day", where=condition).n_links == 1


@pytest.mark.parametrize("times", [["01/02/2020", "03/04/2020"], ["2020-02-30"], ["noon"], [float("inf")]])
def test_what_is_no_time_or_could_be_two_is_refused(times):
    with pytest.raises(dlinkpred.InputError, match="row 1: when holds"):
        dlinkpred.read(pa.Table.from_pandas(table_of(times)), time="when")


def test_an_unused_time_column_is_named_with_its_option(caplog):
    with caplog.at_level("INFO", "dlinkpred"):
        dlinkpred.read(table_of(MOMENTS))
    assert "times unused (`time='when'` uses them)" in caplog.text


def test_a_month_is_its_first_day():
    network = dlinkpred.read(table_of(["2020-11", "2021-02"]), time="when")
    assert [show_time(time, network) for time in times_of(network)] == ["2020-11-01", "2021-02-01"]
