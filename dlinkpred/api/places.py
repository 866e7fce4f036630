"""Opens the inputs of a command, once its outputs are known to be safe to write."""

import os
from collections.abc import Iterable, Sequence

from dlinkpred import storage
from dlinkpred.api.methods import record_model
from dlinkpred.engine import journal
from dlinkpred.errors import InputError
from dlinkpred.graph.network import Network
from dlinkpred.io import folders, output
from dlinkpred.io.reading import read
from dlinkpred.io.store import MODEL, STORE
from dlinkpred.options.commands import ModelOptions, NetworkOptions, NewLinksOptions
from dlinkpred.options.declaring import Location, Options, Role, validated
from dlinkpred.options.reading import ReadOptions
from dlinkpred.scoring.model import Model, load


def _check_file(what: str, place: storage.Location, *endings: str) -> None:
    if not os.fspath(place).lower().endswith(endings):
        raise InputError(f"the {what} {storage.shown(place)} must end in {' or '.join(endings)}")
    output.check_file(place)


def _check_output(role: Role, place: storage.Location) -> None:
    match role:
        case "table":
            output.check_output(place)
        case "page":
            _check_file("report", place, ".html", ".htm")
        case "figure":
            _check_file("figure", place, ".png", ".svg", ".pdf")
        case "model":
            folders.check_replaceable(place, MODEL)
        case "store":
            folders.check_replaceable(place, STORE)


class Outputs:
    """The places that these options write to.

    It refuses any that cannot be written, is not ours to replace, or overlaps an input or another.
    """

    def __init__(self, *groups: Options) -> None:
        named = [item for group in groups for item in group.places()]
        written = [(role, place) for role, place in named if role != "input"]
        self.places = [place for _, place in written]
        self.check_apart(place for role, place in named if role == "input")
        for number, (role, place) in enumerate(written):
            output.check_apart(place, self.places[:number], "another output")
            _check_output(role, place)

    def check_apart(self, inputs: Iterable[storage.Location]) -> None:
        """Inputs may be globs."""
        if self.places:
            matches = [match for item in inputs for match in storage.matches(item)]
            for place in self.places:
                output.check_apart(place, matches)


def read_networks(inputs: Sequence[NetworkOptions], *others: Options) -> list[Network]:
    """Check the outputs of all these options, and read the inputs."""
    outputs = Outputs(*inputs, *others)
    with journal.timed("reading"):
        networks = [read(options.input, **options.part(ReadOptions).given()) for options in inputs]
    # Only now are the files known that an archive, a folder or a network in memory stands for.
    outputs.check_apart(file for network in networks for file in network.files)
    return networks


def read_network(options: NetworkOptions) -> Network:
    return read_networks([options])[0]


def open_model(options: ModelOptions) -> Model:
    """Check the outputs, and load the model unless it is one already."""
    Outputs(options)
    model = options.model
    if not isinstance(model, Model):
        with journal.timed("loading"):
            model = load(validated("model", Location, model))
        journal.add("inputs", {"name": os.fspath(options.model), "links": model.network.n_links})
    record_model(model)
    return model


def open_with_new_links(options: NewLinksOptions) -> Model:
    model = open_model(options)
    if options.new is None:
        return model
    with journal.timed("taking new links"):
        return model.with_new_links(options.new)
