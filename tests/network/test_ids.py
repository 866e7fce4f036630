"""The hash table of ids against a dict."""

import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from dlinkpred.errors import InputError
from dlinkpred.graph import ids
from dlinkpred.graph.ids import Ids, factorize
from dlinkpred.io.escaping import escape_cells, unescape_cells

# Few letters, so that strings repeat and differ only late, in length or by a zero byte.
TEXTS = st.lists(
    st.builds(str.__add__, st.sampled_from(["", "x" * 6, "x" * 15]), st.text("a\0é", max_size=4)) | st.text(),
    max_size=200,
)


@given(TEXTS, st.integers(0, 3))
def test_strings_are_numbered_by_their_first_appearance(texts, skipped):
    numbers, distinct = factorize(pa.array(texts, pa.string())[skipped:])
    assert distinct.to_pylist() == list(dict.fromkeys(texts[skipped:]))
    assert [distinct[number].as_py() for number in numbers] == texts[skipped:]


@given(TEXTS, TEXTS)
def test_a_nodes_number_is_its_place_in_byte_order(known, asked):
    nodes = Ids.of_distinct(pa.array(set(known), pa.string()))
    places = {text: place for place, text in enumerate(sorted(set(known), key=str.encode))}
    found = nodes.numbers(pa.chunked_array([asked, known], pa.string()))
    assert found.tolist() == [places.get(text, -1) for text in asked + known]


def test_many_ids_that_are_nearly_alike():
    texts = [
        f"{prefix}{number}" for prefix in ("", "MESH:D", "https://example.org/") for number in range(30_000)
    ]
    numbers = Ids(pa.array(texts[::2])).numbers(pa.array(texts))
    assert numbers[::2].tolist() == list(range(45_000)) and (numbers[1::2] == -1).all()


def test_only_distinct_ids_count_toward_the_limit_on_their_text(monkeypatch):
    monkeypatch.setattr(ids, "_MOST_BYTES", 250)
    assert len(ids.union([pa.array(["x" * 100])] * 8)) == 1
    with pytest.raises(InputError, match="2 GB"):
        ids.union([pa.array([letter * 100]) for letter in "xyz"])


@given(st.lists(st.text("'=+-@1.a\t", max_size=4)))
def test_escaping_is_undone_exactly_and_leaves_no_formula(texts):
    escaped, _ = escape_cells(pa.array(texts, pa.string()))
    assert unescape_cells(escaped).to_pylist() == texts
    for cell in escaped.to_pylist():
        if cell.startswith(tuple("=+-@\t")):
            assert abs(float(cell)) >= 0
