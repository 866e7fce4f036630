"""Keeps ids from running as formulas when a spreadsheet opens our CSV and TSV files."""

import pyarrow as pa
import pyarrow.compute as pc

# Apostrophes that are already there count as part of the pattern, which makes the escape reversible.
_FORMULA = r"^'*[=+\-@\t\r]"
_SIGNED_NUMBER = r"^'*[+\-](\d+\.?\d*|\.\d+)([eE][+\-]?\d+)?$"


def escape_cells(strings: pa.Array) -> tuple[pa.Array, int]:
    """Put an apostrophe before each cell that could start a formula, and count those cells."""
    risky = _formulas(strings)
    count = pc.sum(risky).as_py() or 0
    if not count:
        return strings, 0
    return pc.if_else(risky, pc.utf8_replace_slice(strings, 0, 0, "'"), strings), count


def unescape_cells(strings: pa.Array) -> pa.Array:
    """The exact inverse of `escape_cells`."""
    marked = pc.starts_with(strings, "'")
    if not pc.any(marked).as_py():
        return strings
    return pc.if_else(pc.and_(marked, _formulas(strings)), pc.utf8_slice_codeunits(strings, 1), strings)


def _formulas(strings: pa.Array) -> pa.Array:
    signed = pc.match_substring_regex(strings, _FORMULA)
    if not pc.any(signed).as_py():
        return signed
    return pc.and_not(signed, pc.match_substring_regex(strings, _SIGNED_NUMBER))
