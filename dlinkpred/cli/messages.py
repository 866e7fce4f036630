"""Spells the options that messages name as the command line's flags."""

import ast
import re
import shlex

lazy from dlinkpred.api.spelling import option_name

_OPTION = re.compile(r"""`([a-z_]+)(?:=('(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*"|True|False|[-+.e\d]+))?`""")


def _flag(match: re.Match[str]) -> str:
    name, value = match[1], ast.literal_eval(match[2] or "True")
    if isinstance(value, bool):
        return option_name(name if value else f"no_{name}")
    return f"{option_name(name)} {shlex.quote(str(value))}"


def with_flags(message: str) -> str:
    return _OPTION.sub(_flag, message)
