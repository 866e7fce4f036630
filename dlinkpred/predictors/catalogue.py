"""The methods, described for users."""

from dlinkpred.predictors.base import Method, method_class, methods


def _describe(method: type[Method]) -> str:
    lines = [f"{method.name}: {method.summary()}"]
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
    pa: Preferential attachment: dx dy.
        networks: bipartite, unipartite, directed
        uses: links, direction, new nodes
        limits: none
    """
    return "\n\n".join(map(_describe, [method_class(name)] if name else methods().values()))
