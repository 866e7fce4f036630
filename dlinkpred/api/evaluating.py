"""`evaluate`."""

import dataclasses
from collections.abc import Sequence
from typing import Any

from dlinkpred import storage
from dlinkpred.analysis.statistics import sizes
from dlinkpred.api.settings import Outputs, Parameters, build_methods
from dlinkpred.api.spelling import command_line, method_options
from dlinkpred.errors import InputError
from dlinkpred.evaluation.experiment import run_experiment
from dlinkpred.evaluation.protocol import DEFAULT_TEST_FRACTION, Protocol, read_test_links
from dlinkpred.evaluation.results import Evaluation
from dlinkpred.evaluation.study import Cell, Study
from dlinkpred.io.output import write_table
from dlinkpred.io.reading import name_of, read
from dlinkpred.metrics.measure import MAX_PAIRS
from dlinkpred.predictors.base import Method
from dlinkpred.scoring.selection import DEFAULT_K
lazy from dlinkpred.reports.pages import write_study_report

DEFAULT_REPEATS = 5


def make_protocol(
    repeats: int | None = None,
    test_fraction: float | None = None,
    test: Any = None,
    test_where: str | None = None,
    k: int = DEFAULT_K,
    seed: int = 0,
    max_pairs: int = MAX_PAIRS,
    keep_connected: bool = False,
) -> Protocol:
    if test is not None and test_fraction is not None:
        raise InputError("--test gives the test links and --test-fraction draws them; give one of the two")
    if test is not None and keep_connected:
        raise InputError("--keep-connected is for random splits, and --test gives the test links")
    if test is None and test_where is not None:
        raise InputError("--test-where filters the --test file, and there is none")
    if test is None and test_fraction is None:
        test_fraction = DEFAULT_TEST_FRACTION
    if repeats is None:
        repeats = DEFAULT_REPEATS if test is None else 1
    return Protocol(repeats, test_fraction, k, seed, max_pairs, keep_connected)


def evaluate(
    input: Any,
    method: str | Method | Sequence[str | Method] = "auto",
    *,
    parameters: Parameters = None,
    seed: int = 0,
    repeats: int | None = None,
    test_fraction: float | None = None,
    keep_connected: bool = False,
    test: Any = None,
    test_where: str | None = None,
    k: int = DEFAULT_K,
    max_pairs: int = MAX_PAIRS,
    output: storage.Location | None = None,
    report: storage.Location | None = None,
    **options: Any,
) -> Evaluation:
    """Compare methods on random splits (5 by default), or once on the new links in `test`.

    `options` are those of `read`. See docs/evaluation.md.
    """
    methods = build_methods(method, parameters, None)
    protocol = make_protocol(repeats, test_fraction, test, test_where, k, seed, max_pairs, keep_connected)
    outputs = Outputs([output], report)
    outputs.check(input, test)
    network = read(input, **options)
    outputs.check_apart(*network.files)
    given, absent = read_test_links(network, test, test_where, options.get("positive"))
    evaluation = run_experiment(network, methods, protocol, given, absent)
    if output is not None:
        write_table(output, evaluation.to_table())
    if report is not None:
        words = options | method_options(methods) | dataclasses.asdict(protocol)
        words |= {"test": test, "test_where": test_where, "output": output, "report": report}
        words["keep_connected"] = keep_connected or None
        study = Study([Cell(name_of(input), sizes(network), evaluation)])
        write_study_report(report, study, name_of(input), command_line("evaluate", input, words))
    return evaluation
