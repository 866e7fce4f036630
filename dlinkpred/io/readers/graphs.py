"""NetworkX graphs, and the GML, GraphML and GEXF files that NetworkX reads."""

import io
import json
import re
import warnings
from collections import Counter
from dataclasses import replace
from itertools import compress
from typing import Any
from xml.parsers import expat

import networkx as nx
import numpy as np
import pyarrow as pa

from dlinkpred.errors import InputError
from dlinkpred.graph import arrow
from dlinkpred.io.readers.files import InputFile
from dlinkpred.io.readers.kinds import ROW_OPTIONS, refuse_column_options
from dlinkpred.io.readers.listed import ListedGraph, named_nodes, node_table
from dlinkpred.io.readers.problems import parsing
from dlinkpred.io.readers.source import PairOptions, Source
from dlinkpred.io.readers.tables import python_column
from dlinkpred.io.readers.text_blocks import decode, whole_file
from dlinkpred.io.readers.vocabulary import TIMES, WEIGHTS
from dlinkpred.options.reading import ReadOptions


def open_graph(graph: Any, options: ReadOptions, place: str = "the graph", named_by: str = "") -> Source:
    """If the nodes are mere numbers, `named_by` is the attribute that names them."""
    refuse_column_options(place, options, "source_label", "target_label", *ROW_OPTIONS)
    values = python_column(list(graph))
    ids = arrow.as_text(values).to_pylist()
    position = {node: index for index, node in enumerate(graph)}
    links = np.fromiter((position[end] for link in graph.edges() for end in link), np.int64)
    is_target = _second_mode(graph, links)
    labels = _labels(graph, place, options, is_target)
    if named_by:
        nodes = named_nodes(place, ids, _attribute(graph, named_by))
        if options.source_label or options.target_label:
            nodes = node_table(place, nodes["id"].to_pylist(), labels)
    else:
        nodes = node_table(place, ids, labels if any(labels) and labels != ids else None)
    is_arc = np.full(len(links) // 2, graph.is_directed())
    source = ListedGraph(nodes, links, is_arc, _link_attributes(graph, options), is_target).source(
        place, options
    )
    sides = [values, values]
    if is_target is not None and source.kind == "bipartite":
        sides = [python_column(list(compress(graph, side))) for side in (~is_target, is_target)]
    first, second = (pa.string() if named_by else arrow.id_type(side.type) for side in sides)
    return replace(source, id_types=(first, second))


def _link_attributes(graph: Any, options: ReadOptions) -> dict[str, pa.Array]:
    """Those that may be wanted. As in NetworkX, a link without a weight has 1."""
    defaults = graph.graph.get("edge_default")  # of GraphML and GEXF
    links = [defaults | attributes if defaults else attributes for *_, attributes in graph.edges(data=True)]
    is_asked = any(getattr(options, name) is not None for name in ROW_OPTIONS) or isinstance(
        options, PairOptions
    )
    columns = {}
    for key in dict.fromkeys(key for link in links for key in link):
        name = str(key).casefold()
        if name not in ("source", "target") and (is_asked or name in WEIGHTS | TIMES):
            default = 1 if name in ("weight", str(options.weight).casefold()) else None
            column = python_column([link.get(key, default) for link in links])
            if not pa.types.is_nested(column.type):
                columns[str(key)] = column
    return columns


def open_gml(file: InputFile, options: ReadOptions) -> Source:
    text = "\n".join(whole_file(file).checked().lines())
    # NetworkX refuses a repeated edge unless the file announces a multigraph, and few files do.
    text = re.sub(r"\bgraph\s*\[", r"\g<0> multigraph 1 ", text, count=1)
    with parsing(file.name, "GML"):
        graph = nx.parse_gml(text, label="id")
    return open_graph(graph, options, file.name, "label" if any(_attribute(graph, "label")) else "name")


def open_graphml(file: InputFile, options: ReadOptions) -> Source:
    with parsing(file.name, "GraphML"), warnings.catch_warnings(action="ignore"):
        content = _checked_xml(file)
        graph = nx.read_graphml(io.BytesIO(content), force_multigraph=True)
    # NetworkX names a missing id "None".
    if "None" in graph and b"None" not in content:
        raise InputError(f"{file.name}: a node has no id, or an edge has no source or target")
    # igraph numbers its nodes n0, n1 and so on, and keeps their names apart.
    is_numbered = all(node == f"n{number}" for number, node in enumerate(graph))
    return open_graph(
        graph, options, file.name, "name" if is_numbered and all(_attribute(graph, "name")) else ""
    )


def open_gexf(file: InputFile, options: ReadOptions) -> Source:
    with parsing(file.name, "GEXF"), warnings.catch_warnings(action="ignore"):
        graph = nx.read_gexf(io.BytesIO(_checked_xml(file)))
    return open_graph(graph, options, file.name)


def open_node_link(file: InputFile, options: ReadOptions) -> Source:
    text = "\n".join(whole_file(file).lines())
    with parsing(file.name, "node-link JSON"):
        content = json.loads(text)
        graph = nx.node_link_graph(content, edges="links" if "links" in content else "edges")
    return open_graph(graph, options, file.name)


def _checked_xml(file: InputFile) -> bytes:
    """A few nested entities can expand to gigabytes; and NetworkX reads only the first of several graphs."""
    content = file.content()
    if file.encoding:  # the declaration no longer holds
        content = re.sub(r"\A\s*<\?xml[^>]*>", "", decode(content)).encode()
    parser, elements = expat.ParserCreate(), Counter[str]()

    def refuse(cause: str) -> None:
        raise InputError(f"{file.name}, line {parser.CurrentLineNumber}: {cause}")

    def count(tag: str, _: object) -> None:
        elements[tag.rpartition(":")[2]] += 1
        if elements["graph"] > 1:
            refuse("a second or nested graph starts here; save one graph alone, without groups")

    parser.EntityDeclHandler = lambda *_: refuse("XML entities are not allowed; write them out")
    parser.StartElementHandler = count
    parser.Parse(content, True)
    return content


def _attribute(graph: Any, name: str) -> list[str]:
    default = graph.graph.get("node_default", {}).get(name, "")
    return [str(attributes.get(name, default)) for _, attributes in graph.nodes(data=True)]


def _second_mode(graph: Any, links: np.ndarray) -> np.ndarray | None:
    """NetworkX marks the two modes by the attribute `bipartite`, and igraph by a true or false `type`."""
    sides = _attribute(graph, "bipartite")
    if len(set(sides)) == 2 and "" not in sides:
        return np.array(sides) == max(sides)
    types = _attribute(graph, "type")
    if set(types) not in ({"False", "True"}, {"0", "1"}, {"0.0", "1.0"}):
        return None
    is_target = np.array(types) == max(types)
    # A type may be anything, so it counts only if every link joins the two.
    return is_target if (is_target[links[0::2]] != is_target[links[1::2]]).all() else None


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
