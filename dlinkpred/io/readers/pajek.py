"""Pajek networks. NetworkX's reader knows neither two-mode networks nor lists of neighbours."""

import re
from array import array

import numpy as np

from dlinkpred.errors import option
from dlinkpred.graph.ids import to_arrow
from dlinkpred.io.readers import limits
from dlinkpred.io.readers.files import InputFile
from dlinkpred.io.readers.grids import marked_cells
from dlinkpred.io.readers.listed import ListedGraph, named_nodes, numbered_nodes
from dlinkpred.io.readers.problems import RowError, excerpt
from dlinkpred.io.readers.source import Source
from dlinkpred.io.readers.text_blocks import whole_file
from dlinkpred.io.readers.vocabulary import is_number
from dlinkpred.options.reading import ReadOptions

_LINK_SECTIONS = ("*arcs", "*edges", "*arcslist", "*edgeslist", "*matrix")
# A project file goes on with these, each with a *Vertices line of its own.
_OTHER_SECTIONS = ("*partition", "*vector", "*permutation", "*cluster", "*hierarchy")
_VERTEX = re.compile(r'\S+\s*(?:"([^"]*)"|([^\s"]\S*)|$)')


def open_pajek(file: InputFile, options: ReadOptions) -> Source:
    block = whole_file(file).checked()
    parser = _Parser(file.name)
    with block.naming_lines():
        for parser.line, line in enumerate(block.lines()):
            if (line := line.strip()) and not line.startswith(("%", "#")):
                parser.read(line)
        return parser.graph().source(file.name, options)


class _Parser:
    def __init__(self, place: str) -> None:
        self.place = place
        self.line = 0
        self.section = ""
        self.count: int | None = None
        self.first_mode = 0
        self.names: dict[int, str] = {}
        self.links = array("q")
        self.matrix_cells = 0
        self.weights = array("d")
        self.is_arc = array("b")

    def read(self, line: str) -> None:
        words = line.split()
        if line.startswith("*"):
            self._start_section(words)
        elif self.section == "*vertices":
            self._read_vertex(line, words)
        elif self.section == "*matrix":
            self._read_matrix_row(words)
        elif self.section in _LINK_SECTIONS:
            self._read_links(words)
        elif self.section not in _OTHER_SECTIONS:
            raise RowError(
                self.line, f"a Pajek network starts with *Vertices; if this is none, give {option('format')}"
            )

    def graph(self) -> ListedGraph:
        self._end_section()
        if self.count is None:
            raise RowError(
                self.line,
                f"the file ends without a *Vertices line; if it is not Pajek, give {option('format')}",
            )
        if self.names:
            numbers = [str(number) for number in range(1, self.count + 1)]
            nodes = named_nodes(
                self.place, numbers, [self.names.get(index, "") for index in range(self.count)]
            )
        else:
            nodes = numbered_nodes(self.count, 1)
        is_target = np.arange(self.count) >= self.first_mode if self.first_mode else None
        weights = {"weight": to_arrow(np.array(self.weights))}
        return ListedGraph(nodes, np.array(self.links), np.array(self.is_arc, bool), weights, is_target)

    def _start_section(self, words: list[str]) -> None:
        self._end_section()
        section = words[0].lower()
        if section == "*vertices":
            if self.section in _OTHER_SECTIONS:
                return
            self._declare(words[1:3])
        elif section not in (*_LINK_SECTIONS, *_OTHER_SECTIONS, "*network"):
            raise RowError(self.line, f"{excerpt(words[0])} is not a section of a Pajek network")
        elif section in _LINK_SECTIONS and self.count is None:
            raise RowError(self.line, f"{words[0]} comes before *Vertices")
        self.section = section

    def _end_section(self) -> None:
        rows, columns = self._matrix_shape()
        if self.section == "*matrix" and self.matrix_cells != rows * columns:
            raise RowError(self.line, f"the matrix has {self.matrix_cells} entries, not {rows} × {columns}")
        self.matrix_cells = 0

    def _declare(self, counts: list[str]) -> None:
        if self.count is not None:
            raise RowError(self.line, "a second network starts here; save each in a file of its own")
        if not counts or not all(re.fullmatch("[0-9]{1,30}", count) for count in counts):
            raise RowError(self.line, "*Vertices needs the number of vertices")
        self.count, self.first_mode = int(counts[0]), int(counts[1]) if counts[1:] else 0
        limits.check_declared_nodes(f"{self.place}, line {self.line + 1}", self.count)
        if self.first_mode > self.count:
            raise RowError(self.line, "the first mode has more vertices than the whole network")

    def _position(self, word: str) -> int:
        if not (word.isascii() and word.isdigit() and len(word) < 20 and 1 <= int(word) <= (self.count or 0)):
            raise RowError(self.line, f"{excerpt(word)} is not a vertex number from 1 to {self.count}")
        return int(word) - 1

    def _read_vertex(self, line: str, words: list[str]) -> None:
        position = self._position(words[0])
        vertex = _VERTEX.match(line, len(words[0]) - 1)
        if not vertex or (len(words) > 1 and vertex.lastindex is None):
            raise RowError(self.line, "the vertex's name has no closing quote")
        self.names[position] = vertex[1] or vertex[2] or ""

    def _read_links(self, words: list[str]) -> None:
        weight = 1.0
        if not self.section.endswith("list"):
            if len(words) < 2:
                raise RowError(self.line, "a link needs two vertex numbers")
            if len(words) > 2 and is_number(words[2]):
                weight = float(words[2].replace(",", "."))
            words = words[:2]
        tail, *heads = map(self._position, words)
        for head in heads:
            self._add(tail, head, weight, self.section.startswith("*arcs"))

    def _add(self, tail: int, head: int, weight: float, is_arc: bool) -> None:
        self.links.extend((tail, head))
        self.weights.append(weight)
        self.is_arc.append(is_arc)

    def _matrix_shape(self) -> tuple[int, int]:
        count = self.count or 0
        return self.first_mode or count, count - self.first_mode

    def _read_matrix_row(self, words: list[str]) -> None:
        """Counts entries and not lines, since long rows may be wrapped."""
        rows, columns = self._matrix_shape()
        if self.matrix_cells + len(words) > rows * columns:
            raise RowError(self.line, f"the matrix has more than {rows} × {columns} entries")
        for cell, weight in marked_cells(words, self.line).items():
            row, column = divmod(self.matrix_cells + cell, columns)
            self._add(row, self.first_mode + column, weight, not self.first_mode)
        self.matrix_cells += len(words)
