"""Values as the text of cells: quoted, and kept from running as formulas when a spreadsheet opens them."""

import pyarrow as pa
import pyarrow.compute as pc

from dlinkpred.graph import arrow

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


def quoted(cells: pa.Array, pattern: str) -> pa.Array:
    needs_quotes = pc.match_substring_regex(cells, pattern)
    if not pc.any(needs_quotes).as_py():
        return cells
    quote, doubled = arrow.string('"'), pc.replace_substring(cells, '"', '""')
    return pc.if_else(
        needs_quotes, pc.binary_join_element_wise(quote, doubled, quote, arrow.string("")), cells
    )


def as_cell_text(column: pa.ChunkedArray) -> pa.ChunkedArray:
    """A list's items are joined by |, and quoted if they hold one."""
    if not pa.types.is_list(column.type):
        return arrow.spelled(column)
    lists = column.combine_chunks()
    items = pa.ListArray.from_arrays(lists.offsets, quoted(arrow.spelled(lists.values), '["|]'))
    return pc.binary_join(items, arrow.string("|"))


def _formulas(strings: pa.Array) -> pa.Array:
    signed = pc.match_substring_regex(strings, _FORMULA)
    if not pc.any(signed).as_py():
        return signed
    return pc.and_not(signed, pc.match_substring_regex(strings, _SIGNED_NUMBER))
