"""`evaluate`."""

from collections.abc import Sequence

from dlinkpred.analysis.statistics import sizes
from dlinkpred.api.calls import spell_call
from dlinkpred.api.methods import build_methods
from dlinkpred.api.places import read_network
from dlinkpred.errors import InputError, option
from dlinkpred.evaluation.contenders import Contender, Function, OwnMethod, ScoreTable
from dlinkpred.evaluation.experiment import Experiment
from dlinkpred.evaluation.given import read_test_links
from dlinkpred.evaluation.protocol import Protocol
from dlinkpred.evaluation.results import Evaluation
from dlinkpred.evaluation.study import Cell, Study
from dlinkpred.graph.network import Network
from dlinkpred.io.output import write_table
from dlinkpred.io.reading import name_of
from dlinkpred.options.commands import Comparison, EvaluateOptions
from dlinkpred.options.signatures import takes
from dlinkpred.options.testing import named_scores
lazy from dlinkpred.reports.pages import write_study_report


def _methods_and_functions(options: Comparison) -> list[Contender]:
    choice = options.method
    listed = list(choice) if isinstance(choice, Sequence) and not isinstance(choice, str) else [choice]
    functions = [item for item in listed if callable(item) and not isinstance(item, type)]
    own = [item for item in listed if item not in functions]
    if own or not (functions or options.scores):
        return [*map(OwnMethod.of, build_methods(own, options.parameters)), *map(Function.of, functions)]
    if options.parameters:
        raise InputError(f"{option('parameters')} is for dlinkpred's own methods, and none is named")
    return list(map(Function.of, functions))


def plan_experiments(
    options: Comparison, network: Network, contenders: Sequence[Contender], protocols: Sequence[Protocol]
) -> list[Experiment]:
    """One for each protocol, checked. The tables of scores join the contenders."""
    given = None
    if options.test is not None:
        given = read_test_links(
            network, options.test, options.test_where, options.positive, options.test_positive
        )
    tables = [
        ScoreTable(name, "Scores made elsewhere.", it) for name, it in named_scores(options.scores).items()
    ]
    experiments = [
        Experiment(network, [*contenders, *tables], protocol, given, options.save_splits)
        for protocol in protocols
    ]
    for experiment in experiments:
        experiment.check()
    return experiments


@takes(EvaluateOptions)
def evaluate(options: EvaluateOptions) -> Evaluation:
    """Compare methods on links hidden from them, or on the new links in `test`. See docs/evaluation.md.

    `method` also takes functions of a NetworkX graph and a list of pairs, such as NetworkX's own indices.

    Returns
    -------
    Evaluation
        Each method's metrics on each split. Print it for a summary.

    Examples
    --------
    >>> links = [("a", "b"), ("b", "c"), ("c", "d"), ("d", "e")]
    >>> evaluation = evaluate(links, "cn,pa", kind="unipartite", test=[("a", "c")])
    >>> [(row["method"], row["auc"]) for row in evaluation.summary()]
    [('cn', 0.8), ('pa', 0.5)]
    >>> import networkx
    >>> evaluation = evaluate(links, networkx.jaccard_coefficient, kind="unipartite", test=[("a", "c")])
    >>> evaluation.to_table()["method"].to_pylist()
    ['jaccard_coefficient']
    """
    contenders = _methods_and_functions(options)
    network = read_network(options)
    (experiment,) = plan_experiments(options, network, contenders, [Protocol.of(options)])
    evaluation = experiment.run()
    if options.output is not None:
        write_table(options.output, evaluation.to_table())
    if options.report is not None:
        name = name_of(options.input)
        study = Study([Cell(name, sizes(network), evaluation)])
        write_study_report(options.report, study, name, spell_call("evaluate", options))
    return evaluation
