"""`evaluate`."""

from dlinkpred.analysis.statistics import sizes
from dlinkpred.api.calls import spell_call
from dlinkpred.api.methods import build_methods
from dlinkpred.api.places import read_network
from dlinkpred.evaluation.experiment import run_experiment
from dlinkpred.evaluation.protocol import Protocol, read_test_links
from dlinkpred.evaluation.results import Evaluation
from dlinkpred.evaluation.study import Cell, Study
from dlinkpred.io.output import write_table
from dlinkpred.io.reading import name_of
from dlinkpred.options.commands import EvaluateOptions
from dlinkpred.options.signatures import takes
lazy from dlinkpred.reports.pages import write_study_report


@takes(EvaluateOptions)
def evaluate(options: EvaluateOptions) -> Evaluation:
    """Compare methods on random splits, or on the new links in `test`. See docs/evaluation.md.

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
    """
    methods = build_methods(options.method, options.parameters)
    network = read_network(options)
    test, absent = read_test_links(network, options.test, options.test_where, options.positive)
    evaluation = run_experiment(network, methods, Protocol.of(options), test, absent)
    if options.output is not None:
        write_table(options.output, evaluation.to_table())
    if options.report is not None:
        name = name_of(options.input)
        study = Study([Cell(name, sizes(network), evaluation)])
        write_study_report(options.report, study, name, spell_call("evaluate", options))
    return evaluation
