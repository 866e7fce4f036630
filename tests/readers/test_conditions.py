import sqlite3
from datetime import UTC, date, datetime

import pyarrow as pa
import pytest

from dlinkpred.errors import InputError
from tests.readers.reading import read

NAMES = ("user", "item", "rating", "kind", "big")
ROWS = [
    ("a", "x", 4.5, "cure", 9007199254740993),
    ("b", "x", 10.0, "it's", 9007199254740992),
    ("c", "c", None, None, -3),
    ("d", "y", 2.0, "cause", 0),
]


@pytest.mark.parametrize(
    "condition",
    [
        "rating >= 4.5",
        "4.5 < RATING",
        "rating <> 2",
        "NOT rating > 3",
        "kind = 'it''s'",
        "kind != 'cure'",
        "kind IS NULL",
        "kind IS NOT NULL AND (rating < 3 OR rating = 1e1)",
        "kind IN ('cure', 'cause') OR big < -2.5",
        "kind NOT IN ('cure')",
        "rating NOT BETWEEN 2 AND 5",
        "kind LIKE 'c%e'",
        "kind NOT LIKE 'cu%'",
        "big = 9007199254740993",
        "user != item",
        '"big" < rating',
    ],
)
def test_conditions_agree_with_sqlite_on_text_and_on_typed_columns(write, condition):
    database = sqlite3.connect(":memory:")
    database.execute(f"CREATE TABLE links ({', '.join(NAMES)})")
    database.executemany("INSERT INTO links VALUES (?, ?, ?, ?, ?)", ROWS)
    expected = database.execute(f"SELECT user, item FROM links WHERE {condition}").fetchall()
    database.close()
    text = "\n".join(",".join("" if cell is None else str(cell) for cell in row) for row in [NAMES, *ROWS])
    assert read(write(text), where=condition).pairs == expected
    assert read(pa.table(dict(zip(NAMES, zip(*ROWS)))), where=condition).pairs == expected


def test_dates_booleans_and_narrow_floats():
    table = pa.table(
        {
            "a": ["p", "q"],
            "b": ["x", "y"],
            "day": [date(2020, 1, 1), date(2021, 1, 1)],
            "ok": [False, True],
            "score": pa.array([1.0, 4.1], pa.float32()),
        }
    )
    for condition in ("day > '2020-06-01'", "ok", "ok = 1", "score >= 4.1"):
        assert read(table, where=condition).pairs == [("q", "y")]


def test_a_decimal_comma_is_read_unless_it_could_mark_thousands(write):
    assert read(write("user;item;n\na;x;4,5\nb;y;NA\nc;z;4\n"), where="n > 4").pairs == [("a", "x")]
    with pytest.raises(InputError, match=r"line 2: .*'1,234'"):
        read(write("user;item;n\na;x;1,234\n"), where="n > 4")


def test_a_point_beside_decimal_commas_is_refused_if_it_could_mark_thousands(write):
    with pytest.raises(InputError, match=r"line 3: .*'1.234'.* thousands"):
        read(write("user;item;n\na;x;12,5\nb;y;1.234\n"), where="n > 4")
    assert read(write("user;item;n\na;x;12,5\nb;y;0.234\nc;z;1.5\n"), where="n > 4").pairs == [("a", "x")]


def test_positive_marks_the_rows_that_where_keeps(write):
    content = read(write("user,item,n\na,x,5\nb,x,2\nc,x,\nd,x,5\n"), where="user != 'd'", positive="n > 4")
    assert [(row["source"], row["positive"]) for row in content.rows] == [
        ("a", True),
        ("b", False),
        ("c", False),
    ]


@pytest.mark.parametrize(
    "condition",
    [
        "",
        "n >",
        "n > 1; DROP TABLE links",
        "n IN (SELECT 1)",
        "__import__('os').getcwd() = 'x'",
        "1 = 1",
        "n = NULL",
        "user = alice",
        "user = 'open",
        "(" * 500 + "n > 1" + ")" * 500,
    ],
    ids=lambda condition: condition[:20],
)
def test_anything_else_is_refused(write, condition):
    with pytest.raises(InputError, match="`where`"):
        read(write("user,item,n\na,x,5\n"), where=condition)


DAYS = [
    datetime(2016, 12, 31, 23, tzinfo=UTC),
    datetime(2017, 1, 1, tzinfo=UTC),
    datetime(1999, 1, 1, tzinfo=UTC),
]
TIMES = {
    "seconds": [int(day.timestamp()) for day in DAYS],
    "milliseconds": [1000 * int(day.timestamp()) for day in DAYS],
    "timestamps": DAYS,
    "dates": [day.date() for day in DAYS],
    "yyyymmdd": [int(f"{day:%Y%m%d}") for day in DAYS],
}


@pytest.mark.parametrize("form", TIMES)
def test_dates_compare_as_dates(write, form):
    table = pa.table({"user": ["a", "b", "c"], "item": ["x"] * 3, "timestamp": TIMES[form]})
    for data in table, write(table.to_pandas().to_csv(index=False)):
        assert read(data, where="timestamp < '2017-01-01'").pairs == [("a", "x"), ("c", "x")]


@pytest.mark.parametrize(
    "condition", ["year < '2017-01-01'", "year < '2017'", "day > 5", "user < '2017-01-01'"]
)
def test_a_comparison_of_unlike_types_is_refused(write, condition):
    with pytest.raises(InputError, match="`where`"):
        read(write("user,item,year,day\na,x,2016,2016-01-01\n"), where=condition)
