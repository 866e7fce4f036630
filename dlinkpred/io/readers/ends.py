"""Which two columns of a table hold the ends of its links: what names or contents settle, and no guess."""

import re
from collections.abc import Callable, Sequence
from functools import cached_property
from itertools import combinations, pairwise

import pyarrow as pa

from dlinkpred.errors import InputError, option
from dlinkpred.graph import arrow
from dlinkpred.io.readers import vocabulary as words
from dlinkpred.io.readers.columns import find_pair, require_column, spelled
from dlinkpred.io.readers.problems import first_rows
from dlinkpred.io.readers.source import PairOptions
from dlinkpred.options.reading import ReadOptions

_USUAL_PAIRS = (("source", "target"), ("src", "dst"), ("from", "to"))
_INDEX_NAMES = r"(?i)|unnamed: \d+(\.\d+)?|index|level_\d|__index_level_\d__|\.\.\.\d"
# Lists, objects, and half of a pair in brackets.
NESTED = r"(?s)\[.*\]|\{.*\}|[(\[][^)\]]*"
# Truth values, months, times of day, percentages, prices, and several numbers in one cell.
_NO_ID = r"(?i)true|false|\d{4}-[01]\d|\d\d?:\d\d|[-\d.,]+ ?[%$€£]|[$€£][-\d.,]+|\d+([ ,;|]+\d+)+"
# Seconds or milliseconds from 1989 to 2039, and days written as 20240131.
_EPOCHS = (6e8, 2.2e9), (6e11, 2.2e12), (19700101, 20391231)
_YEARS = set(range(1800, 2100))
_MOST_COLUMNS, _FEW_VALUES, _SHARING = 50, 10, 0.3
MATRIX_ADVICE = f"If it is a matrix, give {option('format', 'matrix')}. "


class Column:
    """A column's name, and what its first values show."""

    def __init__(self, index: int, name: str, sample: Callable[[int], pa.ChunkedArray]) -> None:
        self.index, self.name, self._sample = index, name, sample
        self.words = [] if words.is_nameless(name) else words.words_of(name)
        self.last_word = self.words[-1] if self.words else ""
        self.is_key = len(self.words) > 1 and self.last_word in words.KEYS
        is_suffix = len(self.words) > 1 and self.last_word in words.KEYS | words.TITLES
        self.stem = self.words[:-1] if is_suffix else self.words
        self.names_nodes = words.made_of(self.stem, words.NODES)
        self.is_named = self.is_key or self.names_nodes

    @cached_property
    def cells(self) -> list[str]:
        column = self._sample(self.index)
        try:
            return arrow.as_text(column).to_pylist()
        except pa.ArrowException, UnicodeDecodeError:
            return ["[…]"] * len(column)

    @cached_property
    def values(self) -> list[str]:
        return [cell for cell in self.cells if cell and cell not in words.MISSING]

    @cached_property
    def numbers(self) -> list[float]:
        """Empty unless every value is a number."""
        is_numeric = "".join(self.values).isdecimal() or all(map(words.is_number, set(self.values)))
        return [float(value.replace(",", ".")) for value in self.values] if is_numeric else []

    @cached_property
    def distinct(self) -> set[object]:
        return set(self.numbers or self.values)

    def mostly(self, pattern: str) -> bool:
        """For patterns that no number fits."""
        texts = [] if self.numbers else self.values[:200]
        return 2 * sum(bool(re.fullmatch(pattern, text)) for text in texts) > len(texts)

    @property
    def holds_times(self) -> bool:
        numbers = [0] if self.is_named else self.numbers or [0]
        is_epoch = any(low < min(numbers) <= max(numbers) < high for low, high in _EPOCHS)
        return is_epoch or self.last_word in words.TIMES or self.mostly(words.DATE)

    @property
    def is_unique(self) -> bool:
        return len(self.distinct) == len(self.values)

    @cached_property
    def counts_rows(self) -> bool:
        """Whether the numbers only rise, as those of rows do even after a filter."""
        return len(self.numbers) >= 5 and all(first < second for first, second in pairwise(self.numbers))

    @property
    def is_counter(self) -> bool:
        """Whether these are the numbers of the rows, in any order."""
        return len(self.numbers) >= 5 and self.is_unique and max(self.numbers) <= len(self.numbers)

    @property
    def is_index(self) -> bool:
        return bool(re.fullmatch(_INDEX_NAMES, self.name) and (self.numbers or self.is_unique))

    @property
    def may_hold_ids(self) -> bool:
        return not (
            self.last_word in words.MEASURES | words.RELATIONS
            or self.is_index
            or self.holds_times
            or not all(number.is_integer() for number in self.numbers)
            or (2 * len(self.values) < len(self.cells) and not self.is_named)
            or self.mostly(NESTED)
            or (self.mostly(_NO_ID) and not self.is_key)
        )

    def shares(self, other: Column) -> float:
        return len(self.distinct & other.distinct) / max(1, len(self.distinct | other.distinct))

    def describes(self, first: Column, second: Column) -> bool:
        """Whether this evidently says something about links between those two, and is no end itself."""
        between, most = first.shares(second), max(self.shares(first), self.shares(second))
        follows = bool(self.numbers) and self.index > second.index
        if follows and between >= _SHARING and most < between / 2:
            return True
        if self.counts_rows:
            return not self.names_nodes and min(len(first.distinct), len(second.distinct)) > 1
        # In a list sorted by source, the first rows may all have one source.
        is_sorted = first.index == 0 and sum(a != b for a, b in pairwise(first.values)) < len(first.distinct)
        least = min(len(end.distinct) for end in ([second] if follows and is_sorted else [first, second]))
        is_tiny = follows and self.index == 2 and len(self.values) < _FEW_VALUES
        is_few = len(self.distinct) == 1 or max([len(self.distinct), *map(abs, self.numbers)]) <= _FEW_VALUES
        return is_few and (is_tiny or 2 * len(self.distinct) <= least) and most <= max(between, 0.5)


def choose_ends(
    place: str, columns: Sequence[Column], options: ReadOptions, advice: str, taken: set[int]
) -> tuple[int, int]:
    """`advice` is for an input that may be no table of links. Other options name the `taken` columns."""
    names = [column.name for column in columns]
    if len(names) < 2:
        raise InputError(f"{place} has fewer than two columns, but a link needs a source and a target")
    if isinstance(options, PairOptions) and (pair := find_pair(names, options.preferred)):
        return pair
    source, target = (
        None if wanted is None else require_column(place, names, wanted, name)
        for name, wanted in (("source", options.source), ("target", options.target))
    )
    if source is not None and target is not None:
        if source == target:
            raise InputError(f"{option('source')} and {option('target')} both name {names[source]!r}")
        return source, target
    given, free = target if source is None else source, [c for c in columns if c.index not in taken]
    usual = [pair for pair in (find_pair(names, two) for two in _USUAL_PAIRS) if pair]
    found = [pair for pair in usual if given in (None, *pair) and _mean_what_they_say(columns, pair)][:1]
    if not found:
        takes_both = isinstance(options, PairOptions) and len(free) == 2
        candidates = free if takes_both else _candidates(free[:_MOST_COLUMNS], given)
        found = [
            (first.index, second.index)
            for first, second in combinations(candidates, 2)
            if given in (None, first.index, second.index)
            and (takes_both or _are_ends(first, second, candidates, given))
        ]
    if len(found) != 1:
        raise _refusal(place, columns, candidates, options, advice)
    first, second = found[0]
    return (second, first) if source == second or target == first else (first, second)


def _mean_what_they_say(columns: Sequence[Column], pair: tuple[int, int]) -> bool:
    """In `drug,target,source` the source is a database, and in `person,firm,from,to` these are years."""
    ends = [columns[index] for index in pair]
    nodes = [c for c in columns[: min(pair)] if c.names_nodes and c.stem not in (ends[0].stem, ends[1].stem)]
    if nodes and any(len(end.distinct) <= _FEW_VALUES or end.distinct <= _YEARS for end in ends):
        return False
    return not any(end.mostly(f"{NESTED}|{words.DATE}") for end in ends)


def _candidates(columns: list[Column], given: int | None) -> list[Column]:
    """Those that can hold ids, but for DrugName beside DrugID, and the rows' own `id` or `review_id`."""
    able = [column for column in columns if column.index == given or column.may_hold_ids]
    keyed = [column.stem for column in able if column.is_key]

    def is_spare(column: Column) -> bool:
        names_rows = column.words == ["id"] or (column.is_key and words.made_of(column.stem, words.EVENTS))
        return (names_rows and column.is_unique) or (not column.is_key and column.stem in keyed)

    return [column for column in able if len(able) == 2 or column.index == given or not is_spare(column)]


def _are_ends(first: Column, second: Column, candidates: list[Column], given: int | None) -> bool:
    """The two stand out by their names, their place or their ids, and every rival describes their links."""
    rivals = [column for column in candidates if column not in (first, second)]
    for end, other in (first, second), (second, first):
        if end.index != given and not end.names_nodes and _may_number_rows(end, other, rivals):
            return False
    if first.is_named and second.is_named and not any(rival.is_named for rival in rivals):
        last = first if first.is_key and second.is_key else second
        return all(rival.describes(first, second) for rival in rivals if rival.index < last.index)
    are_words = not first.numbers and not second.numbers and all(rival.counts_rows for rival in rivals)
    return (
        ([first, second] == candidates[:2] or first.shares(second) >= _SHARING or are_words)
        and sum(rival.names_nodes for rival in rivals) <= first.is_named + second.is_named
        and all(rival.describes(first, second) for rival in rivals)
    )


def _may_number_rows(end: Column, other: Column, rivals: list[Column]) -> bool:
    if not rivals:  # a path or a ring counts up in both columns, and a hub's neighbours do in the second
        lists_rows = end.is_counter or (end.counts_rows and other.is_unique and not other.numbers)
        return lists_rows and not end.is_key and end.shares(other) < 0.5 and len(other.distinct) > 1
    is_key = len(end.values) >= 5 and end.is_unique and end.shares(other) < _SHARING
    has_words = not all(rival.numbers for rival in rivals)
    return end.index < other.index and (end.is_counter or end.counts_rows or (is_key and has_words))


def _refusal(
    place: str, columns: Sequence[Column], candidates: list[Column], options: ReadOptions, advice: str
) -> InputError:
    def likeness(two: tuple[Column, ...]) -> tuple[int, bool]:
        able = sum((c in candidates) + (not c.counts_rows) + (len(c.distinct) > 3) + c.is_named for c in two)
        return able, two[0].shares(two[1]) >= _SHARING

    names = [spelled([column.name for column in columns], column.index) for column in columns[:_MOST_COLUMNS]]
    source, target = (names[c.index] for c in max(combinations(columns[:_MOST_COLUMNS], 2), key=likeness))
    example = f"them, for example with {option('source', source)} {option('target', target)}"
    fix = f"{advice}Otherwise name {example}" if advice else f"Name {example}"
    if isinstance(options, PairOptions):
        fix = "Name those columns source and target in a header"
    if len(candidates) < 2 and any(column.mostly(f"{NESTED}|[\\d ,;|]+") for column in columns):
        fix = f"If ids are in lists or brackets, give each a cell and a row, as `explode` does. {fix}"
    rows = first_rows([names, *zip(*(column.cells[:3] for column in columns[:_MOST_COLUMNS]))])
    return InputError(f"cannot tell which two columns of {place} are the ends of the links:\n{rows}\n{fix}")
