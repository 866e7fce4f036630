"""What all methods share: checked parameters, one registry, and `fit`."""

import dataclasses
import difflib
import functools
import importlib
import math
import pkgutil
from dataclasses import dataclass
from typing import Any, ClassVar, dataclass_transform

from dlinkpred.engine.seeds import derive_seed
from dlinkpred.errors import InputError
from dlinkpred.graph.network import Network
from dlinkpred.io.reading import read
from dlinkpred.scoring.model import Model
from dlinkpred.scoring.scores import Scores

Findings = dict[str, Any]
UNIPARTITE = ("unipartite",)


@dataclass(frozen=True)
class Domain:
    """The values that a parameter takes: numbers of one type in a range, and some words."""

    meaning: str
    number: type[int] | type[float] | None
    at_least: float = 0
    at_most: float = 1e9
    words: tuple[str, ...] = ()
    excludes_ends: bool = False

    def describe(self) -> str:
        numbers = []
        if self.number:
            low, high = ("above", "and below") if self.excludes_ends else ("from", "to")
            upper = f" {high} {self.at_most:,g}" if self.at_most < 1e9 else ""
            numbers = [
                f"{'a whole number' if self.number is int else 'a number'} {low} {self.at_least:g}{upper}"
            ]
        return " or ".join([*numbers, *self.words])

    def parse(self, value: Any) -> Any:
        """The value in its proper type; raises ValueError if it does not belong."""
        if str(value).strip().lower() in self.words:
            return str(value).strip().lower()
        number = math.nan if isinstance(value, bool) or not self.number else float(str(value))
        is_end = number in (self.at_least, self.at_most)
        if not self.number or not self.at_least <= number <= self.at_most or (is_end and self.excludes_ends):
            raise ValueError(value)
        if self.number(number) != number:
            raise ValueError(value)
        return self.number(number)


def parameter(
    default: Any, meaning: str, number: type[int] | type[float] | None = None, **domain: Any
) -> Any:
    """A field that `--set` reaches. Its type is that of `default`, unless that is a word."""
    if number is None and not isinstance(default, str):
        number = type(default)
    if isinstance(default, str):
        domain["words"] = tuple(dict.fromkeys((default, *domain.get("words", ()))))
    return dataclasses.field(default=default, metadata={"domain": Domain(meaning, number, **domain)})


def unknown(what: str, name: str, known: list[str]) -> InputError:
    close = difflib.get_close_matches(name, known, 1)
    hint = (
        f"did you mean {close[0]!r}?"
        if close
        else f"choose from {', '.join(known)}"
        if known
        else "there are none"
    )
    return InputError(f"unknown {what} {name!r}; {hint}")


_registered: dict[str, type[Method]] = {}


@dataclass_transform(kw_only_default=True, frozen_default=True)
class _Record:
    def __init_subclass__(cls) -> None:
        dataclass(cls, frozen=True, kw_only=True, init=False)


class Method(_Record):
    """A way to predict links. Subclasses declare `parameter`s, and a `name` if users may call them."""

    name: ClassVar[str]
    kinds: ClassVar[tuple[str, ...]] = ("bipartite", "unipartite")
    limits: ClassVar[str] = "holds the whole network on each worker"

    seed: int = 0

    def __init_subclass__(cls) -> None:
        super().__init_subclass__()
        if "name" in vars(cls):
            _registered[cls.name] = cls

    def __init__(self, *, seed: int = 0, **parameters: Any) -> None:
        object.__setattr__(self, "seed", int(seed))
        domains = self.domains()
        for key, value in parameters.items():
            if key not in domains:
                raise unknown(f"{self.name} parameter", key, list(domains))
            try:
                object.__setattr__(self, key, domains[key].parse(value))
            except ValueError:
                raise InputError(
                    f"{self.name}'s {key} must be {domains[key].describe()}, not {value!r}"
                ) from None
        self.check_parameters()

    @classmethod
    def domains(cls) -> dict[str, Domain]:
        fields = dataclasses.fields(cls)
        return {field.name: field.metadata["domain"] for field in fields if "domain" in field.metadata}

    @property
    def parameters(self) -> dict[str, Any]:
        return {key: getattr(self, key) for key in self.domains()}

    def changed(self, **parameters: Any) -> Any:
        return type(self)(**({"seed": self.seed} | self.parameters | parameters))

    def seed_for(self, *purpose: object) -> int:
        return derive_seed(self.seed, *purpose)

    def check_parameters(self) -> None:
        """Refuse values that do not go together."""

    def check(self, network: Network) -> None:
        """Refuse at once a network that this method cannot work on."""
        if network.kind not in self.kinds:
            raise InputError(f"{self.name} is for {self.kinds[0]} networks, and this one is {network.kind}")

    def fit(self, network: Any) -> Model:
        """Fit on a network, or on anything that `dlinkpred.read` takes."""
        network = read(network)
        self.check(network)
        findings: Findings = {}
        scores = self.train(network, findings).persist("fitting")
        return Model(network, scores, self.name, self.parameters, self.seed, findings)

    def train(self, network: Network, findings: Findings) -> Scores:
        """Build the scores, and note in `findings` whatever was chosen on the way."""
        raise NotImplementedError


@functools.cache
def _import_families() -> None:
    package = importlib.import_module(str(__package__))
    for module in pkgutil.iter_modules(package.__path__, f"{package.__name__}."):
        importlib.import_module(module.name)


def methods() -> dict[str, type[Method]]:
    """Every method, by name."""
    _import_families()
    return dict(sorted(_registered.items()))


def method_class(name: str) -> type[Method]:
    wanted = name.strip().lower().replace("_", "-")
    if wanted not in methods():
        raise unknown("method", name, list(methods()))
    return methods()[wanted]


def method(name: str, **parameters: Any) -> Method:
    """A method by its name on the command line.

    >>> method("katz", beta="0.005")
    Katz(seed=0, beta=0.005)
    """
    return method_class(name)(**parameters)
