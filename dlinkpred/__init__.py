"""Ranks the links that a network is missing.

>>> import dlinkpred
>>> network = dlinkpred.read([("a", "b"), ("b", "c"), ("c", "d")], kind="unipartite")
>>> dlinkpred.RA().fit(network).top_pairs(1).to_pylist()
[{'source': 'a', 'target': 'c', 'score': 0.5, 'rank': 1}]
"""

lazy from dlinkpred.analysis.explanation import Explanation
lazy from dlinkpred.analysis.statistics import Statistics
lazy from dlinkpred.api.concepts import Concepts, concepts
lazy from dlinkpred.api.embeddings import embeddings
lazy from dlinkpred.api.evaluate import evaluate
lazy from dlinkpred.api.explain import explain
lazy from dlinkpred.api.ingest import ingest
lazy from dlinkpred.api.predict import predict
lazy from dlinkpred.api.read import read
lazy from dlinkpred.api.score import score
lazy from dlinkpred.api.similar import similar
lazy from dlinkpred.api.stats import stats
lazy from dlinkpred.api.summary import summary
lazy from dlinkpred.api.suspects import suspects
lazy from dlinkpred.engine.execution import execution
lazy from dlinkpred.errors import DataWarning, InputError, RunError
lazy from dlinkpred.evaluation.results import Evaluation
lazy from dlinkpred.evaluation.study import Study
lazy from dlinkpred.graph.network import Network
lazy from dlinkpred.jobs.running import run
lazy from dlinkpred.predictors.auto import Auto
lazy from dlinkpred.predictors.base import Method, method, methods
lazy from dlinkpred.predictors.catalogue import describe_methods
lazy from dlinkpred.predictors.ease import EASE
lazy from dlinkpred.predictors.local import (
    AA,
    CH2,
    CN,
    CRA,
    HDI,
    HPI,
    LHN,
    PA,
    RA,
    Jaccard,
    Random,
    Salton,
    Sorenson,
)
lazy from dlinkpred.predictors.mf import MF, MFNSS, MFRNS
lazy from dlinkpred.predictors.nmf import NMF1, NMF2, NMFA1, NMFA2, NMFD1, NMFD2
lazy from dlinkpred.predictors.spectral import ACT, LHNII, SPM
lazy from dlinkpred.predictors.srnmf import SRNMF
lazy from dlinkpred.predictors.walks import L3, LP, RWR, TSCN, Katz
lazy from dlinkpred.scoring.model import Model, load
lazy from dlinkpred.scoring.selection import Selection
lazy from dlinkpred.version import __version__

__all__ = [
    "AA",
    "ACT",
    "CH2",
    "CN",
    "CRA",
    "EASE",
    "HDI",
    "HPI",
    "L3",
    "LHN",
    "LHNII",
    "LP",
    "MF",
    "MFNSS",
    "MFRNS",
    "NMF1",
    "NMF2",
    "NMFA1",
    "NMFA2",
    "NMFD1",
    "NMFD2",
    "PA",
    "RA",
    "RWR",
    "SPM",
    "SRNMF",
    "TSCN",
    "Auto",
    "Concepts",
    "DataWarning",
    "Evaluation",
    "Explanation",
    "InputError",
    "Jaccard",
    "Katz",
    "Method",
    "Model",
    "Network",
    "Random",
    "RunError",
    "Salton",
    "Selection",
    "Sorenson",
    "Statistics",
    "Study",
    "__version__",
    "concepts",
    "describe_methods",
    "embeddings",
    "evaluate",
    "execution",
    "explain",
    "ingest",
    "load",
    "method",
    "methods",
    "predict",
    "read",
    "run",
    "score",
    "similar",
    "stats",
    "summary",
    "suspects",
]
