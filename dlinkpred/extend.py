"""Everything that a method of your own needs. See docs/extending.md.

Examples
--------
>>> from dlinkpred.extend import Embedding, Factors, GraphMethod
>>> class Popular(GraphMethod):
...     def scorer(self, graph):
...         sources, targets = graph.by_source.degrees() > 0, graph.by_target.degrees()
...         return Factors(Embedding.unbiased(sources[:, None]), Embedding.unbiased(targets[:, None]))
>>> Popular().fit([("ann", "tea"), ("bob", "tea"), ("bob", "jam")]).top_k().to_pylist()
[{'source': 'ann', 'target': 'jam', 'score': 1.0, 'rank': 1}]
"""

from dlinkpred.engine.lazy import task
from dlinkpred.graph.blocks import Block, Graph
from dlinkpred.graph.network import Network
from dlinkpred.predictors.base import Findings, GraphMethod, Index, Method
from dlinkpred.predictors.parameters import parameter
from dlinkpred.scoring.factors import Embedding, Factors
from dlinkpred.scoring.matrices import Dense, Similarities
from dlinkpred.scoring.paths import CommonNeighbours, Walks
from dlinkpred.scoring.scorer import Scorer
from dlinkpred.scoring.scores import Scores

__all__ = [
    "Block",
    "CommonNeighbours",
    "Dense",
    "Embedding",
    "Factors",
    "Findings",
    "Graph",
    "GraphMethod",
    "Index",
    "Method",
    "Network",
    "Scorer",
    "Scores",
    "Similarities",
    "Walks",
    "parameter",
    "task",
]
