"""The guide's commands run, and the reference is what the docstrings say."""

import re

import pytest

from docs import generate

ADVICE = "run python docs/generate.py"


@pytest.mark.parametrize("page", generate.GUIDE, ids=lambda page: page.name)
def test_a_page_of_the_guide(page):
    """Scores differ a little between processors, so only how each output starts is compared."""
    text = page.read_text("utf-8")
    for (command, shown), (_, printed) in zip(
        generate.SESSION.findall(text), generate.outputs(page), strict=True
    ):
        start = re.findall(r"[a-zA-Z_]+", printed.partition("\n")[0])
        assert shown and " ".join(start) in " ".join(re.findall(r"[a-zA-Z_]+", shown)), f"{command}: {ADVICE}"
    assert all((page.parent / link).exists() for link in re.findall(r"\]\((?!http)([^)#]+)", text))


def test_the_reference_is_current():
    is_current = (generate.DOCS / "reference.md").read_text("utf-8") == generate.reference()
    assert is_current, f"{ADVICE} --reference"
