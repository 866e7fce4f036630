import functools
import logging
import signal
from contextlib import ExitStack

import pytest

from dlinkpred.bicliques import search
from dlinkpred.graph import links
from dlinkpred.io.readers import limits
from dlinkpred.scoring import scores
from tests.cluster import jobs
from tests.cluster.processes import Cluster
from tests.servers import aws, s3  # noqa: F401 (fixtures)


@pytest.fixture(scope="package", autouse=True)
def _hears_interrupts():
    """A test run in a shell's background ignores Ctrl-C, and so would the commands that it starts."""
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, previous)


@pytest.fixture(scope="package")
def _clusters(tmp_path_factory):
    """Gives the cluster of a name, which starts on first use and serves every test that follows."""
    with ExitStack() as stack:
        yield functools.cache(lambda name: stack.enter_context(Cluster(tmp_path_factory.mktemp(name))))


@pytest.fixture
def cluster(_clusters):
    """A scheduler with three worker processes."""
    cluster = _clusters("standing")
    cluster.fill_up(3)
    cluster.take_ran()
    return cluster


@pytest.fixture
def empty_cluster(_clusters):
    """A scheduler without workers."""
    yield (cluster := _clusters("spare"))
    cluster.kill_workers()
    cluster.take_ran()


@pytest.fixture(scope="package")
def network(tmp_path_factory):
    return jobs.write_network(tmp_path_factory.mktemp("input") / "links.csv")


@pytest.fixture(scope="package")
def undisturbed(network, tmp_path_factory):
    """The output of `predict` with `jobs.MF` on one thread."""
    output = tmp_path_factory.mktemp("undisturbed") / "out.csv"
    return jobs.written(output, "predict", network, *jobs.MF, "--threads", 1)


@pytest.fixture
def in_pieces(monkeypatch):
    """Cuts the small network into several pieces, blocks, search rounds and ranking tasks."""
    monkeypatch.setattr(limits, "PIECE_BYTES", 6000)
    monkeypatch.setattr(links, "BLOCK_SIZE", 800)
    monkeypatch.setattr(search, "TASK_STEPS", 20_000)
    monkeypatch.setattr(scores, "_PAIRS_A_TASK", 2000)


@pytest.fixture
def notes(caplog):
    """What jobs in this process tell their user."""
    caplog.set_level(logging.INFO, "dlinkpred")
    return caplog
