"""How delimited text marks its fields and comments, and how to tell that from its first lines."""

import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice
from statistics import mode

from dlinkpred.io.readers.problems import RowError

type Record = tuple[int, list[str]]
"""The index of a row's first line, and its cells."""
type LineTest = Callable[[str], bool]

DELIMITERS = ("\t", "::", ";", ",", "|", " ")
COMMENT_MARKS = "#%"
_UNCLOSED_QUOTE = 'a field opens with a quote but does not end with one; write a quote inside quotes as ""'
# Tab-separated files often know no quoting, and have fields such as `"Weird Al" Yankovic`.
_PLAIN_QUOTES = r'(?m)(^|\t)"[^"\\\t\n]+" *[^"\t\n ]'
_ROWS_COMPARED = 200


@dataclass(frozen=True)
class Dialect:
    delimiter: str
    """A space stands for any run of spaces and tabs."""
    quoted: bool = True
    missing: str | None = None
    """What stands, without quotes, for no value: R's NA, where all text is in quotes."""

    @property
    def separator(self) -> str:
        """One character that stands for the delimiter, since Arrow takes no more."""
        return "\x1f" if self.delimiter == "::" else self.delimiter

    def records(self, lines: Sequence[str], skip: LineTest | None = None) -> Iterator[Record]:
        """The rows that are not blank. Raises RowError.

        The csv module would need its limit on fields raised for the whole process, and forgets the quotes.
        """
        ends, pad = (" \t", "[ \t]*+") if self.delimiter == " " else (self.delimiter[0], " *+")
        quoted = r'"((?:[^"]++|"")*+)"|"((?:[^"\\\n]|\\.)*+)"'
        field = re.compile(rf'{pad}(?:{quoted}|(?!")([^{ends}\n]*+))(?:{pad}(\n)| *[{ends}])')
        text, position, index = "\n".join(lines) + "\n", 0, 0
        while index < len(lines):
            line, start = lines[index], position
            position += len(line) + 1
            if skip and skip(line):
                cells: list[str] = []
            elif self.quoted and '"' in line:
                cells, position, match = [], start, None
                while not (match and match[4]):
                    if not (match := field.match(text, position)):
                        raise RowError(index, _UNCLOSED_QUOTE)
                    cells.append(self._cell(match))
                    position = match.end()
            else:
                parts = re.findall(r"[^ \t]+", line) if self.delimiter == " " else line.split(self.delimiter)
                cells = ["" if part == self.missing else part.strip() for part in parts]
            if any(cells):
                yield index, cells
            index += text.count("\n", start, position)

    def _cell(self, field: re.Match[str]) -> str:
        if field[3] is not None:
            return "" if field[3] == self.missing else field[3].strip()
        return (field[1].replace('""', '"') if field[2] is None else field[2].replace('\\"', '"')).strip()

    def sample(self, lines: Sequence[str], skip: LineTest | None, count: int = 1000) -> list[Record]:
        """The first rows, up to any faulty one: the pieces report that."""
        records: list[Record] = []
        with suppress(RowError):
            records.extend(islice(self.records(lines, skip), count))
        return records

    def cells(self, line: str) -> list[str]:
        return next((cells for _, cells in self.sample([line], None)), [])

    def is_comment(self, line: str, marks: str, width: int) -> bool:
        """A row such as `#python,alice` is a link, unless its mark is one of `marks`."""
        line = line.lstrip(" ")
        return is_marked(line) and (line[0] in marks or is_remark(line) or len(self.cells(line)) != width)


def is_marked(line: str) -> bool:
    return line.lstrip(" ").startswith(tuple(COMMENT_MARKS))


def is_remark(line: str) -> bool:
    """Whether the line has a mark that cannot be the start of an id."""
    return is_marked(line) and line.lstrip(" ")[1:2] in " \t" + COMMENT_MARKS


def choose_dialect(lines: Sequence[str], skip: LineTest, delimiter: str | None) -> tuple[Dialect, int]:
    """The dialect that cuts the most rows into the same number of fields, and that number."""
    text = "\n".join(line for line in lines if not skip(line))
    only_numbers = re.fullmatch(r"[-+.0-9\s]*", text) and "\t\t" not in text
    bare = re.sub(r'"(?:\\"(?=[^\n]*")|[^"])*+"|NA|NaN|Inf|TRUE|FALSE|\de', "", text)
    missing = "NA" if '"' in text and not re.search(r"[^\W\d]", bare) else None
    fits = []
    for mark in [delimiter] if delimiter else [each for each in DELIMITERS if each in text]:
        is_unquoted = mark == "::" or (mark == "\t" and re.search(_PLAIN_QUOTES, text))
        dialect = Dialect(mark, not is_unquoted, missing)
        widths = [len(cells) for _, cells in dialect.sample(lines, skip, _ROWS_COMPARED)]
        if split := [width for width in widths if width > 1]:
            width = mode(reversed(split))  # of equally common widths the last, since titles come first
            fit = (len(split) + split.count(width)) / (2 * len(widths))
            # Ids hold spaces far more often than they hold the other delimiters.
            fit /= 3 if mark == " " and not only_numbers else 1
            # A comma in a title is no delimiter if the rows below have none.
            fit -= 0.4 * (widths[-1] == 1)
            # Of equally regular ones the most frequent wins; a mark before a space is likelier punctuation.
            count = len(text) if mark in ("\t", "::") else text.count(mark) - text.count(mark + " ")
            fits.append(((fit, count), dialect, width))
    return max(fits, key=lambda found: found[0])[1:] if fits else (Dialect(delimiter or ","), 1)
