"""What a method declares: its parameters, its docstring and what it supports."""

import doctest
import importlib
import inspect
import logging
import pkgutil
import re

import numpy as np
import pytest

import dlinkpred
from dlinkpred import predictors
from dlinkpred.extend import Method
from tests.networks import ALL_KINDS, all_scores, dense, network_of, rich_network

METHODS = dlinkpred.methods()
MODULES = [
    f"predictors.{module.name}" for module in pkgutil.iter_modules(predictors.__path__) if not module.ispkg
]


@pytest.mark.parametrize("name", METHODS)
def test_signature_and_docstring_have_each_parameter_once(name):
    cls = METHODS[name]
    defaults = {key: found.default for key, found in inspect.signature(cls).parameters.items()}
    assert defaults == {"seed": 0} | cls().parameters
    assert re.findall(r"^(\w+) : ", cls.__doc__, re.MULTILINE) == list(defaults)
    assert all(declared.validate(defaults[key]) == defaults[key] for key, declared in cls.domains().items())


@pytest.mark.parametrize("name", sorted(METHODS.keys() - {"auto"}))
def test_docstring_has_an_example_and_a_reference(name):
    cls = METHODS[name]
    assert f">>> model = dlinkpred.{cls.__name__}(" in cls.__doc__
    assert ".. [1] " in cls.__doc__ or name == "random"


def test_examples_in_docstrings():
    modules = [importlib.import_module(f"dlinkpred.{name}") for name in [*MODULES, "extend", "scoring.paths"]]
    failed, attempted = np.sum([doctest.testmod(module) for module in modules], axis=0)
    assert attempted > 3 * len(METHODS) and not failed


def test_text_becomes_numbers_and_words():
    method = dlinkpred.MFNSS(grid=" AUTO", search_budget="1e12", factors=np.int64(8), rho="0.5", epochs=3.0)
    values = method.grid, method.search_budget, method.factors, method.rho, method.epochs
    assert repr(values) == "('auto', 1000000000000, 8, 0.5, 3)"
    assert method.changed(seed=2).parameters == method.parameters


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"learning_rate": 0}, "learning_rate must be a number above 0 up to 1e9, not 0"),
        ({"learning_rate": 1e9}, "must be below 0.5, not 1e+09 × 0.0125"),
        ({"learning_rate": 2e9}, "a number above 0 up to 1e9, not 2000000000.0"),
        ({"regularization": "inf"}, "a number from 0 up to 1e9, not 'inf'"),
        ({"rho": "nan"}, "a number from 0 up to 1, or auto, not 'nan'"),
        ({"factors": 2.5}, "a whole number from 1 up to 4,096, not 2.5"),
        ({"factors": True}, "not True"),
        ({"grid": "wide"}, "a whole number from 1 up to 1,024, or auto, not 'wide'"),
        ({"seed": "one"}, "seed must be a whole number, not 'one'"),
        ({"factor": 2}, "did you mean 'factors'?"),
    ],
)
def test_a_refusal_is_true_of_the_value(given, message):
    with pytest.raises(dlinkpred.InputError, match=re.escape(message)):
        dlinkpred.MFNSS(**given)


def test_a_misspelt_use_is_refused():
    with pytest.raises(dlinkpred.InputError, match="did you mean 'weights'"):

        class Weighted(Method):
            uses = ("weight",)


def test_the_catalogue_says_what_becomes_of_direction():
    assert (
        "networks: unipartite, directed (as undirected)\n    uses: links, new nodes\n"
        in dlinkpred.describe_methods("hpi")
    )
    assert "unipartite, directed\n    uses: links, direction, new nodes\n" in dlinkpred.describe_methods(
        "ease"
    )


@pytest.mark.parametrize("kind", ALL_KINDS)
@pytest.mark.parametrize("name", ["ra", "l3", "ease", "spm", "nmf-a1", "srnmf", "mf-nss"])
def test_what_a_method_does_not_use_changes_nothing_and_is_named(name, kind, caplog):
    network, _ = rich_network(kind)
    with caplog.at_level(logging.INFO, "dlinkpred"):
        scores = all_scores(dlinkpred.method(name).fit(network))
    assert f"{name} does not use this network's time or weights or side relations" in caplog.text
    assert ("scores the undirected network" in caplog.text) == (
        kind == "directed" and name in ("ra", "l3", "spm")
    )
    assert (scores == all_scores(dlinkpred.method(name).fit(network_of(dense(network.links), kind)))).all()
