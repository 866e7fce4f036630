"""The steps of `auto`: folds give examples, examples give a ranker, and the ranker scores the candidates."""

import operator

import numpy as np

from dlinkpred.engine.checkpoints import Stage
from dlinkpred.engine.execution import compute_one, persist, require_memory
from dlinkpred.engine.lazy import Lazy, task
from dlinkpred.engine.progress import note
from dlinkpred.graph.network import Network
from dlinkpred.graph.pruning import linked_nodes_only
from dlinkpred.predictors.auto import outlook
from dlinkpred.predictors.auto.assembly import assemble
from dlinkpred.predictors.auto.examples import examples_of
from dlinkpred.predictors.auto.extending import extend_scores
from dlinkpred.predictors.auto.folds import MOST_FOLDS, Folds
from dlinkpred.predictors.auto.learning import Learned, learn
from dlinkpred.predictors.base import USES, Findings, Method, parameter
from dlinkpred.scoring.auto.budget import Budget
from dlinkpred.scoring.auto.searching import neighbourhoods_of
from dlinkpred.scoring.auto.steps import with_usable_sides
from dlinkpred.scoring.model import Model
from dlinkpred.scoring.scores import Scores

_BYTES_A_NEIGHBOUR = 12


class Auto(Method):
    """Learns which short paths predict links in this network, from links hidden inside it."""

    name = "auto"
    uses = USES
    limits = "holds the whole network and its targets' neighbour lists on each worker"
    folds: int | str = parameter("auto", "times that a tenth is hidden", int, at_least=2, at_most=MOST_FOLDS)

    def check_size(self, network: Network) -> None:
        degrees = network.target_degrees[network.target_degrees > 0]
        listed = Budget.of(network).list_sizes(degrees).clip(max=len(degrees)).sum()
        listed *= 1 + sum(network.target.tables[1] in side.tables for side in network.side)
        size = 12 * network.n_entries + 100 * network.n_nodes + _BYTES_A_NEIGHBOUR * int(listed)
        require_memory(size, "auto", "mf-nss and mf-rns work from blocks")

    def _learn(self, network: Network) -> Lazy[Learned]:
        # Folds follow from the nodes' numbers, which nodes that nothing is known of must not move.
        if not network.side and not network.absent:
            network = linked_nodes_only(network)
        folds = Folds.of(network, None if isinstance(self.folds, str) else self.folds, self.seed_for("folds"))
        return task(learn, list(examples_of(network, folds, Budget.of(network))), folds)

    def train(self, network: Network, findings: Findings) -> Scores:
        network = with_usable_sides(network)
        learning, scoring = (
            Stage(f"auto-{name}", lambda: (network.fingerprint, self.parameters, self.seed))
            for name in ("ranker", "scores")
        )
        learned = learning.load(0) if learning.has(0) else learning.keep(0, self._learn(network))
        around = neighbourhoods_of(network, Budget.of(network))
        # Learning is one task, so the other threads find the similar nodes meanwhile.
        persist([learned, around], "learning")
        findings.update(compute_one(task(operator.attrgetter("findings"), learned, name="findings")))
        note(outlook.describe(findings))
        return assemble(network, around, learned, scoring)

    def extend(self, model: Model, network: Network, rows: np.ndarray) -> Scores:
        return extend_scores(model.scores, with_usable_sides(network), rows)
