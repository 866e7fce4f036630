"""What all methods share: checked parameters, one registry, and `fit`."""

import dataclasses
import functools
import importlib
import inspect
import pkgutil
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, ClassVar, Literal, Self, dataclass_transform, get_args

import numpy as np

from dlinkpred.engine.lazy import task
from dlinkpred.engine.progress import note
from dlinkpred.engine.seeds import derive_seed
from dlinkpred.errors import InputError, unknown
from dlinkpred.graph.blocks import Graph
from dlinkpred.graph.network import Network
from dlinkpred.io.reading import read
from dlinkpred.predictors import docstrings
from dlinkpred.predictors.parameters import Parameter
from dlinkpred.predictors.parameters import parameter as parameter
from dlinkpred.scoring.model import Model
from dlinkpred.scoring.scorer import Scorer
from dlinkpred.scoring.scores import Scores

Findings = dict[str, Any]
Use = Literal["direction", "time", "weights", "side relations", "new nodes"]
USES = get_args(Use)
ONE_NODE_SET = ("unipartite", "directed")


_registered: dict[str, type[Method]] = {}


def _refusing_unknown_keywords(init: Callable[..., None]) -> Callable[..., None]:
    @functools.wraps(init)
    def checked(self: Method, *arguments: Any, **keywords: Any) -> None:
        for key in keywords:
            if key != "seed" and key not in self.domains():
                raise unknown(f"{self.name} parameter", key, list(self.domains()))
        init(self, *arguments, **keywords)

    return checked


@dataclass_transform(kw_only_default=True, frozen_default=True)
class _Record:
    def __init_subclass__(cls) -> None:
        dataclass(cls, frozen=True, kw_only=True)
        cls.__init__ = _refusing_unknown_keywords(cls.__init__)  # type: ignore[method-assign]


class Method(_Record):
    """A way to predict links: the base class of all methods.

    A subclass declares its fields with `parameter`, and writes `train`. If it has a `name`, users can
    call it by that. Its docstring gets its parameters, what it supports and its references by itself.

    Parameters
    ----------
    seed : int, default 0
        Fixes every random choice.

    Attributes
    ----------
    name : str
        On the command line, in job files and in `method`.
    kinds : tuple of str
        The kinds of network that it takes.
    uses : tuple of str
        Which it uses of "direction", "time", "weights", "side relations" and "new nodes".
        Without "direction", it is trained on the undirected form of a directed network.
        With "new nodes", it has `extend`.
    limits : str
        How large a network it takes.
    references : tuple of str
        The papers that it follows.

    Examples
    --------
    >>> import dlinkpred
    >>> [name for name, method in dlinkpred.methods().items() if issubclass(method, dlinkpred.RA)]
    ['cra', 'ra']
    >>> dlinkpred.L3(inner_exponent=0.5).parameters
    {'inner_exponent': 0.5, 'source_exponent': 0.0, 'target_exponent': 0.2}
    """

    name: ClassVar[str] = "unnamed"
    kinds: ClassVar[tuple[str, ...]] = ("bipartite", *ONE_NODE_SET)
    uses: ClassVar[tuple[Use, ...]] = ()
    limits: ClassVar[str] = "holds the whole network on each worker"
    references: ClassVar[tuple[str, ...]] = ()

    seed: int = 0

    def __init_subclass__(cls) -> None:
        super().__init_subclass__()
        for use in cls.uses:
            if use not in USES:
                raise unknown("use", use, list(USES))
        types = {key: declared.annotation for key, declared in cls.domains().items()}
        inspect.unwrap(cls.__init__).__annotations__ = {"seed": int, **types}
        if "name" in vars(cls):
            _registered[cls.name] = cls
            cls.__doc__ = docstrings.insert_sections(cls.__doc__ or "", cls._declared_sections())

    def __post_init__(self) -> None:
        try:
            object.__setattr__(self, "seed", int(self.seed))
        except TypeError, ValueError, OverflowError:
            raise InputError(f"{self.name}'s seed must be a whole number, not {self.seed!r}") from None
        for key, declared in self.domains().items():
            # A default is sound, and a method that has only defaults never loads pydantic.
            if (value := getattr(self, key)) is getattr(type(self), key):
                continue
            try:
                object.__setattr__(self, key, declared.validate(value))
            except ValueError:
                raise InputError(
                    f"{self.name}'s {key} must be {declared.describe()}, not {value!r}"
                ) from None
        self.check_parameters()

    @classmethod
    def domains(cls) -> dict[str, Parameter]:
        """Each parameter's meaning and values, by name."""
        fields = dataclasses.fields(cls)
        return {field.name: field.metadata["parameter"] for field in fields if "parameter" in field.metadata}

    @classmethod
    def summary(cls) -> str:
        """What the method is, in a sentence."""
        return inspect.cleandoc(cls.__doc__ or "").partition("\n\n")[0].replace("\n", " ")

    @classmethod
    def support(cls) -> dict[str, str]:
        """The networks that it takes, what it uses of them, and its limits, in words."""
        undirected = "direction" not in cls.uses
        kinds = [
            f"{kind} (as undirected)" if kind == "directed" and undirected else kind for kind in cls.kinds
        ]
        return {"networks": ", ".join(kinds), "uses": ", ".join(["links", *cls.uses]), "limits": cls.limits}

    @classmethod
    def _declared_sections(cls) -> list[str]:
        parameters = [
            docstrings.entry(
                f"{key} : {declared.describe()}, default {getattr(cls, key)!r}", declared.meaning
            )
            for key, declared in cls.domains().items()
        ]
        seed = docstrings.entry("seed : int, default 0", "fixes every random choice")
        papers = [docstrings.citation(number, paper) for number, paper in enumerate(cls.references, 1)]
        return [
            docstrings.section("Parameters", [seed, *parameters]),
            docstrings.section("Notes", [f"- {topic}: {text}" for topic, text in cls.support().items()]),
            docstrings.section("References", papers),
        ]

    @property
    def parameters(self) -> dict[str, Any]:
        """The parameters' values, without the seed."""
        return {key: getattr(self, key) for key in self.domains()}

    def changed(self, **parameters: Any) -> Self:
        """The same method with some other parameters, or another seed."""
        return dataclasses.replace(self, **parameters)

    def seed_for(self, *purpose: object) -> int:
        """A seed of its own for each purpose, which follows from the method's."""
        return derive_seed(self.seed, *purpose)

    def check_parameters(self) -> None:
        """Refuse values that do not go together."""

    def check(self, network: Network) -> None:
        """Refuse at once a network that this method cannot work on."""
        if network.kind not in self.kinds:
            kinds = " and ".join(self.kinds)
            raise InputError(f"{self.name} is for {kinds} networks, and this one is {network.kind}")
        self.check_size(network)

    def check_size(self, network: Network) -> None:
        """Refuse a network that is past the method's limits, or the workers' memory."""

    def _as_used(self, network: Network) -> Network:
        """What `train` gets. Users are told of whatever the network has and the method leaves out."""
        present = {"time": network.timed, "weights": network.weighted, "side relations": network.side}
        if unused := [use for use, is_present in present.items() if is_present and use not in self.uses]:
            note(f"{self.name} does not use this network's {' or '.join(unused)}")
        if network.kind != "directed" or "direction" in self.uses:
            return network
        note(f"{self.name} has no directed form, and scores the undirected network")
        return network.undirected

    def fit(self, network: Any) -> Model:
        """Fit the method.

        Parameters
        ----------
        network : Network, or anything that `dlinkpred.read` takes

        Returns
        -------
        Model

        Examples
        --------
        >>> import dlinkpred
        >>> dlinkpred.L3().fit([("ann", "tea"), ("bob", "tea"), ("bob", "jam")])
        <Model l3: bipartite, 2 × 2 nodes, 3 links>
        """
        network = read(network)
        self.check(network)
        findings: Findings = {}
        scores = self.train(self._as_used(network), findings).persist("fitting")
        return Model(network, scores, self.name, self.parameters, self.seed, findings)

    def train(self, network: Network, findings: Findings) -> Scores:
        """Build the scores, and note in `findings` whatever was chosen on the way."""
        raise NotImplementedError

    def require_new_nodes(self) -> None:
        if "new nodes" not in self.uses:
            able = ", ".join(name for name, method in methods().items() if "new nodes" in method.uses)
            raise InputError(
                f"a model of {self.name} cannot take new links: fit it again with them, or use one of {able}"
            )

    def extended(self, model: Model, network: Network, rows: np.ndarray) -> Model:
        """This method's `model` on more links, with no refit. It is valid only for the sources `rows`."""
        self.require_new_nodes()
        scores = self.extend(model, self._as_used(network), rows).persist("folding in")
        return dataclasses.replace(model, network=network, scores=scores)

    def extend(self, model: Model, network: Network, rows: np.ndarray) -> Scores:
        """Scores that are valid for the sorted sources `rows`, if the method uses "new nodes".

        `network` is the model's with more links. New nodes come last, so the others keep their numbers,
        and a bipartite network gains only sources.
        """
        raise NotImplementedError


class GraphMethod(Method):
    """A method that one task fits from the whole network. A subclass writes `scorer`.

    Parameters
    ----------
    seed : int, default 0
        Fixes every random choice.

    Examples
    --------
    >>> from dlinkpred.extend import Dense, GraphMethod
    >>> class ThreeSteps(GraphMethod):
    ...     def scorer(self, graph):
    ...         links = graph.by_source.to_scipy()
    ...         return Dense((links @ links.T @ links).toarray())
    >>> ThreeSteps().fit([("ann", "tea"), ("bob", "tea"), ("bob", "jam")]).top_k().to_pylist()
    [{'source': 'ann', 'target': 'jam', 'score': 1.0, 'rank': 1}]
    """

    def train(self, network: Network, findings: Findings) -> Scores:
        return Scores.whole(network, task(self.scorer, network.graph, name=f"fit-{self.name}"))

    def scorer(self, graph: Graph) -> Scorer:
        """The fitted model. It runs on a worker, and must not change the graph."""
        raise NotImplementedError


class Index(Method):
    """A formula of the links. It learns nothing, so on more links it is simply worked out again.

    Examples
    --------
    >>> from dlinkpred.extend import GraphMethod, Index
    >>> class Mine(Index, GraphMethod): ...
    >>> Mine.uses
    ('new nodes',)
    """

    uses: ClassVar[tuple[Use, ...]] = ("new nodes",)

    def extend(self, model: Model, network: Network, rows: np.ndarray) -> Scores:
        chosen = {key: value for key, value in model.findings.items() if key in self.domains()}
        return self.changed(**chosen).train(network, {})


@functools.cache
def _import_families(wanted: str | None = None) -> None:
    """All of them, or only until the method `wanted` is known, since each adds to a command's start."""
    package = importlib.import_module(str(__package__))
    modules = [module.name for module in pkgutil.iter_modules(package.__path__)]
    for name in sorted(modules, key=lambda name: name not in (wanted, "local", "walks")):
        if wanted not in _registered:
            importlib.import_module(f"{package.__name__}.{name}")


def methods() -> dict[str, type[Method]]:
    """Every method's class, by name.

    Examples
    --------
    >>> import dlinkpred
    >>> dlinkpred.methods()["mf-nss"] is dlinkpred.MFNSS
    True
    """
    _import_families()
    return dict(sorted(_registered.items()))


def method_class(name: str) -> type[Method]:
    wanted = name.strip().lower().replace("_", "-")
    _import_families(wanted)
    if wanted not in _registered:
        raise unknown("method", name, list(methods()))
    return _registered[wanted]


def method_of(model: Model) -> Method:
    """The method that fitted a model."""
    return method_class(model.method)(seed=model.seed, **model.parameters)


def method(name: str, **parameters: Any) -> Method:
    """A method by its name on the command line.

    Parameters
    ----------
    name : str
        One of `methods`.
    **parameters
        The seed and the parameters of its class. Numbers may be given as text.

    Examples
    --------
    >>> import dlinkpred
    >>> dlinkpred.method("katz", beta="0.005")
    Katz(seed=0, beta=0.005)
    """
    return method_class(name)(**parameters)
