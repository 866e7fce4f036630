"""Values that tasks will make, and the Dask graph that makes them."""

import operator
import uuid
from collections.abc import Callable, Hashable, Iterable
from typing import Any

from dask.task_spec import DataNode, List, Task, TaskRef


class Lazy[T]:
    """A call not yet made or, once persisted, its result here or its future on a cluster.

    Unlike `dask.delayed`, it never looks inside results or arguments, and a long chain costs linear time.
    """

    __slots__ = ("arguments", "function", "future", "key", "value")

    def __init__(self, name: str, function: Callable[..., T] | None, arguments: tuple[Any, ...] = ()) -> None:
        self.key = f"{name}-{uuid.uuid4().hex}"
        self.function = function
        self.arguments = arguments
        self.value: Any = None
        self.future: Any = None

    @property
    def name(self) -> str:
        return self.key.rpartition("-")[0]

    def item(self, index: int) -> Lazy[Any]:
        return Lazy("pick", operator.getitem, (self, index))

    def dependencies(self) -> list[Lazy[Any]]:
        items = (item for part in self.arguments for item in (part if isinstance(part, list) else [part]))
        return [item for item in items if isinstance(item, Lazy)]

    def copy(self) -> Lazy[T]:
        """The same recipe, to be persisted without this one keeping the result."""
        if self.function is None:
            return self
        return Lazy(self.name, self.function, self.arguments)

    def settle(self, value: Any = None, future: Any = None) -> None:
        """Forget the recipe, which frees what only it needed. A scheduler keeps its own copy."""
        self.function, self.arguments, self.future = None, (), future
        if future is None:
            self.value = value


def task[T](function: Callable[..., T], *arguments: Any, name: str | None = None) -> Lazy[T]:
    """A call to make later. An argument may be a `Lazy` or a list of them."""
    return Lazy(name or function.__name__.strip("_").replace("_", "-"), function, arguments)


def literal(value: Any, name: str = "data") -> Lazy[Any]:
    """Data from the client. It goes into the graph, so the scheduler can send it again if a worker dies."""
    lazy: Lazy[Any] = Lazy(name, None)
    lazy.value = value
    return lazy


def tree_reduce(
    function: Callable[..., Any], parts: list[Lazy[Any]], *arguments: Any, width: int = 8
) -> Lazy[Any]:
    """Merge `parts` by a tree of calls `function(list, *arguments)`, so that no task holds them all."""
    while True:
        parts = [task(function, parts[at : at + width], *arguments) for at in range(0, len(parts), width)]
        if len(parts) == 1:
            return parts[0]


def build_graph(
    outputs: Iterable[Lazy[Any]],
    runner: Callable[..., Any],
    settled: Callable[[Lazy[Any]], Any],
    key_of: Callable[[Lazy[Any]], Hashable] = operator.attrgetter("key"),
) -> dict[Hashable, Any]:
    """The tasks behind `outputs`. `settled` gives a reference for a value that lives outside the graph."""
    graph: dict[Hashable, Any] = {}
    pending = list(outputs)

    def refer(argument: Any) -> Any:
        if isinstance(argument, list) and any(isinstance(item, Lazy) for item in argument):
            return List(*map(refer, argument))
        if not isinstance(argument, Lazy):
            return argument
        if (outside := settled(argument)) is not None:
            return outside
        pending.append(argument)
        return TaskRef(key_of(argument))

    while pending:
        lazy = pending.pop()
        if (key := key_of(lazy)) in graph:
            continue
        if lazy.function is None:
            graph[key] = DataNode(key, lazy.value)
        else:
            graph[key] = Task(key, runner, lazy.function, *map(refer, lazy.arguments))
    return graph
