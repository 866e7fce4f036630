import ntpath
from pathlib import PureWindowsPath

import pytest
from fsspec.implementations.local import LocalFileSystem

from dlinkpred import InputError, storage
from dlinkpred.io import output
from dlinkpred.storage import files, locations


@pytest.fixture
def probed(monkeypatch):
    """Spells paths as Windows does, on a disk that has only C:\\data. Gives the folders that are probed."""
    folders = []
    for module in (locations, files):
        monkeypatch.setattr(module, "locate", lambda url: (LocalFileSystem(), str(url)))
    monkeypatch.setattr(locations, "realpath", ntpath.normpath)
    monkeypatch.setattr(locations, "PurePath", PureWindowsPath)
    monkeypatch.setattr(files, "exists", lambda url: url in ("C:/", "C:/data"))
    monkeypatch.setattr(storage, "write_bytes", lambda url, _: folders.append(storage.parent(url)))
    return folders


@pytest.mark.parametrize(
    ("file", "folder"),
    [
        (r"C:\data\out.csv", "C:/data"),
        (r"C:\data\new\deep\out.csv", "C:/data"),
        (r"C:\out.csv", "C:/"),
        (r"Z:\unplugged\out.csv", "Z:/"),
    ],
)
def test_the_write_check_probes_the_nearest_folder(probed, file, folder):
    output.check_output(file)
    assert probed == [folder]


@pytest.mark.usefixtures("probed")
def test_an_output_inside_an_input_is_refused():
    with pytest.raises(InputError, match="would overwrite"):
        output.check_apart(r"C:\data\store\out.csv", [r"C:\data\store"])
