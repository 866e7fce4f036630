import base64
import csv
import os
import shlex
import shutil
import subprocess
from html.parser import HTMLParser
from pathlib import Path
from xml.etree import ElementTree

import matplotlib.image
import numpy as np
import pyarrow as pa
import pytest

import dlinkpred
from dlinkpred.api.calls import python_call
from dlinkpred.cli.process import run
from dlinkpred.jobs.spelling import command_line
from dlinkpred.options.commands import PredictOptions
from dlinkpred.reports.best_rows import BestRows
from dlinkpred.reports.prediction import write_prediction_report
from dlinkpred.scoring.selection import Request
from tests.networks import connected_matrix, cut_small, names, write_pairs

MARKUP = "<script>document.title='ran'</script><img src=x> $\\frac{$ & 中"


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.sources, self.texts = [], [], []
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)
        self.sources += [value for name, value in attributes if name in ("src", "href")]

    def handle_data(self, data):
        if data.strip():
            self.texts.append(data.strip())

    @property
    def command(self):
        return shlex.split(self.texts[self.texts.index("To repeat this") + 1])

    def drawn_texts(self):
        images = [
            base64.b64decode(source.removeprefix("data:image/svg+xml;base64,")) for source in self.sources
        ]
        return {text for image in images for text in ElementTree.fromstring(image).itertext()}


def page(name="page.html"):
    return Page(Path(name).read_text(encoding="utf-8"))


def rows(name):
    return list(csv.DictReader(Path(name).read_text().splitlines()))


@pytest.fixture(autouse=True)
def links(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return write_pairs(Path("my links.csv"), names("bipartite", *np.nonzero(connected_matrix("bipartite"))))


@pytest.mark.parametrize("output", ["out.csv", "out/", None])
def test_a_prediction_report_shows_the_best_of_what_was_delivered(links, monkeypatch, output):
    cut_small(monkeypatch)
    monkeypatch.setattr("dlinkpred.engine.local.Threads.slots", lambda self: 1)
    everything = dlinkpred.predict(links, method="pa", top_k=3).to_pylist()
    returned = dlinkpred.predict(links, output, method="pa", top_k=3, report="page.html")
    if output is None:
        assert returned.to_pylist() == everything
    else:
        assert dlinkpred.read(output).n_links == len(everything)
    texts = page().texts
    best = sorted(everything, key=lambda row: -row["score"])[:30]
    top, by_node = texts[texts.index("why") : texts.index("By source")], texts[texts.index("By source") :]
    places = [place for place, text in enumerate(top) if text == "1.0×"]
    assert [top[place - 3 : place] for place in places] == [
        [row["source"], row["target"], f"{row['score']:g}"] for row in best
    ]
    assert by_node.count("1.0×") == 90 and "first among 90 pairs" in " ".join(texts)


@pytest.mark.parametrize(
    "words",
    [
        "predict --method katz --set beta=0.002 --top-k 2 --per target --seed 3",
        "evaluate --method pa,random,lp --set epsilon=0.5 --repeats 2 --test-fraction 0.25 --k 3 --seed 7",
    ],
)
def test_the_command_in_a_report_repeats_the_run(links, words):
    def results():
        return [{key: value for key, value in row.items() if key != "seconds"} for row in rows("out.csv")]

    options = ["--where", "source != 's00001'", "--header", "-o", "out.csv", "--report", "page.html"]
    assert run([*words.split(), str(links), *options]) == 0
    first = results()
    Path("out.csv").unlink()
    assert run(page().command[1:]) == 0
    assert results() == first


def test_a_command_has_no_credentials_and_no_data():
    options = PredictOptions(
        "s3://key:secret@bucket/a b.csv",
        nodes="https://host/t.csv?token=secret",
        exclude=[("secret", "b")],
        header=False,
    )
    assert command_line("predict", options) == (
        "dlinkpred predict 's3://bucket/a b.csv' --for https://host/t.csv --exclude EXCLUDE --no-header"
    )
    assert python_call("predict", options) == (
        "dlinkpred.predict(input='s3://bucket/a b.csv', nodes='https://host/t.csv', "
        "exclude=EXCLUDE, header=False)"
    )


def test_the_call_in_a_report_from_python_repeats_the_run(links):
    methods = [dlinkpred.Katz(beta=0.001), dlinkpred.Random(seed=4), "pa"]
    first = dlinkpred.evaluate(links, methods, repeats=np.int64(2), report=Path("page.html"))
    texts = page().texts
    names = {"dlinkpred": dlinkpred, "Katz": dlinkpred.Katz, "Random": dlinkpred.Random}
    again = eval(texts[texts.index("To repeat this") + 1], names)
    assert again.to_table().drop_columns("seconds") == first.to_table().drop_columns("seconds")


def test_an_evaluation_report_has_spreads_curves_and_sweeps(links):
    methods = [dlinkpred.Katz(beta=0.001), dlinkpred.Katz(beta=0.01), "pa"]
    found = dlinkpred.evaluate(links, methods, repeats=2, report="page.html")
    shown = page()
    assert shown.texts[shown.texts.index("Methods compared") + 2] == str(found.verdict())
    for row in found.summary():
        assert row["description"] in shown.texts
        assert f"{row['auc']:.4f} ± {row['auc_spread']:.4f}" in shown.texts
    assert {"aupr", "Share of the test links found", "katz beta=0.01", "beta"} <= shown.drawn_texts()


def test_autos_report_says_how_many_to_expect_right(links):
    table = dlinkpred.predict(links, top_pairs=30, report="page.html")
    assert f"{sum(table['score'].to_pylist()):.0f} of the 30" in page().texts


def test_labels_and_types_stay_text_in_drawings():
    rows = [("a", "x", "is"), ("b", "x", MARKUP), ("b", "y", "is"), ("c", "x", "is"), ("c", "y", "is")]
    table = pa.table(dict(zip(("source", "target", "type"), zip(*rows))) | {"name": [MARKUP] * 5})
    dlinkpred.predict(table, method="l3", type="type", predict="is", target_label="name", report="page.html")
    shown = page()
    assert f"a —is→ {MARKUP} ←{MARKUP}— b —is→ {MARKUP}" in shown.texts
    assert "svg" in shown.tags and {"script", "img"}.isdisjoint(shown.tags)


def test_one_repeat_claims_no_spread(links):
    assert "±" not in str(dlinkpred.evaluate(links, "pa", repeats=1))


def test_findings_of_any_shape_are_shown_as_text(links):
    model = dlinkpred.PA().fit(links)
    model.findings.update(
        {MARKUP: {"weights": [{"method": "l3", "gain": 0.25}], "list": [1, None], "none": []}}
    )
    best = BestRows(Request(model.network, dlinkpred.Selection()))
    write_prediction_report("page.html", model, best, "title", "command")
    assert {MARKUP, "weights", "gain", "l3", "0.25"} <= set(page().texts)
    assert "script" not in page().tags


def test_a_jobs_report_keeps_names_as_text_and_drops_credentials(links):
    Path("job.toml").write_text(
        f"""# copied from https://me:secret@host/data?signature=secret
        command = "evaluate"
        method = "pa"
        repeats = 1
        grid.training_fraction = [0.5, 0.9]
        network = [{{name = '''{MARKUP}''', input = "{links}"}}]
        """,
        encoding="utf-8",
    )
    dlinkpred.run("job.toml", report="page.html")
    shown = page()
    assert {MARKUP, "training fraction"} <= shown.drawn_texts()
    assert f"{MARKUP}, training 0.5" in shown.texts and "script" not in shown.tags
    assert "secret" not in "".join(shown.texts)
    assert shown.command == ["dlinkpred", "run", "job.toml", "--report", "page.html"]


@pytest.fixture
def browse(tmp_path):
    if not (program := shutil.which("chromium")):
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)("chromium is not on PATH")
    flags = "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking"
    flags += " --disable-component-update --disable-sync --dump-dom --window-size=1280,1100"
    if hasattr(os, "geteuid") and os.geteuid() == 0:
        flags += " --no-sandbox"

    def browse(name):
        files = [f"--user-data-dir={tmp_path}/profile-{name}", f"--screenshot={tmp_path}/{name}.png"]
        command = [program, *flags.split(), *files, (tmp_path / name).as_uri()]
        done = subprocess.run(command, capture_output=True, encoding="utf-8", timeout=600, check=True)
        return Page(done.stdout), matplotlib.image.imread(tmp_path / f"{name}.png")[..., :3]

    return browse


def test_chromium_shows_ids_as_text_and_draws_the_curves(links, browse):
    dlinkpred.predict(
        [(MARKUP, "x"), ("b", "x"), ("b", "y"), ("c", "x"), (MARKUP, "z")], method="pa", report="ids.html"
    )
    shown, _ = browse("ids.html")
    assert MARKUP in shown.texts and "ran" not in shown.texts
    assert not shown.sources and "script" not in shown.tags

    dlinkpred.evaluate(links, "pa,random", repeats=2, report="curves.html")
    shown, pixels = browse("curves.html")
    assert all(source.startswith("data:") for source in shown.sources)
    for color in ("tab:blue", "tab:orange"):
        assert (np.abs(pixels - matplotlib.colors.to_rgb(color)).max(-1) < 0.05).sum() > 200
