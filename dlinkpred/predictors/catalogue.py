"""The methods, described for users."""

import inspect

from dlinkpred.predictors.base import Method, method_class, methods


def _describe(method: type[Method]) -> str:
    summary = inspect.cleandoc(method.__doc__ or "").partition("\n\n")[0].replace("\n", " ")
    lines = [
        f"{method.name}: {summary}",
        f"    networks: {', '.join(method.kinds)}",
        f"    limits: {method.limits}",
    ]
    for key, domain in method.domains().items():
        lines.append(f"    {key}={getattr(method, key)}: {domain.meaning} ({domain.describe()})")
    return "\n".join(lines)


def describe_methods(name: str | None = None) -> str:
    """Each method's kinds of network, size limits and parameters with their defaults."""
    return "\n\n".join(map(_describe, [method_class(name)] if name else methods().values()))
