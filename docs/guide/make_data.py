"""Writes the guide's files into the current folder. All but characters.csv are made up."""

import csv
import itertools
import random
from collections.abc import Iterable
from datetime import date, timedelta
from pathlib import Path

import networkx

ORGANS = ["Heart", "Lung", "Skin", "Nerve", "Joint", "Liver", "Gut", "Kidney"]
AILMENTS = ["Pain", "Swelling", "Failure", "Infection", "Spasm", "Scarring"]
STEMS = ["Ab", "Bel", "Cor", "Dax", "El", "Fen", "Gal", "Hex", "Ib", "Jor", "Kel", "Lum", "Mav", "Nor", "Ox"]
ENDINGS = ["adolex", "ibrane", "odermex", "inervan", "artrel", "ohepal", "ogastrel", "urenix"]
GENRES = ["crime", "history", "poetry", "science", "travel", "cooking"]


def write(name: str, header: str, rows: Iterable[Iterable[object]]) -> None:
    with Path(name).open("w", newline="") as file:
        csv.writer(file, lineterminator="\n").writerows([header.split(","), *rows])


def write_drugs(draw: random.Random) -> None:
    """A drug's ending tells the organ that it acts on, and a few drugs are tried on everything."""
    rows = []
    drugs = enumerate(itertools.product(zip(ENDINGS, ORGANS), STEMS), 100)
    diseases = enumerate(itertools.product(ORGANS, AILMENTS), 500)
    for (drug, ((ending, aim), stem)), (disease, (organ, ailment)) in itertools.product(drugs, diseases):
        treats = 0.55 if organ == aim else 0.5 if drug % 40 == 0 else 0.01
        if (chance := draw.random()) < treats + 0.03:
            effect = "treats" if chance < treats else "causes"
            rows.append([f"C{drug}", stem + ending, f"D{disease}", f"{organ} {ailment}", effect])
    write("drugs.csv", "drug,drug_name,disease,disease_name,effect", rows)


def write_messages(draw: random.Random) -> None:
    """People join over a year, write mostly within their team, and often answer."""
    rows: list[tuple[str, str, date]] = []
    for day in range(365):
        for _ in range(8):
            sender, recipient = (max(0, 40 + day // 2 - int(draw.expovariate(1 / 40))) for _ in range(2))
            if draw.random() < 0.8:
                recipient = sender // 10 * 10 + int(10 * draw.random())
            pair = f"p{sender}", f"p{recipient}"
            if rows and draw.random() < 0.3:
                pair = rows[-1 - int(min(len(rows), 200) * draw.random())][1::-1]
            if pair[0] != pair[1]:
                rows.append((*pair, date(2026, 1, 1) + timedelta(day)))
    write("messages.csv", "sender,recipient,sent", rows)


def write_loans(draw: random.Random) -> None:
    """Each reader likes one genre. The last book of each genre is new, and nobody has borrowed it."""
    books = [(f"{genre}-{number}", genre) for genre in GENRES for number in range(1, 17)]
    loans = [
        (f"reader{reader}", book)
        for reader, (book, genre) in itertools.product(range(150), books)
        if not book.endswith("-16") and draw.random() < (0.4 if genre == GENRES[reader % 6] else 0.01)
    ]
    write("loans.csv", "reader,book", loans)
    write("genres.csv", "book,genre", books)
    write("today.csv", "reader,book", [("nora", "poetry-2"), ("nora", "poetry-7")])


if __name__ == "__main__":
    write("characters.csv", "source,target", networkx.les_miserables_graph().edges)
    for make in (write_drugs, write_messages, write_loans):
        make(random.Random(0))
    Path("nightly.toml").write_text(
        'command = "predict"\ninput = "loans.csv"\ntop_k = 10\n'
        'output = "suggestions.parquet"\nsummary = "summary.json"\n'
    )
