import pytest

from dlinkpred.io.readers import limits


@pytest.fixture(scope="session")
def write(tmp_path_factory):
    """Writes text or bytes, exactly as given, to a file in a new folder."""

    def write(content, name="links.csv"):
        path = tmp_path_factory.mktemp("input") / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return write


@pytest.fixture
def small_pieces(monkeypatch):
    monkeypatch.setattr(limits, "PIECE_BYTES", 500)
    monkeypatch.setattr(limits, "PIECE_ROWS", 50)
