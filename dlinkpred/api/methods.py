"""Methods from their names and parameters, and their fits."""

from collections.abc import Sequence
from typing import Any

from dlinkpred.engine import journal
from dlinkpred.errors import InputError, option, unknown
from dlinkpred.graph.network import Network
from dlinkpred.options.fitting import Fitting, Methods, Parameters, as_mapping
from dlinkpred.predictors.base import Method, method_class
from dlinkpred.scoring.model import Model


def list_methods(choice: Methods) -> list[Method]:
    """The methods that are named, with their default parameters, and those that are given."""
    methods = []
    for item in choice if isinstance(choice, Sequence) and not isinstance(choice, str) else [choice]:
        if isinstance(item, str):
            methods += [method_class(name)() for name in item.split(",") if name.strip()]
        elif isinstance(item, Method):
            methods.append(item)
        else:
            raise InputError(
                f"{option('method')} takes names, or methods such as dlinkpred.RA(), not {item!r}"
            )
    if not methods:
        raise InputError("name at least one method")
    return methods


def build_methods(choice: Methods, parameters: Parameters | None) -> list[Method]:
    """A bare key goes to every method that has it; METHOD.KEY to that one, and wins."""
    chosen = list_methods(choice)
    changes: list[dict[str, Any]] = [{} for _ in chosen]
    for word, value in sorted(as_mapping(parameters).items(), key=lambda item: "." in item[0]):
        owner, _, key = word.strip().lower().rpartition(".")
        key = key.replace("-", "_")
        meant = [
            place for place, method in enumerate(chosen) if not owner or type(method) is method_class(owner)
        ]
        if not meant:
            raise InputError(f"the parameter {word} is for {owner}, which is not among the methods")
        if not (takers := [place for place in meant if key in chosen[place].domains()]):
            known = sorted({name for place in meant for name in chosen[place].domains()})
            raise unknown(f"{', '.join(chosen[place].name for place in meant)} parameter", key, known)
        for place in takers:
            changes[place][key] = value
    return list(dict.fromkeys(method.changed(**change) for method, change in zip(chosen, changes)))


def record_model(model: Model) -> None:
    journal.record(method=model.method, parameters=model.parameters, seed=model.seed, findings=model.findings)


def fit(method: Method, network: Network) -> Model:
    journal.record(method=method.name, parameters=method.parameters, seed=method.seed)
    with journal.timed("fitting"):
        model = method.fit(network)
    record_model(model)
    return model


def build_method(options: Fitting) -> Method:
    method, *others = build_methods(options.method, options.parameters)
    if others:
        raise InputError("give one method; only evaluate compares several")
    return method if options.seed is None else method.changed(seed=options.seed)
