import pytest

from tests.networks import cut_small


@pytest.fixture
def small_blocks(monkeypatch):
    cut_small(monkeypatch)
