"""The files under jobs/, on small made-up files in their inputs' formats."""

import gzip
from pathlib import Path

import numpy as np
import pyarrow.parquet as pq
import pytest

import dlinkpred
from dlinkpred.evaluation.experiment import Experiment
from dlinkpred.jobs import studies
from dlinkpred.jobs.loading import load_job
from dlinkpred.jobs.schema import Trial
from tests.networks import connected_matrix

JOBS = Path(__file__).parents[2] / "jobs"
CTD = ["ChemicalName", "ChemicalID", "CasRN", "DiseaseName", "DiseaseID", "DirectEvidence"]


def write_input(path):
    path.parent.mkdir(exist_ok=True)
    links = list(zip(*np.nonzero(connected_matrix("unipartite", 60, density=0.4))))
    lines = [["source", "target"], *links]
    if "CTD" in path.name:
        rows = [
            [f"drug {a}", f"C{a}", "", f"ill {b}", f"MESH:{b}", "therapeutic" if (a + b) % 3 else ""]
            for a, b in links
        ]
        lines = [["# Fields:"], [f"# {CTD[0]}", *CTD[1:]], ["#"], *rows]
    elif "rat" in path.name.replace("karate", ""):
        lines = [["userID", "movieID", "rating"], *([a, b, 3 + (a + b) % 3] for a, b in links)]
    elif "isolated" in path.name:
        lines = [["lone"]]
    elif "dch" in path.name:
        lines[1:] = [(f"c{a}", f"d{b}") for a, b in links]
    text = "".join(("," if ".csv" in path.name else "\t").join(map(str, line)) + "\n" for line in lines)
    path.write_bytes(gzip.compress(text.encode()) if path.suffix == ".gz" else text.encode())


class Checked(Exception):
    pass


@pytest.mark.parametrize(
    "file", sorted([*JOBS.glob("wang*"), *JOBS.glob("peng*")]), ids=lambda file: file.stem
)
def test_a_papers_job_passes_every_check(file, tmp_path, monkeypatch):
    def stop(*_):
        raise Checked

    for network in studies.list_networks(load_job(file.read_text(), {"data": tmp_path}), Trial):
        for path in filter(None, (network.input, network.isolated_nodes)):
            write_input(Path(path))
    monkeypatch.setattr(studies, "without_rare_nodes", lambda network, least: network)
    monkeypatch.setattr(Experiment, "run", stop)
    with pytest.raises(Checked):
        dlinkpred.run(file, data=tmp_path, results=tmp_path / "out")


def test_the_nightly_job_scores_with_the_prediction_jobs_model(tmp_path):
    write_input(tmp_path / "CTD_curated_chemicals_diseases.csv.gz")
    dlinkpred.run(JOBS / "ctd-predict.toml", data=tmp_path, results=tmp_path, method="pa")
    dlinkpred.run(JOBS / "ctd-nightly.toml", data=tmp_path, results=tmp_path)
    (night,) = (tmp_path / "nightly").iterdir()
    row = pq.read_table(night).to_pylist()[0]
    assert row["target_label"] == row["target"].replace("MESH:", "ill ")
    assert "drug " in (tmp_path / "ctd-report.html").read_text(encoding="utf-8")
