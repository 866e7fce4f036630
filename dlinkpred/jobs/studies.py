"""Jobs over several networks: a grid of evaluations with its tables and figures, or statistics."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

from dlinkpred import storage
from dlinkpred.analysis.statistics import MAX_STEPS, Statistics, describe, sizes
from dlinkpred.api.evaluating import make_protocol
from dlinkpred.api.settings import Outputs, build_methods
from dlinkpred.engine.progress import note
from dlinkpred.errors import InputError
from dlinkpred.evaluation.experiment import run_experiment
from dlinkpred.evaluation.protocol import Protocol, read_test_links
from dlinkpred.evaluation.results import Evaluation, table_of
from dlinkpred.evaluation.study import Cell, Study
from dlinkpred.graph.network import Network
from dlinkpred.graph.pruning import with_isolated_nodes, without_rare_nodes
from dlinkpred.io.output import write_table
from dlinkpred.io.readers import read_ids
from dlinkpred.io.reading import name_of, read
from dlinkpred.jobs import exhibits, schema
from dlinkpred.predictors.base import Method, method_class

Named = TypeVar("Named", bound=schema.NamedData)


def _networks[Named: schema.NamedData](
    job: schema.Job, listed: Sequence[Named], kind: type[Named]
) -> list[Named]:
    """Each `[[network]]` with the job's own keys as its defaults; or the job's one input."""
    shared = {key: value for key, value in job.arguments().items() if key in kind.model_fields}
    found: list[Named] = []
    for own in [network.given(kind) for network in listed] or [{"name": name_of(shared.get("input"))}]:
        keys = shared | own
        if "parameters" in keys:
            keys["parameters"] = shared.get("parameters", {}) | own.get("parameters", {})
        if "input" not in keys:
            raise InputError(f"{own['name'] if listed else 'the job'} has no input")
        if keys["name"] in ("method", "mean", *(network.name for network in found)):
            raise InputError(f"the name {keys['name']!r} is taken; give the network another")
        found.append(kind.model_construct(**keys))
    return found


def _read_all(listed: Sequence[schema.NamedData], outputs: Outputs) -> list[Network]:
    outputs.check(
        *(getattr(data, key, None) for data in listed for key in ("input", "test", "isolated_nodes"))
    )
    networks = []
    for data in listed:
        network = read(data.input, positive=data.positive, **data.given(schema.Reading))
        outputs.check_apart(*network.files)
        if data.min_ratings:
            network = without_rare_nodes(network, data.min_ratings)
        if data.isolated_nodes:
            network = with_isolated_nodes(network, read_ids(data.isolated_nodes))
        networks.append(network)
    return networks


def run_stats(job: schema.Stats) -> Study | Statistics:
    listed = _networks(job, job.network, schema.NamedData)
    networks = _read_all(listed, Outputs([job.output]))
    found = [describe(network, job.seed or 0, job.max_steps or MAX_STEPS) for network in networks]
    study = Study([], {data.name: statistics for data, statistics in zip(listed, found)})
    if job.output:
        write_table(job.output, table_of(study.statistics_rows() if job.network else [found[0].to_row()]))
    return study if job.network else found[0]


def _for_these(parameters: dict[str, Any], names: list[str], everywhere: set[type[Method]]) -> dict[str, Any]:
    """Leaves out the keys that are meant for the methods of another network."""

    def is_taken(word: str, kinds: set[type[Method]]) -> bool:
        owner, _, key = word.lower().replace("-", "_").rpartition(".")
        return method_class(owner) in kinds if owner else any(key in kind.domains() for kind in kinds)

    here = set(map(method_class, names))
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
    def of(trial: schema.Trial, grid: schema.Grid, everywhere: set[type[Method]]) -> _Plan:
        names = trial.method or ["auto"]
        fixed = _for_these(trial.parameters or {}, names, everywhere)
        swept = _for_these(grid.parameters, names, everywhere)
        methods = [
            method
            for values in itertools.product(*swept.values())
            for method in build_methods(names, fixed | dict(zip(swept, values)), None)
        ]
        testing: dict[str, Any] = trial.given(schema.Testing) | {"seed": trial.seed or 0}
        if grid.training_fraction and (trial.test or trial.test_fraction):
            raise InputError("the grid's training_fraction cannot go with test or test_fraction")
        hidden: list[dict[str, Any]] = [
            {"test_fraction": round(1 - kept, 12)} for kept in dict.fromkeys(grid.training_fraction or ())
        ]
        order = list(dict.fromkeys(method.name for method in methods))
        return _Plan(
            sorted(dict.fromkeys(methods), key=lambda method: order.index(method.name)),
            [make_protocol(**testing | fraction) for fraction in hidden or [{}]],
        )


def run_study(job: schema.Evaluate, title: str, command: str, text: str) -> Study | Evaluation:
    """Every network is read and every check made before the first fit."""
    trials = _networks(job, job.network, schema.Trial)
    everywhere = set(
        map(method_class, [*job._written_methods, *(n for t in trials for n in t.method or ["auto"])])
    )
    plans = [_Plan.of(trial, job.grid, everywhere) for trial in trials]
    outputs = exhibits.check(job, everywhere)
    networks, tests = _read_all(trials, outputs), []
    for trial, plan, network in zip(trials, plans, networks):
        for method in plan.methods:
            method.check(network)
        for protocol in plan.protocols:
            protocol.check(network)
        tests.append(read_test_links(network, trial.test, trial.test_where, trial.positive))
    study, total = Study([]), sum(len(plan.protocols) for plan in plans)
    for trial, plan, network, test in zip(trials, plans, networks, tests):
        if exhibits.need_statistics(job):
            study.statistics[trial.name] = describe(network, trial.seed or 0)
        for protocol in plan.protocols:
            if total > 1:
                note(f"evaluation {len(study.cells) + 1} of {total}: {storage.shown(trial.name)}")
            evaluation = run_experiment(network, plan.methods, protocol, *test)
            study.cells.append(Cell(trial.name, sizes(network), evaluation))
    result = study if job.network or job.grid.training_fraction else study.cells[0].evaluation
    if job.output:
        write_table(job.output, result.to_table())
    exhibits.write(job, study, title, command, text)
    return result
