"""The options that say how to read an input."""

from dataclasses import dataclass
from typing import Annotated, Any, Literal

from dlinkpred.errors import InputError, option
from dlinkpred.options.declaring import About, Options, Text

Kind = Literal["bipartite", "unipartite", "directed"]
type Column = str | int
"""A name, in any letter case, or a number from 1."""

SIDE_OPTIONS = ("side", "source_side", "target_side")


def _about_side(nodes: str) -> About:
    text = f"Attributes or similarities of {nodes}: rows of node, other and perhaps weight, or a matrix."
    return About(text, "FILE", "input", is_repeatable=True)


@dataclass(frozen=True, kw_only=True)
class ReadOptions(Options):
    """How to read an input. None leaves a choice to the input's format, names and contents."""

    kind: Annotated[
        Kind | None,
        About("Two sets of nodes, or one without or with direction. Needed when the two columns share ids."),
    ] = None
    source: Annotated[Column | None, About("The sources' column: its name, or its number from 1.", "COL")] = (
        None
    )
    target: Annotated[Column | None, About("The targets' column: its name, or its number from 1.", "COL")] = (
        None
    )
    where: Annotated[Text | None, About('Keep only these rows, as in "rating >= 4.5".', "EXPR")] = None
    positive: Annotated[
        Text | None,
        About("These rows are links; the others are known absent links, and never ranked.", "EXPR"),
    ] = None
    time: Annotated[Column | None, About("The links' times: numbers, dates or timestamps.", "COL")] = None
    weight: Annotated[
        Column | None, About("The links' strengths. Below 0 is a known absent link, and 0 is none.", "COL")
    ] = None
    type: Annotated[Column | None, About("The links' types. Needs `predict`.", "COL")] = None
    predict: Annotated[
        Text | int | None, About("The type of link to predict. The others are evidence.", "VALUE")
    ] = None
    side: Annotated[Any, _about_side("the one set of nodes")] = None
    source_side: Annotated[Any, _about_side("the sources")] = None
    target_side: Annotated[Any, _about_side("the targets")] = None
    source_label: Annotated[
        Column | None, About("A column of names to show beside the sources' ids.", "COL")
    ] = None
    target_label: Annotated[
        Column | None, About("A column of names to show beside the targets' ids.", "COL")
    ] = None
    format: Annotated[Text | None, About("The format, where the file's ending does not tell.", "NAME")] = None
    header: Annotated[bool | None, About("Whether the first row names the columns.")] = None
    encoding: Annotated[
        Text | None, About("The encoding of a text file that is not UTF-8, such as cp1252.", "NAME")
    ] = None

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.predict is not None and self.type is None:
            raise InputError(f"{option('predict')} needs {option('type')}, the column of the links' types")
        if self.encoding is not None:
            try:
                "a".encode(self.encoding)
            except LookupError, ValueError:
                raise InputError(
                    f"{option('encoding', self.encoding)} is not a text encoding; "
                    "common ones are utf-8, utf-16, cp1252 and latin-1"
                ) from None
