"""What the manifest of a store or a model must say. See docs/formats.md."""

from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BaseModel, Field, ValidationError, model_validator

from dlinkpred import storage
from dlinkpred.graph.network import Kind
from dlinkpred.graph.reading import Reading
from dlinkpred.graph.relations import Role
from dlinkpred.io import folders, format_1
from dlinkpred.text import printable


def _rising_from_zero(bounds: list[int]) -> list[int]:
    if bounds[0] != 0 or bounds != sorted(bounds):
        raise ValueError("they must rise from 0")
    return bounds


type Bounds = Annotated[list[int], Field(min_length=2), AfterValidator(_rising_from_zero)]


class RelationEntry(BaseModel):
    name: str
    role: Role
    tables: tuple[str, str]
    symmetric: bool
    is_type: bool = False
    block_bounds: Bounds


class NetworkEntry(BaseModel):
    kind: Kind
    columns: tuple[str, str]
    reading: Reading = Reading()
    shape: tuple[int, int]
    links: int
    fingerprint: str
    name: str
    tables: tuple[str, str]
    block_bounds: Bounds
    other_tables: list[str]
    evidence: list[RelationEntry]
    crc32: dict[str, int]

    @property
    def target(self) -> RelationEntry:
        return RelationEntry(
            name=self.name,
            role="target",
            tables=self.tables,
            symmetric=self.kind == "unipartite",
            block_bounds=self.block_bounds,
        )


class ScoresEntry(BaseModel):
    bounds: Bounds
    shared: Annotated[str, Field(pattern=r"^\w+\.npz$")] | None
    graph: Literal["network", "linked nodes"] | None
    """The graph that the files leave out."""
    tags: list[str]


class Manifest(BaseModel):
    version: int
    data: str
    network: NetworkEntry


class ModelManifest(Manifest):
    method: str
    parameters: dict[str, Any]
    seed: int
    findings: dict[str, Any]
    scores: ScoresEntry

    @model_validator(mode="after")
    def _scores_cover_the_sources(self) -> Self:
        if self.scores.bounds[-1] != self.network.block_bounds[-1]:
            raise ValueError("its scores do not cover the sources")
        return self


def read[M: Manifest](folder: storage.Location, schema: type[M], *formats: str) -> M:
    """A folder's manifest in today's form, whichever release wrote it."""
    content, url = folders.read_manifest(folder, *formats), f"{storage.absolute(folder)}/{folders.MANIFEST}"
    try:
        manifest = schema.model_validate(
            format_1.upgrade_manifest(content) if content["version"] == 1 else content
        )
    except ValidationError as error:
        fault = error.errors()[0]
        place = ".".join(map(str, fault["loc"]))
        raise folders.damaged(url, printable(f"{place}: {fault['msg']}".removeprefix(": "))) from None
    # A value of the right type can still be wrong, and kernels trust what they are told.
    if content.get("checksum") != (None if manifest.version == 1 else folders.checksum(content)):
        raise folders.damaged(url, "it was changed after it was written")
    return manifest
