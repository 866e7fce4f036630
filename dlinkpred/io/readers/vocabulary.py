"""The words that people name columns with, and the shapes of the values in them."""

import re


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


NODES = _words(
    """source target src dst dest destination from to head tail left right node vertex user item movie film
    artist song track book product customer author paper actor person friend follower followee sender receiver
    recipient parent child subject object attribute entity member group tag drug chemical compound disease
    gene protein side effect origin row col column first second reviewer asin isbn sku
    plant pollinator host"""
)
KEYS = _words("id index idx key")
TITLES = _words("name title symbol")
WEIGHTS = _words("weight rating count value score strength frequency freq visit play star overall")
MEASURES = WEIGHTS | _words("rank price amount quantity age duration distance latitude longitude sign degree")
TIMES = _words("date time datetime timestamp ts year month day")
RELATIONS = _words("type relation relationship predicate interaction")
EVENTS = _words("row rating review edge link interaction event record")
"""What a row itself is: `review_id` numbers the rows."""
_ALL = NODES | KEYS | TITLES | MEASURES | TIMES | RELATIONS | _words("label start end")

MISSING = _words(r"NA N/A #N/A NaN nan NULL null None \N .")
_NUMBER = re.compile(r"[-+]?(\d+[.,]?\d*|\.\d+)([eE][-+]?\d+)?")
DATE = r"(\d{4}([-/]\d\d?){2}|\d\d?([-/.]\d\d?[-/.]|[- ][A-Z][a-z]{2}[- ])\d{4})([T ].*)?|\d\d?:\d\d:\d\d.*"
_WORD = r"[A-Z]+(?![a-z])|[^\W\d_][^\W\d_A-Z]*|\d+"
_NAMELESS = r"(?i)(v|x|f|_c|col|column|field)?[ _]?\d+"


def is_number(cell: str) -> bool:
    return len(cell) < 400 and _NUMBER.fullmatch(cell) is not None


def is_date(cell: str) -> bool:
    return re.fullmatch(DATE, cell) is not None


def is_nameless(name: str) -> bool:
    """What pandas, R, Spark and we call a column that has no name: 0, V1, _c0, column1."""
    return re.fullmatch(_NAMELESS, name) is not None


def words_of(name: str) -> list[str]:
    """In lower case and in the singular, without a unit in brackets.

    >>> words_of("FromNodeId"), words_of("userid"), words_of("Visits (per day)"), words_of("gene_2")
    (['from', 'node', 'id'], ['user', 'id'], ['visit'], ['gene', '2'])
    """
    words = []
    for word in map(str.lower, re.findall(_WORD, name[:100].split("(")[0])):
        if word not in _ALL and word.removesuffix("id") in _ALL:
            words += [word.removesuffix("id"), "id"]
        else:
            words.append(word[:-1] if word.endswith("s") and word[:-1] in _ALL - KEYS else word)
    return words


def made_of(words: list[str], known: frozenset[str]) -> bool:
    """Numbers and single letters only tell columns apart, as in gene_a and gene_b."""
    telling = [word for word in words if len(word) > 1 and not word.isdigit()]
    return bool(telling) and known.issuperset(telling)


def is_column_name(cell: str) -> bool:
    words = words_of(cell)
    return (
        made_of(words, _ALL) or words[-1:] in (["id"], ["name"]) or (is_nameless(cell) and not cell.isdigit())
    )
