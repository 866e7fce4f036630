"""The steps of `auto`: folds give examples, examples give a ranker, and the ranker scores the candidates."""

from itertools import chain

from dlinkpred.engine.execution import compute_one, persist, require_memory
from dlinkpred.engine.lazy import Lazy, task
from dlinkpred.engine.progress import note, progress
from dlinkpred.graph.network import Network
from dlinkpred.graph.pruning import linked_nodes_only
from dlinkpred.predictors.auto import outlook
from dlinkpred.predictors.auto.assembly import assemble_blend, score_candidates
from dlinkpred.predictors.auto.examples import Lesson
from dlinkpred.predictors.auto.folds import Fold
from dlinkpred.predictors.auto.learning import fit_background, fit_ranker
from dlinkpred.predictors.auto.recipe import PARTS, Recipe, choose_recipe
from dlinkpred.predictors.base import Findings, Method, parameter
from dlinkpred.scoring.scores import Scores

_LINKS_AT_ONCE = 100_000
"""Small folds share a graph. Large ones take turns, so that only one fold's models are in memory."""


class Auto(Method):
    """Learns how to blend the other methods on this network, from links hidden inside it."""

    name = "auto"
    limits = "holds the whole network and its methods' models on each worker; fewer methods if it is large"
    folds: int | str = parameter("auto", "times that a tenth is hidden", int, at_least=2, at_most=PARTS)

    def check(self, network: Network) -> None:
        size = 2 * network.graph_bytes + 1200 * network.n_nodes
        require_memory(size, "auto", "mf-nss and mf-rns work from blocks")

    def _lessons(self, network: Network, recipe: Recipe, numbers: range) -> list[list[Lazy[Lesson]]]:
        found, at_once = [], max(1, _LINKS_AT_ONCE // network.n_entries)
        with progress("learning from folds", len(numbers), "fold") as advance:
            for first in range(0, len(numbers), at_once):
                some = [Fold(network, recipe, self.seed, at).lessons() for at in numbers[first:][:at_once]]
                persist(list(chain(*some)))
                found += some
                advance(len(some))
        return found

    def train(self, network: Network, findings: Findings) -> Scores:
        linked = linked_nodes_only(network)
        recipe = choose_recipe(linked)
        folds = range(recipe.folds if isinstance(self.folds, str) else self.folds)
        lessons = self._lessons(linked, recipe, folds)
        checked = max(1, len(folds) // 4)
        checks, taught = list(chain(*lessons[:checked])), list(chain(*lessons[checked:]))
        ranker = task(fit_ranker, [*taught, *checks], self.seed_for("trees"))
        background = task(fit_background, [*taught, *checks])
        untaught = task(fit_ranker, taught, self.seed_for("trees"))
        expected = task(outlook.measure_outlook, untaught, ranker, checks)
        whole = Fold(linked, recipe, self.seed, None)
        scored = [task(score_candidates, whole.features, ranker, keys) for keys in whole.candidates]
        persist([whole.features, ranker, background, expected, *scored], "blending")
        findings.update(compute_one(expected), folds=len(folds), features=list(recipe.methods))
        note(outlook.describe(findings))
        degrees = network.source_degrees, network.target_degrees
        return Scores.whole(
            network, task(assemble_blend, whole.features, ranker, background, scored, *degrees)
        )
