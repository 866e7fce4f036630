"""Lays out a pair's paths for the page: one lane each, from its source on the left to its target."""

import itertools
from dataclasses import dataclass

from dlinkpred.analysis.routes import Route

_WIDTH, _MARGIN, _BEND = 580, 8, 22
_LANE, _ROOM_FOR_TYPES = 27, 10
_INNER_PLACES = {1: (), 2: (0.5,), 3: (0.28, 0.72)}


@dataclass(frozen=True)
class Line:
    """From `start` to `end` in the link's own direction, if it has one."""

    start: int
    end: int
    type: str
    """Empty for the type that is predicted."""
    has_head: bool


@dataclass(frozen=True)
class Lane:
    y: int
    names: list[tuple[int, str]]
    """The inner nodes, each with its x."""
    lines: list[Line]
    words: str


def _line(left: int, right: int, arrow: str, predicted: str) -> Line:
    name = arrow[1:-1]
    start, end = (right, left) if arrow[0] == "←" else (left, right)
    return Line(start, end, "" if name == predicted else name, arrow[0] == "←" or arrow[-1] == "→")


def _lane(y: int, route: Route, predicted: str) -> Lane:
    first, *names = (str(label or node) for node, label in zip(route.ids, route.labels))
    inner = [round(_WIDTH * place) for place in _INNER_PLACES[len(route.arrows)]]
    spans = itertools.pairwise([_MARGIN + _BEND, *inner, _WIDTH - _MARGIN - _BEND])
    lines = [_line(left, right, arrow, predicted) for (left, right), arrow in zip(spans, route.arrows)]
    words = first + "".join(f" {arrow} {name}" for arrow, name in zip(route.arrows, names))
    return Lane(y, list(zip(inner, names)), lines, words)


@dataclass(frozen=True)
class Drawing:
    height: int
    lanes: list[Lane]
    width: int = _WIDTH
    margin: int = _MARGIN
    bend: int = _BEND

    @staticmethod
    def of(routes: list[Route], predicted: str) -> Drawing:
        lanes, height = [], 0
        for route in routes:
            lanes.append(_lane(height + _LANE - _MARGIN, route, predicted))
            height += _LANE + _ROOM_FOR_TYPES * any(line.type for line in lanes[-1].lines)
        return Drawing(height, lanes)

    @property
    def middle(self) -> float:
        return (self.lanes[0].y + self.lanes[-1].y) / 2
