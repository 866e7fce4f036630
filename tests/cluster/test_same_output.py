"""Where a job runs changes nothing in its output."""

import gc
import re
import subprocess
import sys
import time

import dask
import distributed
import numpy as np
import pandas as pd
import pytest
import sparse

import dlinkpred
from dlinkpred.engine.execution import persist
from dlinkpred.engine.lazy import literal, task
from tests.cluster import jobs
from tests.cluster.jobs import MF, NMF, rows, run, written
from tests.cluster.processes import environment, finished
from tests.networks import connected_matrix, names, write_pairs

pytestmark = pytest.mark.usefixtures("in_pieces")


@pytest.fixture
def everywhere(cluster):
    """Checks that `job(*options)` gives the same on one thread, two threads and three workers."""

    def check(job):
        expected = job("--threads", 1)
        assert job("--threads", 2) == expected
        assert job("--scheduler", cluster.address) == expected
        assert cluster.take_ran()
        return expected

    return check


@pytest.mark.parametrize("kind", ["bipartite", "unipartite"])
@pytest.mark.parametrize("method", [MF, NMF, ["--method", "l3"], ["--method", "auto"]], ids=lambda m: m[1])
def test_predict(everywhere, tmp_path, method, kind):
    links = jobs.write_network(tmp_path / "links.csv", kind, height=100)
    everywhere(
        lambda *where: written(tmp_path / "out.csv", "predict", links, "--kind", kind, *method, *where)
    )


@pytest.mark.parametrize("repeats", [2, 3], ids=["splits take turns", "a split is a task"])
def test_evaluate(everywhere, network, tmp_path, monkeypatch, repeats):
    monkeypatch.undo()  # a split that is one task is cut on its worker, which no patch reaches

    def scores(*where):
        methods = ["--method", "mf-nss,l3", *jobs.MF_SETTINGS]
        run("evaluate", network, *methods, "--repeats", repeats, "-o", tmp_path / "out.parquet", *where)
        return [row | {"seconds": None} for row in rows(tmp_path / "out.parquet")]

    assert len(everywhere(scores)) == 2 * repeats


def test_concepts_and_holes(everywhere, network, tmp_path):
    def both(*where):
        options = ["--min-extent", 4, "--min-intent", 2, "--holes", tmp_path / "holes.csv", "--rho", 0.4]
        concepts = written(tmp_path / "out.tsv", "concepts", network, *options, *where)
        return concepts, (tmp_path / "holes.csv").read_bytes()

    assert everywhere(both)[1].count(b"\n") > 10


@pytest.mark.parametrize("method", [MF, ["--method", "l3"]], ids=lambda m: m[1])
def test_score_with_a_model_that_the_cluster_saved(everywhere, cluster, network, tmp_path, method):
    model, output = tmp_path / "model", tmp_path / "out.csv"
    fitted = written(
        output, "predict", network, *method, "--save-model", model, "--scheduler", cluster.address
    )
    asked = names("bipartite", *np.random.default_rng(0).integers(100, size=(2, 900)))
    pairs = write_pairs(tmp_path / "pairs.csv", asked)

    def scored(*selection):
        return everywhere(lambda *where: written(output, "score", model, *selection, *where))

    assert scored() == fitted
    assert scored("--per", "target", "--top-k", 3).count(b"\n") == 1 + 3 * 90
    assert scored("--top-pairs", 50).count(b"\n") == 1 + 50
    assert [tuple(line.split(",")[:2]) for line in scored("--pairs", pairs).decode().split()[1:]] == asked


def test_stores_are_the_same_bytes(everywhere, network, tmp_path_factory):
    def store(*where):
        run("ingest", network, "-o", folder := tmp_path_factory.mktemp("store"), *where)
        return jobs.contents(folder)

    assert sum("/links/" in name for name in everywhere(store)) > 1


def test_workers_write_a_data_set_under_readable_names(cluster, network, tmp_path):
    run("predict", network, *MF, "-o", tmp_path / "one.parquet", "--threads", 1)
    run("predict", network, *MF, "-o", f"{tmp_path}/set/", "--scheduler", cluster.address)
    assert rows(tmp_path / "set") == rows(tmp_path / "one.parquet")
    ran = cluster.take_ran()
    tasks = {name for name, _ in ran}
    assert tasks >= {"read_piece", "search_branches", "train_cell", "rank_rows", "write_part"}
    assert all(re.fullmatch(r"[a-z]{2,}(_[a-z]+)*", name) for name in tasks), tasks
    assert len({process for _, process in ran}) > 1
    cluster.wait_until_empty()


def test_short_tasks_on_one_shared_input_use_every_worker(cluster):
    """As in a round of the search. Dask's work stealing would come a second too late."""

    def nap(seconds):
        time.sleep(seconds)

    with dlinkpred.execution(scheduler=cluster.address):
        earlier = []
        for _ in range(7):
            (shared,) = persist([literal(0.01)])
            earlier += persist([task(nap, shared) for _ in range(12)])
            assert len({process for name, process in cluster.take_ran() if name == "nap"}) == 3


def test_the_api_uses_the_current_client(cluster, network):
    method = dlinkpred.MFNSS(factors=8, epochs=3, min_extent=4)
    embedded = method.fit(network)
    expected = embedded.top_k(5)
    assert not cluster.take_ran()
    with distributed.Client(cluster.address):
        model = method.fit(dlinkpred.read(network))
        assert model.top_k(5) == expected
        assert cluster.take_counts()["train_cell"]
        assert embedded.top_k(5) == expected
        assert cluster.take_counts()["rank_rows"]
        matrix = model.network.to_dask()
        assert matrix.numblocks[0] > 1
        assert (matrix.compute().todense() == connected_matrix("bipartite", 150, 90, 0.1)).all()
    assert embedded.top_k(5) == expected
    with pytest.raises(dlinkpred.RunError, match="client that is closed"):
        model.top_k(5)


@pytest.fixture
def _no_collector():
    gc.disable()
    yield
    gc.enable()


@pytest.mark.usefixtures("_no_collector")
@pytest.mark.parametrize("method", ["mf-nss", "nmf-a2", "l3", "ease", "katz", "auto"])
def test_a_dropped_model_frees_the_cluster_at_once(cluster, network, method):
    """A cycle of references would keep it on the workers for as long as the client has little to collect."""
    with dlinkpred.execution(scheduler=cluster.address):
        model = dlinkpred.method(method).fit(network)
        model.top_k(3)
        assert cluster.tasks()
        del model
        cluster.wait_until_empty()


def test_a_network_is_a_dask_array_inside_execution(cluster, network):
    with dlinkpred.execution(scheduler=cluster.address):
        read = dlinkpred.read(network)
        assert read.to_dask().compute().nnz == read.n_links
        # The form in which a sum over all axes comes back; the sum itself would compile for a long time.
        assert dask.delayed(sparse.full)((), 24.0).compute().todense() == 24
        assert dlinkpred.read(read.to_dask(), kind="bipartite").n_links == read.n_links


def test_data_from_the_client_gives_no_warning(cluster, recwarn):
    pairs = [(f"{number:0900d}", "target") for number in range(13_000)]
    with dlinkpred.execution(scheduler=cluster.address):
        assert dlinkpred.read(pairs).n_links == len(pairs)
    assert not [warning for warning in recwarn if "distributed" in warning.filename]


@pytest.mark.parametrize("setting", ["ADDRESS", "FILE"])
def test_the_scheduler_comes_from_dasks_configuration(cluster, network, undisturbed, tmp_path, setting):
    value = cluster.address if setting == "ADDRESS" else str(cluster.folder / "scheduler.json")
    logged = len(cluster.log())
    output, settings = tmp_path / "out.csv", {f"DASK_SCHEDULER_{setting}": value}
    code, said = finished("predict", network, *MF, "-o", output, settings=settings)
    assert (code, output.read_bytes()) == (0, undisturbed)
    assert cluster.take_counts()["train_cell"] == jobs.EPOCHS * jobs.CELLS
    assert not re.search("distributed|Warning", said), said
    assert not re.search("WARNING|ERROR", cluster.log()[logged:]), cluster.log()[logged:]


_WATCHED = """
import sys
seen = []
starts = {"socket.bind", "socket.connect", "subprocess.Popen"}
starts |= {"os.fork", "os.exec", "os.posix_spawn", "os.system"}
sys.addaudithook(lambda event, details: seen.append((event, details)) if event in starts else None)
from dlinkpred.cli.process import run
import psutil
code, me = run(sys.argv[1:]), psutil.Process()
print(code, seen, me.net_connections(), me.children(), "distributed" in sys.modules)
"""


def test_the_embedded_default_opens_no_port_and_starts_no_process(network, tmp_path):
    command = [sys.executable, "-c", _WATCHED, "predict", network, *MF, "-o", tmp_path / "out.csv"]
    ran = subprocess.run(command, capture_output=True, text=True, env=environment())
    assert ran.stdout == "0 [] [] [] False\n", ran.stderr


@pytest.mark.parametrize("repeats", [1, 3], ids=["splits take turns", "a split is a task"])
@pytest.mark.parametrize("way", ["time", "nodes", "labelled pairs", "scores"])
def test_evaluate_anyones_method_on_any_split(cluster, monkeypatch, tmp_path, way, repeats):
    monkeypatch.undo()
    pairs = names(
        "bipartite", *np.random.default_rng(0).permutation(np.argwhere(connected_matrix("bipartite"))).T
    )
    table = pd.DataFrame(pairs, columns=["source", "target"]).assign(time=range(len(pairs)))
    links, later = table[:-40], table[-40:].assign(label=[0, 1] * 20, score=range(1, 41))
    options = {"split": way} if way in ("time", "nodes") else {"test": later}
    if way == "scores":
        options |= {"scores": {"mine": later}, "save_splits": tmp_path}

    def figures(**where):
        with dlinkpred.execution(**where):
            methods = ["l3", lambda graph, source, target: graph.degree(target)]
            found = dlinkpred.evaluate(links, methods, time="time", repeats=repeats, **options)
        return found.to_table().drop_columns("seconds")

    assert figures(scheduler=cluster.address) == figures(threads=1)
    assert cluster.take_ran()
