"""Jobs over several networks: a grid of evaluations with its tables and figures, or statistics."""

import dataclasses
import itertools
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from dlinkpred import storage
from dlinkpred.analysis.statistics import Statistics, describe, sizes
from dlinkpred.api.evaluate import plan_experiments
from dlinkpred.api.methods import build_methods, list_methods
from dlinkpred.api.places import read_networks
from dlinkpred.engine.progress import note
from dlinkpred.errors import InputError
from dlinkpred.evaluation.contenders import OwnMethod
from dlinkpred.evaluation.protocol import Protocol
from dlinkpred.evaluation.results import Evaluation, table_of
from dlinkpred.evaluation.study import Cell, Study
from dlinkpred.graph.network import Network
from dlinkpred.graph.pruning import with_isolated_nodes, without_rare_nodes
from dlinkpred.io.output import write_table
from dlinkpred.io.readers import read_ids
from dlinkpred.io.reading import name_of
from dlinkpred.jobs.exhibits import Exhibits
from dlinkpred.jobs.loading import Job
from dlinkpred.jobs.schema import Grid, NamedNetwork, Trial
from dlinkpred.options.commands import StatisticsOptions
from dlinkpred.options.declaring import Options
from dlinkpred.options.fitting import Methods, as_mapping
from dlinkpred.predictors.base import Method, method_class


def list_networks[Named: NamedNetwork](job: Job, kind: type[Named]) -> list[Named]:
    """Each `[[network]]` with the job's own keys as its defaults; or the job's one input."""
    shared, listed = job.given(kind), job.section("network")
    found: list[Named] = []
    for own in listed or [{"name": name_of(shared.get("input"))}]:
        keys = shared | own
        if "parameters" in keys:
            keys["parameters"] = shared.get("parameters", {}) | own.get("parameters", {})
        if "input" not in keys:
            raise InputError(f"{own['name'] if listed else 'the job'} has no input")
        if keys["name"] in ("method", "mean", *(network.name for network in found)):
            raise InputError(f"the name {keys['name']!r} is taken; give the network another")
        found.append(kind(**keys))
    return found


def _read_all(listed: Sequence[NamedNetwork], *outputs: Options) -> list[Network]:
    networks = []
    for options, network in zip(listed, read_networks(listed, *outputs)):
        if options.min_ratings:
            network = without_rare_nodes(network, options.min_ratings)
        if options.isolated_nodes is not None:
            network = with_isolated_nodes(network, read_ids(options.isolated_nodes))
        networks.append(network)
    return networks


def run_stats(job: Job) -> Study | Statistics:
    listed, options = list_networks(job, NamedNetwork), StatisticsOptions(**job.given(StatisticsOptions))
    found = [describe(network, options.seed, options.max_steps) for network in _read_all(listed, options)]
    study = Study([], {network.name: statistics for network, statistics in zip(listed, found)})
    has_networks = bool(job.section("network"))
    if options.output:
        write_table(
            options.output, table_of(study.statistics_rows() if has_networks else [found[0].to_row()])
        )
    return study if has_networks else found[0]


def _classes(*choices: Methods) -> set[type[Method]]:
    return {type(method) for choice in choices for method in list_methods(choice)}


def _for_these(
    parameters: dict[str, Any], here: set[type[Method]], everywhere: set[type[Method]]
) -> dict[str, Any]:
    """Leaves out the keys that are meant for the methods of another network."""

    def is_taken(word: str, kinds: set[type[Method]]) -> bool:
        owner, _, key = word.lower().replace("-", "_").rpartition(".")
        return method_class(owner) in kinds if owner else any(key in kind.domains() for kind in kinds)

    return {
        word: value
        for word, value in parameters.items()
        if is_taken(word, here) or not is_taken(word, everywhere)
    }


@dataclass(frozen=True)
class _Plan:
    methods: list[Method]
    protocols: list[Protocol]

    @staticmethod
    def of(trial: Trial, grid: Grid, everywhere: set[type[Method]]) -> _Plan:
        here = _classes(trial.method)
        fixed = _for_these(as_mapping(trial.parameters), here, everywhere)
        swept = _for_these(grid.parameters or {}, here, everywhere)
        methods = [
            method
            for values in itertools.product(*swept.values())
            for method in build_methods(trial.method, fixed | dict(zip(swept, values)))
        ]
        for name in "test", "test_fraction", "cutoff", "save_splits", "scores":
            if grid.training_fraction and getattr(trial, name) is not None:
                raise InputError(f"the grid's training_fraction cannot go with {name}")
        trials = [
            dataclasses.replace(trial, test_fraction=round(1 - kept, 12))
            for kept in dict.fromkeys(grid.training_fraction or ())
        ]
        order = list(dict.fromkeys(method.name for method in methods))
        return _Plan(
            sorted(dict.fromkeys(methods), key=lambda method: order.index(method.name)),
            list(map(Protocol.of, trials or [trial])),
        )


def run_study(job: Job, title: str, command: str, text: str) -> Study | Evaluation:
    """Every network is read and every check made before the first fit."""
    trials = list_networks(job, Trial)
    grid = Grid(**next(iter(job.section("grid")), {}))
    everywhere = _classes(*job.written_methods, *(trial.method for trial in trials))
    plans = [_Plan.of(trial, grid, everywhere) for trial in trials]
    exhibits = Exhibits(job, everywhere)
    experiments = [
        plan_experiments(trial, network, list(map(OwnMethod.of, plan.methods)), plan.protocols)
        for trial, plan, network in zip(trials, plans, _read_all(trials, *exhibits.options))
    ]
    exhibits.check_metrics([experiment for some in experiments for experiment in some])
    study, total = Study([]), sum(map(len, experiments))
    for trial, some in zip(trials, experiments):
        if exhibits.need_statistics:
            study.statistics[trial.name] = describe(some[0].network, trial.seed)
        for experiment in some:
            if total > 1:
                note(f"evaluation {len(study.cells) + 1} of {total}: {storage.shown(trial.name)}")
            study.cells.append(Cell(trial.name, sizes(experiment.network), experiment.run()))
    result = study if job.section("network") or grid.training_fraction else study.cells[0].evaluation
    exhibits.write(study, result, title, command, text)
    return result
