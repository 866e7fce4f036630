"""Whole processes, with warm caches."""

from benchmarks import data, peers
from benchmarks.timing import best_of, command, peer_seconds, python

_READ = """
import sys, time, dlinkpred
dlinkpred.read([("a", "b")])
started = time.perf_counter()
with dlinkpred.execution(threads=1, progress=False):
    dlinkpred.read(sys.argv[1])
print(time.perf_counter() - started)
"""


def _row(job, ours, peer, peer_time, peer_memory="–"):
    row = {
        "job": job,
        "ours, s": ours.seconds,
        "ours, MB": ours.megabytes,
        "peer": peer,
        "peer, s": peer_time,
    }
    return row | {"peer, MB": peer_memory, "ratio": peer_time / ours.seconds}


def startup():
    imports = best_of(7, python, "-c", "import numba, scipy.sparse, pyarrow.parquet, dask")
    karate = "predict", data.file_of("karate")[0], "--kind", "unipartite", "--method", "ra"
    for job, arguments in (("--help", ["--help"]), ("predict --method ra on karate", karate)):
        yield _row(job, best_of(7, command, *arguments), "importing the libraries", *imports[:2])


def ingest():
    path = data.power_law(10_000_000)
    pandas = best_of(2, python, "-c", peers.PANDAS_INGEST, path)
    ours = best_of(3, python, "-W", "ignore", "-c", _READ, path)
    yield _row("ten million rows of CSV on one thread, whole process", ours, "pandas", *pandas[:2])
    yield _row(
        "the same after start-up", ours._replace(seconds=float(ours.output)), "pandas", float(pandas.output)
    )


def whole_jobs():
    surprise = peer_seconds(peers.surprise_fit(data.matrix(data.network("ctd")), 10, 100, 20))
    download = data.shared("data/formats/CTD_curated_chemicals_diseases.csv.gz")
    predict = (
        "predict",
        download,
        "--source",
        "ChemicalID",
        "--target",
        "DiseaseID",
        "-o",
        data.SCRATCH / "out.parquet",
    )
    settings = "--set", "factors=100", "--set", "epochs=20", "--set", "negative_ratio=10"
    yield _row(
        "ctd: mf-nss",
        best_of(3, command, *predict, "--method", "mf-nss", *settings),
        "Surprise's fit",
        surprise,
    )
    yield _row("ctd: auto", command(*predict), "Surprise's fit", surprise)
