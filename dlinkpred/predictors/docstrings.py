"""Completes a method's docstring from what its class declares, so that nothing is written twice."""

import re
import textwrap

_WIDTH = 100


def section(title: str, lines: list[str]) -> str:
    return "\n".join([title, "-" * len(title), *lines]) if lines else ""


def entry(heading: str, text: str) -> str:
    return f"{heading}\n{textwrap.indent(textwrap.fill(text, _WIDTH), '    ')}"


def citation(number: int, paper: str) -> str:
    return textwrap.fill(f".. [{number}] {paper}", _WIDTH, subsequent_indent="   ")


def insert_sections(docstring: str, sections: list[str]) -> str:
    """Put `sections` before the examples, where numpydoc wants them."""
    text, *examples = re.split(r"^(?=Examples\n-+$)", docstring, maxsplit=1, flags=re.MULTILINE)
    return "\n\n".join(part.strip() for part in [text, *sections, *examples] if part)
