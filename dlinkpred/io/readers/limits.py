"""How large an input and its parts may be. docs/inputs.md lists these."""

from dlinkpred.errors import InputError

PIECE_BYTES = 32 * 2**20
PIECE_ROWS = 2_000_000

MAX_LINE_BYTES = 8 * 2**20
MAX_ID_BYTES = 4096
MAX_COLUMNS = 1_000_000
MAX_TYPES = 2_000
MAX_NODES = 500_000_000
# Lower than MAX_NODES, because a few bytes of header make us list every one of these nodes.
MAX_DECLARED_NODES = 50_000_000
# For the formats that are parsed in one go.
MAX_DOCUMENT_BYTES = 512 * 2**20

LINE_TOO_LONG = f"the line is longer than the limit of {MAX_LINE_BYTES // 2**20} MB"
ID_TOO_LONG = f"an id is longer than the limit of {MAX_ID_BYTES:,} bytes"


def check_declared_nodes(place: str, *counts: int) -> None:
    if sum(counts) > MAX_DECLARED_NODES:
        raise InputError(
            f"{place}: {sum(counts):,} nodes are declared, above the limit of {MAX_DECLARED_NODES:,}; "
            "give the links as a table of pairs"
        )
