"""Which two columns of a table hold the ends of its links: what names or contents settle, and no guess."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from itertools import combinations, pairwise

import pyarrow as pa

from dlinkpred.errors import InputError, option
from dlinkpred.graph import arrow
from dlinkpred.io.readers import vocabulary as words
from dlinkpred.io.readers.columns import find_pair, require_column, spelled
from dlinkpred.io.readers.source import PairOptions
from dlinkpred.options.reading import ReadOptions
from dlinkpred.text import format_table

_USUAL_PAIRS = (("source", "target"), ("src", "dst"), ("from", "to"))
_INDEX_NAMES = r"(?i)|unnamed: \d+(\.\d+)?|index|level_\d|__index_level_\d__|\.\.\.\d"
MATRIX_ADVICE = f"If it is a matrix, give {option('format', 'matrix')}. "
_MOST_COLUMNS = 50
_FEW_VALUES = 10
_SHARING = 0.3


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

    def mostly(self, test: Callable[[str], object]) -> bool:
        """For tests that no number passes."""
        texts = [] if self.numbers else self.values[:200]
        return 2 * sum(bool(test(text)) for text in texts) > len(texts)

    @property
    def holds_times(self) -> bool:
        # Seconds or milliseconds from 1989 to 2039, and days written as 20240131.
        spans = (6e8, 2.2e9), (6e11, 2.2e12), (19700101, 20391231)
        is_epoch = self.numbers and any(
            low < min(self.numbers) <= max(self.numbers) < high for low, high in spans
        )
        is_id = self.is_key or self.names_nodes
        return self.last_word in words.TIMES or self.mostly(words.is_date) or bool(is_epoch and not is_id)

    @property
    def counts_rows(self) -> bool:
        """Whether the numbers only rise, as those of rows do even after a filter."""
        return len(self.numbers) >= 5 and all(first < second for first, second in pairwise(self.numbers))

    @property
    def is_index(self) -> bool:
        is_named_so = re.fullmatch(_INDEX_NAMES, self.name) is not None
        return is_named_so and (bool(self.numbers) or len(self.distinct) == len(self.values))

    @property
    def is_measure(self) -> bool:
        return bool(self.numbers) and (not self.may_hold_ids or self.distinct <= {0, 1})

    @property
    def holds_values(self) -> bool:
        return (bool(self.numbers) and not self.is_key) or self.distinct <= {"true", "false"}

    @property
    def may_hold_ids(self) -> bool:
        return not (
            self.last_word in words.MEASURES | words.RELATIONS
            or self.is_index
            or self.holds_times
            or not all(number.is_integer() for number in self.numbers)
            or (2 * len(self.values) < len(self.cells) and not self.is_key and not self.names_nodes)
            or self.mostly(lambda value: re.fullmatch(r"(?is)\[.*\]|\{.*\}|true|false", value))
        )

    def shares(self, other: Column) -> float:
        return len(self.distinct & other.distinct) / max(1, len(self.distinct | other.distinct))

    def describes(self, first: Column, second: Column) -> bool:
        """Whether this evidently says something about links between those two, and is no end itself."""
        between, most = first.shares(second), max(self.shares(first), self.shares(second))
        is_last = self.index > second.index
        if self.numbers and is_last and between >= _SHARING and most < between / 2:
            return True
        if self.counts_rows:
            return not self.names_nodes and min(len(first.distinct), len(second.distinct)) > 1
        is_tiny = bool(self.numbers) and self.index == 2 and len(self.values) < _FEW_VALUES
        # In a list sorted by source, the first rows may all have one source.
        is_sorted = self.numbers and first.index == 0 and is_last and first.is_grouped
        least = min(len(end.distinct) for end in ([second] if is_sorted else [first, second]))
        is_small = len(self.distinct) <= _FEW_VALUES and all(abs(n) <= _FEW_VALUES for n in self.numbers)
        is_few = (is_tiny and is_last) or 2 * len(self.distinct) <= least
        return is_few and (is_small or len(self.distinct) == 1) and most <= max(between, 0.5)

    @property
    def is_grouped(self) -> bool:
        return sum(first != second for first, second in pairwise(self.values)) < len(self.distinct)


def choose_ends(
    place: str, columns: Sequence[Column], options: ReadOptions, advice: str, taken: set[int]
) -> tuple[int, int]:
    """`advice` is for an input that may be no table of links. Other options name the `taken` columns."""
    names = [column.name for column in columns]
    if len(names) < 2:
        raise InputError(f"{place} has fewer than two columns, but a link needs a source and a target")
    if isinstance(options, PairOptions) and (pair := find_pair(names, options.preferred)):
        return pair
    source, target, *labels = (
        None if (wanted := getattr(options, name)) is None else require_column(place, names, wanted, name)
        for name in ("source", "target", "source_label", "target_label")
    )
    if source is not None and target is not None:
        if source == target:
            raise InputError(
                f"{option('source')} and {option('target')} both name {names[source]!r} of {place}"
            )
        return source, target
    given, free = target if source is None else source, [c for c in columns if c.index not in taken]
    candidates: list[Column] = []

    def settled() -> Iterator[Sequence[Column]]:
        for pair in filter(None, (find_pair(names, usual) for usual in _USUAL_PAIRS)):
            yield [columns[index] for index in pair if not columns[index].mostly(words.is_date)]
        yield free if isinstance(options, PairOptions) else []
        candidates.extend(c for c in free[:_MOST_COLUMNS] if c.index == given or c.may_hold_ids)
        if len(candidates) > 2:
            candidates[:] = [c for c in candidates if c.index not in labels and not _numbers_rows(c)]
        yield _the_only_two(candidates, given) or _by_names(candidates) or _by_contents(candidates)

    for ends in settled():
        if len(ends) == 2 and given in (None, first := ends[0].index, second := ends[1].index):
            return (second, first) if source == second or target == first else (first, second)
    raise _refusal(place, columns, candidates, options, advice)


def _numbers_rows(column: Column) -> bool:
    """As `id` and `review_id` do, where no value comes twice."""
    is_named_so = column.words == ["id"] or (column.is_key and words.made_of(column.stem, words.EVENTS))
    return is_named_so and len(column.distinct) == len(column.values)


def _the_only_two(candidates: list[Column], given: int | None) -> Sequence[Column]:
    if len(candidates) != 2:
        return []
    for column, other in (candidates, candidates[::-1]):
        is_counter = column.counts_rows and column.numbers[-1] <= len(column.numbers)
        is_named = column.index == given or column.names_nodes or column.is_key
        # A path or a ring counts up in both columns, and a hub's neighbours do in the second.
        if is_counter and not is_named and column.shares(other) < 0.5 and len(other.distinct) > 1:
            return []
    return candidates


def _by_names(candidates: list[Column]) -> Sequence[Column]:
    """Exactly two things are named, each by one id or else one name: DrugName, DrugID, Note, GeneID."""
    things: dict[tuple[str, ...], list[Column]] = defaultdict(list)
    stems = [column.stem for column in candidates if column.is_key or column.names_nodes]
    for column in candidates:
        if column.stem in stems:
            things[tuple(column.stem)].append(column)
    ends = [end for same in things.values() for end in [c for c in same if c.is_key] or same]
    if not len(things) == len(ends) == 2 or any(end.counts_rows and not end.names_nodes for end in ends[:1]):
        return []
    stop = ends[0].index if all(end.is_key for end in ends) else ends[1].index
    passed = [column for column in candidates if column.index < stop and column.stem not in stems]
    return ends if all(column.describes(*ends) for column in passed) else []


def _by_contents(candidates: list[Column]) -> Sequence[Column]:
    """All other columns describe the links of two, which come first or hold the same ids."""
    found = []
    for ends in combinations(candidates, 2):
        others = [column for column in candidates if column not in ends]
        are_words = not any(end.numbers for end in ends) and all(other.counts_rows for other in others)
        stand_out = list(ends) == candidates[:2] or ends[0].shares(ends[1]) >= _SHARING or are_words
        stand_out &= sum(c.names_nodes for c in others) <= sum(end.names_nodes or end.is_key for end in ends)
        if others and stand_out and not ends[0].counts_rows and all(c.describes(*ends) for c in others):
            found.append(ends)
    return found[0] if len(found) == 1 else []


def _refusal(
    place: str, columns: Sequence[Column], candidates: list[Column], options: ReadOptions, advice: str
) -> InputError:
    names, shown = [column.name for column in columns], columns[:12]
    rows = zip(*([cell[:24] for cell in column.cells[:3]] for column in shown))
    table = format_table([spelled(names, column.index)[:40] for column in shown], rows)
    if isinstance(options, PairOptions):
        fix = "Name those columns source and target in a header"
    else:
        likely = sorted(
            [*candidates, *(c for c in shown if c not in candidates)][:12], key=lambda c: c.counts_rows
        )
        pair = max(combinations(likely, 2), key=lambda two: _likeness(two[0], two[1], candidates))
        source, target = (spelled(names, index) for index in sorted(column.index for column in pair))
        example = f"for example with {option('source', source)} {option('target', target)}"
        fix = f"{advice}Otherwise name them, {example}" if advice else f"Name them, {example}"
    if len(candidates) < 2 and any(column.mostly(lambda value: value[0] == "[") for column in shown):
        fix = f"If the ids are in lists, give each a row of its own, as `explode` does in pandas. {fix}"
    return InputError(f"cannot tell which two columns of {place} are the ends of the links:\n{table}\n{fix}")


def _likeness(first: Column, second: Column, candidates: list[Column]) -> tuple[int, bool, bool]:
    """Only ranks the example in a message."""
    are_varied = min(len(first.distinct), len(second.distinct)) > 3
    return (first in candidates) + (second in candidates), are_varied, first.shares(second) >= _SHARING
