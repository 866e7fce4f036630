import numpy as np
import pyarrow as pa
import pyarrow.csv
import pytest
from hypothesis import given
from hypothesis import strategies as st

from dlinkpred.errors import InputError
from dlinkpred.io.escaping import escape_cells, unescape_cells
from dlinkpred.io.readers import read_ids
from tests.readers.reading import drain, open_pairs


@pytest.mark.parametrize(
    "text",
    [
        "note,Ware,Wer\nx,b,a\ny,d,c\nz,b,a\n",
        "source,target,score,rank\na,b,1,1\nc,d,0,1\na,b,0,2\n",
        "a\tb\nc\td\na\tb\n",
    ],
)
def test_pairs_use_the_inputs_columns_or_the_first_two(write, text):
    assert drain(open_pairs(write(text), ("wer", "ware"))).pairs == [("a", "b"), ("c", "d"), ("a", "b")]


def test_a_row_without_an_id_keeps_its_place(write):
    assert drain(open_pairs(write("user,item\na,\n\nb,c\n"), ("user", "item"))).pairs == [
        ("a", ""),
        ("b", "c"),
    ]


def test_pairs_in_memory():
    for pairs in ([(1, 2), (0, 1)], np.array([[1, 2], [0, 1]])):
        assert drain(open_pairs(pairs, ("user", "item"))).pairs == [("1", "2"), ("0", "1")]


def test_pairs_that_stand_for_links_respect_labels(write):
    path = write("user,item,label\na,x,1\nb,y,0\n")
    with pytest.raises(InputError, match="`test_where='label = 1'`"):
        open_pairs(path, ("user", "item"), links=True)
    assert drain(open_pairs(path, ("user", "item"), "label = 1", links=True)).pairs == [("a", "x")]


def test_ids(write):
    path = write('\ufeff007\r\n\r\n Ann Lee \n# note\n#tag\n"a, b"\n\'=1\nNA')
    assert read_ids(path).to_pylist() == ["007", "Ann Lee", "#tag", "a, b", "=1", "NA"]
    assert read_ids([7, " a"]).to_pylist() == ["7", "a"]
    assert read_ids([]).type == pa.string()


def test_formulas_are_escaped_and_numbers_are_not():
    cells = ["=1+1", "@x", "+a", "-2+3", "\tx", "'=1", "-5", "+1.5e3", "'tis", "a=b", "", None]
    escaped, count = escape_cells(pa.array(cells))
    assert (escaped.to_pylist(), count) == (["'" + cell for cell in cells[:6]] + cells[6:], 6)


cells = st.lists(st.text("'=+-@5.e#\"é", min_size=1, max_size=4), min_size=1)


@given(cells)
def test_unescaping_is_the_inverse(texts):
    assert unescape_cells(escape_cells(pa.array(texts))[0]).to_pylist() == texts


@given(cells, st.sampled_from(",\t"))
def test_predictions_read_back(write, texts, delimiter):
    ids, ones = escape_cells(pa.array(texts))[0], [1] * len(texts)
    path = write(b"")
    table = pa.table({"source": ids, "target": ids, "score": ones, "rank": ones})
    pyarrow.csv.write_csv(table, path, pyarrow.csv.WriteOptions(delimiter=delimiter))
    assert drain(open_pairs(path, ("user", "item"))).pairs == list(zip(texts, texts))
