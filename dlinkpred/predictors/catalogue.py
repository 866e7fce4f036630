"""The methods, described for users."""

import inspect
import textwrap

from dlinkpred.predictors.base import Method, method_class, methods


def _describe(method: type[Method]) -> str:
    lines = [f"{method.name}: {method.summary()}"]
    formula = [*inspect.cleandoc(method.__doc__ or "").split("\n\n"), ""][1]
    if "\n---" not in formula:  # a docstring of one paragraph goes on with a section
        lines += textwrap.wrap(
            formula, 100, initial_indent="    ", subsequent_indent="    ", break_on_hyphens=False
        )
    lines += [f"    {topic}: {text}" for topic, text in method.support().items()]
    for key, domain in method.domains().items():
        lines.append(f"    {key}={getattr(method, key)}: {domain.meaning} ({domain.describe()})")
    return "\n".join(lines)


def describe_methods(name: str | None = None) -> str:
    """Each method's formula, what it supports, its limits, and its parameters with their defaults.

    Parameters
    ----------
    name : str, optional
        Describe only this method.

    Examples
    --------
    >>> import dlinkpred
    >>> print(dlinkpred.describe_methods("pa"))
    pa: Preferential attachment: pairs the nodes that have the most links.
        The score is dx dy. dx and dy are the two degrees: in a directed network, the source's
        out-degree and the target's in-degree.
        networks: bipartite, unipartite, directed
        uses: links, direction, new nodes
        limits: none
    """
    return "\n\n".join(map(_describe, [method_class(name)] if name else methods().values()))
