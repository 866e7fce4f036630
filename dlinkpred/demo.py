"""`make demo`: the main job on a small real network, the co-appearances in Les Misérables (Knuth 1993)."""

import csv
import shlex
import sys
import tempfile
from pathlib import Path

import networkx

from dlinkpred.cli.process import run, show_notes


def main() -> None:
    show_notes()
    with tempfile.TemporaryDirectory() as folder:
        links, model, best = (str(Path(folder, name)) for name in ("les-miserables.csv", "model", "best.csv"))
        with Path(links).open("w", newline="") as file:
            csv.writer(file).writerows([("source", "target"), *networkx.les_miserables_graph().edges])

        def show(*arguments: str) -> None:
            print(f"\n$ dlinkpred {shlex.join(arguments).replace(f'{folder}/', '')}", flush=True)
            if code := run(list(arguments)):
                sys.exit(code)

        show("predict", links, "--kind", "unipartite", "--top-pairs", "10", "--save-model", model)
        run(["score", model, "--top-pairs", "1", "-o", best])
        show("explain", model, *Path(best).read_text().splitlines()[1].split(",")[:2])


if __name__ == "__main__":
    main()
