"""Rows and columns that describe the links, and are no ids."""

import pytest

from tests.readers.reading import drain, open_pairs, read

BODY = "u1,7,4.5,2024-01-31\nu2,8,3,2024-02-01\n"


@pytest.mark.parametrize(
    "units",
    ["-,-,stars,day", ",,stars,", "(id),(id),(1-5),(ISO 8601)", "string,int,float,date", "[-],,[kg],"],
)
def test_a_row_of_units_is_skipped_and_named(write, units):
    content = read(write(f"user,item,rating,date\n{units}\n{BODY}"), where="rating > 1")
    assert content.pairs == [("u1", "7"), ("u2", "8")]
    assert "line 2 skipped as a row of units" in content.notes


@pytest.mark.parametrize(
    "rows",
    [
        "ann,tea\n1,2\n3,4",
        "text,string\nword,letter",
        "(1 2),(1 3)\n(1 3),(2 3)",
        "(+)-catechin,(R)-warfarin\nzinc,iron",
        "(none),tea\nann,jam",
        "(a),(b)",
    ],
)
def test_an_odd_first_link_is_kept(write, rows):
    assert read(write(f"source,target\n{rows}\n")).pairs == [
        tuple(row.split(",")) for row in rows.split("\n")
    ]


def test_empty_columns_do_not_make_a_link_a_row_of_units(write):
    assert len(read(write("user,item,note,more\nann,tea,,\nu1,7,x,y\nu2,8,x,y\n")).pairs) == 3


def test_pairs_that_are_asked_about_keep_every_row(write):
    assert len(drain(open_pairs(write("user,item\n-,-\nu1,7\n"), ("user", "item"))).pairs) == 2


@pytest.mark.parametrize(
    ("header", "columns"),
    [
        ("date,rating,item,user", ("item", "user")),
        ("Timestamp,user,item,rating", ("user", "item")),
        ("user,weight,item,note", ("user", "item")),
        (",time,user,item", ("user", "item")),
    ],
)
def test_times_and_weights_are_passed_over_in_the_search_for_ids(write, header, columns):
    assert read(write(f"{header}\n5,6,7,8\n"), header=True).source.columns == columns
