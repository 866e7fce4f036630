import bz2
import gzip
import lzma
import pickle
import subprocess
import sys
import threading
import zipfile
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import fsspec
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from dlinkpred.errors import InputError
from dlinkpred.io.readers import open_source
from dlinkpred.options.reading import ReadOptions
from tests.readers.reading import read

PAIRS = [(f"u{n}", str(n % 7)) for n in range(400)]
TEXT = ("user,item\n" + "".join(f"{a},{b}\n" for a, b in PAIRS)).encode()
TABLE = pa.table({"user": [a for a, _ in PAIRS], "item": [int(b) for _, b in PAIRS]})
COMPRESSORS = {
    "gz": gzip.compress,
    "bz2": bz2.compress,
    "xz": lzma.compress,
    "zst": partial(pa.compress, codec="zstd", asbytes=True),
}


@pytest.mark.parametrize("ending", COMPRESSORS)
def test_compressed_files_stream(write, small_pieces, ending):
    packed = COMPRESSORS[ending](TEXT)
    content = read(write(packed, f"a.csv.{ending}"))
    assert content.pairs == PAIRS and content.pieces > 3 and not content.source.portable
    with pytest.raises(InputError, match="cannot read"):
        read(write(packed[:-20], f"a.csv.{ending}"))


def test_zip_archives(tmp_path):
    path = tmp_path / "a.zip"
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("data/links.csv", TEXT)
    assert read(path).pairs == PAIRS
    with zipfile.ZipFile(path, "a") as archive:
        archive.writestr("README", "about")
    assert read(path).pairs == PAIRS
    with zipfile.ZipFile(path, "a") as archive:
        archive.writestr("data/more.csv", TEXT)
    with pytest.raises(InputError, match=r"as in zip://data/links\.csv::"):
        read(path)
    assert read(f"zip://data/links.csv::{path}").pairs == PAIRS


def test_globs_and_lists(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "b.csv").write_text("User;Item\nc;d\n")
    (tmp_path / "a[1].csv").write_text("user,item\na,b\n")
    content = read("*.csv")
    assert content.pairs == read(["a[1].csv", "b.csv"]).pairs == [("a", "b"), ("c", "d")]
    assert content.source.files == (str(tmp_path / "a[1].csv"), str(tmp_path / "b.csv"))
    (tmp_path / "c.csv").write_text("item,user\nf,e\n")
    with pytest.raises(InputError, match="give `source` and `target`"):
        read("*.csv")
    assert read("*.csv", source="user", target="item").pairs[-1] == ("e", "f")


@pytest.mark.parametrize(
    ("name", "message"), [("a.csv", "does not exist"), ("*.csv", "no file"), ("", "folder")]
)
def test_missing_files(tmp_path, name, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path / name)


@pytest.mark.parametrize(("group_rows", "portable"), [(20, True), (400, False)])
def test_parquet_pieces_are_bounded(tmp_path, small_pieces, group_rows, portable):
    pq.write_table(TABLE, tmp_path / "a.parquet", row_group_size=group_rows)
    source = open_source(tmp_path / "a.parquet", ReadOptions(where="item >= 0"))
    pieces = [pickle.loads(pickle.dumps(piece)) for piece in source.pieces]
    assert source.portable == portable and max(len(piece().table) for piece in pieces) <= 50
    assert read(tmp_path / "a.parquet").pairs == PAIRS


def test_a_folder_of_parquet_files(tmp_path):
    for name, part in {"0": TABLE[:100], "1": TABLE[100:], "2": TABLE[:0], ".hidden": TABLE}.items():
        pq.write_table(part, tmp_path / f"{name}.parquet")
    (tmp_path / "_SUCCESS").touch()
    assert read(tmp_path).pairs == PAIRS


def test_another_file_system(small_pieces):
    filesystem = fsspec.filesystem("memory")
    filesystem.pipe("/readers/a.csv", TEXT)
    content = read("memory://readers/*.csv")
    filesystem.rm("/readers", recursive=True)
    assert content.pairs == PAIRS and not content.source.portable


def test_a_web_server_and_no_credentials_in_messages(tmp_path):
    (tmp_path / "a.csv.gz").write_bytes(gzip.compress(TEXT))
    (tmp_path / "bad.csv").write_bytes(TEXT + b"a,b,c\n")
    pq.write_table(TABLE, tmp_path / "a.parquet")
    with ThreadingHTTPServer(
        ("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path)
    ) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        url = f"http://me:secret@127.0.0.1:{server.server_port}/{{}}?token=secret"
        try:
            assert read(url.format("a.csv.gz")).pairs == read(url.format("a.parquet")).pairs == PAIRS
            for name, cause in (("bad.csv", "line 402"), ("absent.csv", "does not exist")):
                with pytest.raises(InputError, match=cause) as raised:
                    read(url.format(name))
                assert name in str(raised.value) and "secret" not in str(raised.value)
        finally:
            server.shutdown()


def test_plain_inputs_import_no_large_library(tmp_path):
    (tmp_path / "a.csv").write_text('# note\nuser,item,n\n"a", b,1\n,c,1\n\'=d,e\n')
    (tmp_path / "b.tsv.gz").write_bytes(gzip.compress(TEXT.replace(b",", b"\t")))
    pq.write_table(TABLE, tmp_path / "c.parquet")
    script = """
import sys
from dlinkpred.options.reading import ReadOptions
from dlinkpred.io.readers import open_source
[piece() for piece in open_source(sys.argv[1], ReadOptions()).pieces]
print(*{"pandas", "pyarrow.dataset", "networkx", "scipy.sparse", "sqlglot", "openpyxl"} & set(sys.modules))
"""
    assert subprocess.check_output([sys.executable, "-c", script, f"{tmp_path}/*"]).strip() == b""
