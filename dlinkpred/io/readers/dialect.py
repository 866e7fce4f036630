"""How delimited text marks its fields and comments, and how to tell that from its first lines."""

import csv
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice

from dlinkpred.io.readers import limits
from dlinkpred.io.readers.header import usual_width
from dlinkpred.io.readers.problems import RowError

Record = tuple[int, list[str]]
"""The index of a row's first line, and its cells."""
LineTest = Callable[[str], bool]

DELIMITERS = ("\t", "::", ",", ";", "|", " ")
COMMENT_MARKS = "#%"
UNCLOSED_QUOTE = 'a field opens with a quote but does not end with one; write a quote inside quotes as ""'
_SAMPLE_ROWS = 200


@dataclass(frozen=True)
class Dialect:
    delimiter: str
    """A space stands for any run of spaces and tabs."""
    quoted: bool = True

    @property
    def separator(self) -> str:
        """One character that stands for the delimiter, since parsers take no more."""
        return "\x1f" if self.delimiter == "::" else self.delimiter

    def records(self, lines: Iterable[str], skip: LineTest | None = None) -> Iterator[Record]:
        """The rows that are not blank. Raises RowError."""
        start = 0

        def prepared() -> Iterator[str]:
            for index, line in enumerate(lines):
                if index == start:  # the other lines continue a quoted field
                    line = "" if skip and skip(line) else self._simplified(line)
                yield line + "\n"

        csv.field_size_limit(max(csv.field_size_limit(), limits.MAX_LINE_BYTES))
        quote = '"' if self.quoted else None
        reader = csv.reader(
            prepared(), delimiter=self.separator, quotechar=quote, skipinitialspace=True, strict=True
        )
        try:
            for record in reader:
                cells = [cell.strip() for cell in record]
                if any(cells):
                    yield start, cells
                start = reader.line_num
        except csv.Error:
            raise RowError(start, UNCLOSED_QUOTE) from None

    def sample(self, lines: Iterable[str], skip: LineTest | None = None) -> list[Record]:
        """The first rows, up to any faulty one: the pieces report that."""
        records: list[Record] = []
        with suppress(RowError):
            records.extend(islice(self.records(lines, skip), _SAMPLE_ROWS))
        return records

    def cells(self, line: str) -> list[str]:
        return next((cells for _, cells in self.sample([line])), [])

    def is_comment(self, line: str, marks: str, width: int) -> bool:
        """A row such as `#python,alice` is a link, unless its mark is one of `marks`."""
        line = line.lstrip(" ")
        if not is_marked(line):
            return False
        if line[0] in marks or is_remark(line):
            return True
        return line.count(self.delimiter) + 1 != width and len(self.cells(line)) != width

    def _simplified(self, line: str) -> str:
        if self.delimiter == " ":
            return line.replace("\t", " ").strip(" ")
        line = line.replace(self.delimiter, self.separator)
        if not self.quoted or '" ' not in line:
            return line
        # The csv module allows spaces before an opening quote, but not after a closing one.
        return re.sub(f'((?:^|[{self.separator}]) *"(?:[^"]|"")*+(?:"|$)) *', r"\1", line)


def is_marked(line: str) -> bool:
    return line.lstrip(" ").startswith(tuple(COMMENT_MARKS))


def is_remark(line: str) -> bool:
    """Whether the line has a mark that cannot be the start of an id."""
    return is_marked(line) and line.lstrip(" ")[1:2] in " \t" + COMMENT_MARKS


def choose_dialect(lines: Sequence[str], skip: LineTest, delimiter: str | None) -> tuple[Dialect, int] | None:
    """The dialect that cuts the most rows into the same number of fields, and that number."""
    text = "\n".join(line for line in lines if not skip(line))
    only_numbers = re.fullmatch(r"[-+.0-9\s]*", text) and "\t\t" not in text
    candidates = []
    for candidate in [delimiter] if delimiter else [each for each in DELIMITERS if each in text]:
        quoted = candidate != "::" and not (candidate == "\t" and _has_plain_quotes(lines, skip))
        dialect = Dialect(candidate, quoted)
        rows = [cells for _, cells in dialect.sample(lines, skip)]
        if split := [row for row in rows if len(row) > 1]:
            width = usual_width(split)
            fit = (len(split) + sum(len(row) == width for row in split)) / (2 * len(rows))
            # Ids hold spaces far more often than they hold the other delimiters.
            fit /= 3 if candidate == " " and not only_numbers else 1
            # A comma in a title is no delimiter if the rows below have none.
            fit -= 0.4 * (len(rows[-1]) == 1)
            candidates.append((fit, dialect, width))
    return max(candidates, key=lambda candidate: candidate[0])[1:] if candidates else None


def _has_plain_quotes(lines: Sequence[str], skip: LineTest) -> bool:
    """Tab-separated files often know no quoting, and have fields such as `"Weird Al" Yankovic`."""
    try:
        if any('"' in line for line in lines):
            list(Dialect("\t").records(lines, skip))
    except RowError as error:
        return re.search(r'(^|\t)"[^"\t]*" *[^"\t ]', lines[error.row]) is not None
    return False
