"""The options that say how to read an input."""

from dataclasses import dataclass
from typing import Annotated, Literal

from dlinkpred.errors import InputError, option
from dlinkpred.options.declaring import About, Options, Text

Kind = Literal["bipartite", "unipartite"]
type Column = str | int
"""A name, in any letter case, or a number from 1."""


@dataclass(frozen=True, kw_only=True)
class ReadOptions(Options):
    """How to read an input. None leaves a choice to the input's format, names and contents."""

    kind: Annotated[Kind | None, About("Needed when the two columns share ids.")] = None
    source: Annotated[Column | None, About("The sources' column: its name, or its number from 1.", "COL")] = (
        None
    )
    target: Annotated[Column | None, About("The targets' column: its name, or its number from 1.", "COL")] = (
        None
    )
    where: Annotated[Text | None, About('Keep only these rows, as in "rating >= 4.5".', "EXPR")] = None
    positive: Annotated[
        Text | None, About("These rows are links; the others are known absent links, for evaluation.", "EXPR")
    ] = None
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
        if self.encoding is not None:
            try:
                "a".encode(self.encoding)
            except LookupError, ValueError:
                raise InputError(
                    f"{option('encoding', self.encoding)} is not a text encoding; "
                    "common ones are utf-8, utf-16, cp1252 and latin-1"
                ) from None
