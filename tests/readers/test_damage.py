"""Damaged and oversized input gives a network or an InputError, and soon."""

import gzip
import json
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import pytest
import scipy.io
import scipy.sparse
from hypothesis import given
from hypothesis import strategies as st

from dlinkpred.errors import InputError
from dlinkpred.io.readers import limits
from tests.readers.reading import read

SOUND = {
    "a.csv": '# note\nTitle\nuser,item,n\n"a, b",x,5\r\nc,"y\nz",2\n\nd,x,3\n',
    "a.tsv": "# FromNodeId\tToNodeId\n1\t2\n3 4\n5\t6\n",
    "out.a": "% bip unweighted\n1 2 \n3  4\n",
    "ratings.dat": "1::2::5::9\n3::4::2::9\n",
    "a.dat": "1 2 3\n4\n\n5 6\n",
    "matrix.txt": "\tx\ty\tz\na\t1\t0\t0\nb\t0\t1\t1\n",
    "a.net": '*Vertices 3 1\n1 "a b"\n2 c\n3 d\n*Edges\n1 2 5\n*Arcslist\n1 2 3\n*Matrix\n0 1\n',
    "a.cxt": "B\n\n2\n2\n\na\nb\nx\ny\nX.\n.X\n",
    "a.gml": 'graph [ node [ id 1 label "a" ] node [ id 2 ] edge [ source 1 target 2 ] ]',
    "a.mtx": "%%MatrixMarket matrix coordinate real general\n2 3 2\n1 2 1.5\n2 3 1\n",
}
SPLINTERS = [bytes([byte]) for byte in b"\n\r\t ,;\"'#%*-019xX.\0\xff\x1f"] + [
    b"",
    b"::",
    b"9" * 25,
    *(text.encode() for text in "\ufeff\u00a0²٣\u2028"),
]
edits = st.lists(st.tuples(st.integers(0, 90), st.integers(0, 12), st.sampled_from(SPLINTERS)), max_size=5)


@pytest.mark.parametrize("name", SOUND)
@given(edits=edits)
def test_damage_never_gives_a_traceback(write, name, edits):
    content = SOUND[name].encode()
    for position, length, splinter in edits:
        position %= len(content) + 1
        content = content[:position] + splinter + content[position + length :]
    with suppress(InputError):
        assert all(source and target for source, target in read(write(content, name)).pairs)


WORDS = "n user ( ) , 1 -2.5 'a' = < AND OR NOT IN IS NULL TRUE LIKE BETWEEN *"


@given(st.lists(st.sampled_from(WORDS.split())))
def test_damaged_conditions_never_give_a_traceback(write, words):
    with suppress(InputError):
        read(write("user,item,n\na,x,5\n"), where=" ".join(words))


@pytest.mark.skipif(sys.platform != "linux", reason="needs a cap on a process's memory")
def test_limits_are_enforced_within_a_second_and_2_gb(write):
    entities = "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(12))
    rows = b"user,item\n" + b"a,b\n" * 50_000
    endless = gzip.compress(b"x" * 2**24, 1) * 200
    banner = "%%MatrixMarket matrix coordinate pattern general\n"
    cases = [
        ("a.csv.gz", endless, "line 1: the line is longer"),
        ("b.csv.gz", gzip.compress(rows) + endless, "line 50002: the line is longer"),
        ("a.csv", rows + b"x" * (limits.MAX_LINE_BYTES + 1) + b",y\n", "line 50002: the line is longer"),
        ("b.csv", rows + b"x" * (limits.MAX_ID_BYTES + 1) + b",y\n", "line 50002: an id is longer"),
        ("c.csv", b"a," * 2_000_000 + b"a\n", "more columns than"),
        ("a.net.gz", endless, "line 1: the line is longer"),
        ("a.net", "*Vertices 999999999999\n", "nodes are declared"),
        ("a.cxt", "B\n\n999999999\n999999999\n\na\n", "more lines"),
        ("a.mtx", banner + "999999999999 5 1\n1 1\n", "nodes are declared"),
        ("b.mtx", banner + "5 6 999999999999\n1 1\n", "declares 999,999,999,999 entries"),
        ("a.graphml", f'<!DOCTYPE g [<!ENTITY e0 "x">{entities}]><graphml>&e12;</graphml>', "entities"),
    ]
    script = """
import json, resource, sys, time
import networkx, scipy.io
from dlinkpred.errors import InputError
from tests.readers.reading import read
resource.setrlimit(resource.RLIMIT_DATA, (2**31, 2**31))
for path in sys.argv[1:]:
    start = time.process_time()
    try:
        read(path)
    except InputError as error:
        print(json.dumps([str(error), time.process_time() - start]))
"""
    paths = [write(content, name) for name, content, _ in cases]
    output = subprocess.check_output([sys.executable, "-c", script, *paths], cwd=Path(__file__).parents[2])
    for (name, _, expected), line in zip(cases, output.splitlines(), strict=True):
        message, seconds = json.loads(line)
        assert expected in message and seconds < 1, name


def test_a_matrix_may_not_declare_any_size():
    with pytest.raises(InputError, match="above the limit"):
        read(scipy.sparse.coo_array((10**12, 5)))


@pytest.mark.parametrize("position", [176, 180, 208])
def test_a_corrupt_matlab_file_is_an_error(tmp_path, position):
    scipy.io.savemat(path := tmp_path / "a.mat", {"net": scipy.sparse.csc_array(scipy.sparse.eye(3, 4))})
    content = path.read_bytes()
    path.write_bytes(content[:position] + b"\x7f\x7f\0\x7f" + content[position + 4 :])
    with pytest.raises(InputError, match="not valid MATLAB"):
        read(path)
