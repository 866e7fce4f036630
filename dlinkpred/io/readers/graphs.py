"""NetworkX graphs, and the GML and GraphML files that NetworkX reads."""

import io
import re
import warnings
from typing import Any
from xml.parsers import expat

import networkx as nx
import numpy as np

from dlinkpred.errors import InputError
from dlinkpred.io.readers.blocks import whole_file
from dlinkpred.io.readers.files import InputFile
from dlinkpred.io.readers.kinds import refuse_column_options
from dlinkpred.io.readers.listed import Graph, named_nodes, node_table
from dlinkpred.io.readers.problems import parsing
from dlinkpred.io.readers.source import ReadOptions, Source


def open_graph(graph: Any, options: ReadOptions, place: str = "the graph", by_label: bool = False) -> Source:
    """With `by_label`, the nodes are mere numbers and their `label` attributes name them."""
    refuse_column_options(place, options, "source_label", "target_label")
    ids = [str(node) for node in graph]
    is_target = _second_mode(graph)
    labels = _labels(graph, place, options, is_target)
    if by_label:
        nodes = named_nodes(place, ids, _attribute(graph, "label"))
        if options.source_label or options.target_label:
            nodes = node_table(place, nodes["id"].to_pylist(), labels)
    else:
        nodes = node_table(place, ids, labels if any(labels) else None)
    position = {node: index for index, node in enumerate(graph)}
    links = np.fromiter((position[end] for link in graph.edges() for end in link), np.int64)
    weighted = any("weight" in link or "value" in link for _, _, link in graph.edges(data=True))
    return Graph(nodes, links, graph.is_directed(), weighted, is_target).source(place, options)


def open_gml(file: InputFile, options: ReadOptions) -> Source:
    text = "\n".join(whole_file(file).checked().lines())
    # NetworkX refuses a repeated edge unless the file announces a multigraph, and few files do.
    text = re.sub(r"\bgraph\s*\[", r"\g<0> multigraph 1 ", text, count=1)
    with parsing(file.name, "GML"):
        graph = nx.parse_gml(text, label="id")
    return open_graph(graph, options, file.name, by_label=True)


def open_graphml(file: InputFile, options: ReadOptions) -> Source:
    content = file.content()
    with parsing(file.name, "GraphML"), warnings.catch_warnings(action="ignore"):
        _refuse_entities(file.name, content)
        graph = nx.read_graphml(io.BytesIO(content), force_multigraph=True)
    # NetworkX names a missing id "None".
    if "None" in graph and b"None" not in content:
        raise InputError(f"{file.name}: a node has no id, or an edge has no source or target")
    return open_graph(graph, options, file.name)


def _refuse_entities(name: str, content: bytes) -> None:
    """A few nested entities can expand to gigabytes, and GraphML needs none."""
    parser = expat.ParserCreate()

    def refuse(*_: object) -> None:
        raise InputError(
            f"{name}, line {parser.CurrentLineNumber}: XML entities are not allowed; write them out"
        )

    parser.EntityDeclHandler = refuse
    parser.Parse(content, True)


def _attribute(graph: Any, name: str) -> list[str]:
    return [str(attributes.get(name, "")) for _, attributes in graph.nodes(data=True)]


def _second_mode(graph: Any) -> np.ndarray | None:
    """By NetworkX's convention, every node of a bipartite graph has the attribute `bipartite`: 0 or 1."""
    sides = _attribute(graph, "bipartite")
    if len(set(sides)) != 2 or "" in sides:
        return None
    return np.array(sides) == max(sides)


def _labels(graph: Any, place: str, options: ReadOptions, is_target: np.ndarray | None) -> list[str]:
    names = {
        name.casefold(): name for _, node in graph.nodes(data=True) for name in node if isinstance(name, str)
    }
    sides = []
    for wanted in (
        options.source_label or options.target_label,
        options.target_label or options.source_label,
    ):
        if wanted and str(wanted).casefold() not in names:
            present = ", ".join(names.values()) or "none"
            raise InputError(
                f"{place} has no node attribute {wanted!r} to take labels from; it has {present}"
            )
        sides.append(_attribute(graph, names.get(str(wanted or "label").casefold(), "label")))
    return sides[0] if is_target is None else [pair[int(side)] for *pair, side in zip(*sides, is_target)]
