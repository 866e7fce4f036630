"""Gives a function the signature and the documented parameters of a group of options."""

import functools
import inspect
import operator
import re
import textwrap
from collections.abc import Callable
from typing import Annotated, Any, TypeAliasType, Union, cast, get_args, get_origin

from dlinkpred.errors import near_miss
from dlinkpred.options.declaring import Declaration, Options, declarations


def _plain(annotation: Any) -> Any:
    """A type without our aliases and constraints: `int | None` for `Count | None`."""
    if isinstance(annotation, TypeAliasType):
        return _plain(annotation.__value__)
    origin, parts = get_origin(annotation), get_args(annotation)
    if origin is Annotated:
        return _plain(parts[0])
    if origin is Union:
        return functools.reduce(operator.or_, map(_plain, parts))
    return origin[*map(_plain, parts)] if origin else annotation


def _parameter(declared: Declaration) -> inspect.Parameter:
    return inspect.Parameter(
        declared.name,
        inspect.Parameter.POSITIONAL_OR_KEYWORD if declared.is_positional else inspect.Parameter.KEYWORD_ONLY,
        default=inspect.Parameter.empty if declared.is_required else declared.default,
        annotation=_plain(declared.annotation),
    )


def _with_parameters(docstring: str | None, group: type[Options]) -> str:
    """A numpydoc docstring with a Parameters section before its other sections."""
    lines = ["Parameters", "----------"]
    for name, declared in declarations(group).items():
        kind = re.sub(r"\b[a-z_.]+\.(?=[A-Z])", "", inspect.formatannotation(_plain(declared.annotation)))
        lines.append(f"{name} : {kind}" + ("" if declared.is_required else f", default {declared.default!r}"))
        lines.append(textwrap.fill(declared.about.text, 100, initial_indent="    ", subsequent_indent="    "))
    summary, *sections = re.split(r"\n\n(?=\w+\n---)", inspect.cleandoc(docstring or ""))
    return "\n\n".join([summary, "\n".join(lines), *sections])


def documented[Group: type[Options]](group: Group) -> Group:
    """Document the parameters of a group that users make themselves."""
    group.__doc__ = _with_parameters(group.__doc__, group)
    group.__init__.__annotations__ = {
        name: _plain(item.annotation) for name, item in declarations(group).items()
    }
    return group


def _check_call(name: str, signature: inspect.Signature, arguments: tuple, keywords: dict[str, Any]) -> None:
    for keyword in keywords:
        if keyword not in signature.parameters:
            close = near_miss(keyword, signature.parameters)
            hint = f". Did you mean {close!r}?" if close else ""
            raise TypeError(f"{name}() got an unexpected keyword argument {keyword!r}{hint}")
    try:
        signature.bind(*arguments, **keywords)
    except TypeError as error:
        raise TypeError(f"{name}(): {error}") from None


def takes[**Arguments, Group: Options, Result](
    group: Callable[Arguments, Group],
) -> Callable[[Callable[[Group], Result]], Callable[Arguments, Result]]:
    """Turn a function of one group of options into a function of those options."""
    declared = cast(type[Options], group)

    def decorate(function: Callable[[Group], Result]) -> Callable[Arguments, Result]:
        parameters = list(map(_parameter, declarations(declared).values()))
        signature = inspect.signature(function).replace(parameters=parameters)

        @functools.wraps(function)
        def call(*arguments: Arguments.args, **keywords: Arguments.kwargs) -> Result:
            _check_call(function.__name__, signature, arguments, keywords)
            return function(group(*arguments, **keywords))

        vars(call)["__signature__"] = signature
        call.__annotations__ = {item.name: item.annotation for item in parameters}
        call.__annotations__["return"] = signature.return_annotation
        call.__doc__ = _with_parameters(function.__doc__, declared)
        return call

    return decorate
