"""Click's parameters, from the options' declarations. Values stay words until pydantic checks them."""

from typing import Any, Literal, Union, get_args, get_origin

import click

from dlinkpred.cli.messages import with_flags
from dlinkpred.jobs.spelling import flag, is_argument
from dlinkpred.options.declaring import Declaration, Options, declarations


def _option(declared: Declaration) -> click.Option:
    name, about, annotation = declared.name, declared.about, declared.annotation
    main_type = get_args(annotation)[0] if get_origin(annotation) is Union else annotation
    flags, text = [flag(name)], with_flags(about.text)
    settings: dict[str, Any] = {"metavar": about.placeholder, "multiple": about.is_repeatable}
    if main_type is bool:
        settings |= {"is_flag": True, "default": None}
        if declared.default is None:
            flags = [f"{flag(name)}/{flag(f'no_{name}')}"]
    elif get_origin(main_type) is Literal:
        settings["type"] = click.Choice(get_args(main_type), case_sensitive=False)
    if name == "output":
        flags.insert(0, "-o")
    if not declared.is_required and declared.default is not None and main_type is not bool:
        text += f"  [default: {declared.default}]"
    return click.Option([*flags, name], help=text, required=declared.is_required, **settings)


def parameters(*groups: type[Options]) -> list[click.Parameter]:
    every = {name: declared for group in groups for name, declared in declarations(group).items()}
    return [
        click.Argument([declared.name]) if is_argument(declared) else _option(declared)
        for declared in every.values()
        if not declared.about.is_python_only
    ]


def given(values: dict[str, Any]) -> dict[str, Any]:
    """Click's values for the options that were typed. The others get their declared defaults later."""
    found = {name: value for name, value in values.items() if value not in (None, ())}
    if len(found.get("nodes", ())) == 1:  # alone, it may be a file
        (found["nodes"],) = found["nodes"]
    return found


def take[Group: Options](group: type[Group], values: dict[str, Any]) -> Group:
    """Remove a group's options from Click's values."""
    return group(**given({name: values.pop(name) for name in declarations(group)}))
