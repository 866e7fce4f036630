"""NetworkX's edge lists, whose lines end with a dictionary: `0 1 {'weight': 3, 'year': 2000}`."""

import re
from dataclasses import dataclass

import pyarrow as pa
import pyarrow.compute as pc

from dlinkpred.graph import arrow
from dlinkpred.io.readers import limits
from dlinkpred.io.readers.files import InputFile
from dlinkpred.io.readers.problems import RowError
from dlinkpred.io.readers.side_plan import Plan, plan_table
from dlinkpred.io.readers.source import LinkRows, SideOptions, Source
from dlinkpred.io.readers.text_blocks import TextBlock, head_block, text_source
from dlinkpred.options.reading import ReadOptions

SIGNATURE = rb"(#[^\n]*\n\s*)*+[^\n{]+[ \t,;|]\{('[^\n]*)?\}\s*(\n|$)"
_VALUE = r"""'(?P<single>[^']*)'|"(?P<double>[^"]*)"|(?:np\.\w+\()?(?P<bare>[^,})]*)"""


@dataclass(frozen=True)
class _Splitter:
    delimiter: str
    keys: tuple[str, ...]
    weight: str | int | None
    """The key for which NetworkX takes 1 where it is missing."""

    def columns(self, block: TextBlock, wanted: list[int]) -> tuple[list[pa.ChunkedArray], pa.Array]:
        """The source, the target and each attribute count as columns. Also returns the rows' lines."""
        lines = pc.utf8_trim_whitespace(arrow.strings(block.lines()))
        places = pc.indices_nonzero(pc.match_substring_regex(lines, "^[^#]"))
        mark = f"\\x{ord(self.delimiter):02x}"
        pattern = rf"^(?P<source>[^{mark}]+){mark}(?P<target>[^{mark}]+){mark}(?P<rest>\{{.*\}})$"
        parts = pc.extract_regex(lines.take(places), pattern)
        if parts.null_count:
            raise RowError(
                places[arrow.first_true(parts.is_null())].as_py(),
                f"the line is not two ids and a dictionary, split by {self.delimiter!r}; if ids hold that, "
                'write the file with nx.write_edgelist(graph, path, delimiter="\\t")',
            )
        columns = [
            parts.field(at) if at < 2 else self._attribute(parts.field(2), self.keys[at - 2]) for at in wanted
        ]
        return [pa.chunked_array([column]) for column in columns], places

    def _attribute(self, dictionaries: pa.Array, key: str) -> pa.Array:
        flat = pc.replace_substring_regex(
            dictionaries, r"(.)\{[^}]*\}", r"\1"
        )  # inner keys are not the link's
        found = pc.extract_regex(flat, f"[{{ ]'{key}': (?:{_VALUE})")
        values = arrow.as_text(pc.binary_join_element_wise(*found.flatten(), arrow.string("")))
        return pc.replace_substring_regex(values, "^$", "1") if key == self.weight else values


@dataclass(frozen=True)
class _Reader:
    splitter: _Splitter
    plan: Plan

    def __call__(self, block: TextBlock) -> LinkRows:
        with block.naming_lines():
            columns, lines = self.splitter.columns(block, self.plan.needed)
            try:
                return self.plan.rows(columns)
            except RowError as error:
                raise RowError(lines[error.row].as_py(), error.cause) from None


def open_attributed(file: InputFile, options: ReadOptions) -> Source:
    top = head_block(file)
    text = "\n".join(line for line in top.lines() if not line.startswith("#"))
    delimiter = re.search(r"([ \t,;|])\{", text)
    keys = tuple(dict.fromkeys(re.findall(r"(?:\{|, )'([\w ]+)': ", text)))[:100]
    weight = "weight" if isinstance(options, SideOptions) else options.weight
    splitter, names = _Splitter(delimiter[1] if delimiter else " ", keys, weight), ("source", "target", *keys)
    with top.naming_lines():
        sample, _ = splitter.columns(top, list(range(len(names))))
    plan = plan_table(file.name, names, options, sample.__getitem__, constants=file.partition)
    pieces = text_source(file, _Reader(splitter, plan), 0, limits.PIECE_BYTES, quoted=False)
    return plan.source(pieces.pieces, portable=pieces.portable, kind=options.kind)
