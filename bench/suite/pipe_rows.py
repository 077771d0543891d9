"""The rows on pipes and on streams."""

import sys
from collections.abc import Iterator

from suite import checks
from suite.inputs import SMALL, Generated
from suite.results import Target
from suite.row import Row, peers
from suite.sides import BENCH, api, in_pipe, local_script

RECORDS = 8_000_000
PROSE = Generated("prose", 3 * RECORDS, format=".txt")
DISTINCT_WORDS = Generated("distinct words", RECORDS, format=".txt")
TEXTS = {"few strings": PROSE, "distinct strings": DISTINCT_WORDS, "small": Generated("prose", SMALL, format=".txt")}
SIDES = {
    f"{count} {name}": Generated(count, RECORDS, keys, format=".sides")
    for count in ("few", "distinct")
    for name, keys in (("integers", "index"), ("strings", "short"))
} | {
    "URLs": Generated("distinct", RECORDS // 8, "URL", format=".sides"),
    "small": Generated("distinct", SMALL, "short", format=".sides"),
}
WORKS = {
    "sum by key": "sum",
    "mean by key": "mean",
    "join": "join",
    "distinct": "distinct",
    "sort": "sort",
    "top 3 a key": "top",
    "filter and map": "map",
    "word count": "words",
}


# These run on two of the inputs.
MORE_WORKS = {
    "left join": "left-join",
    "fold each group": "fold",
    "first 100 in order": "first",
    "count distinct": "count-distinct",
}


def rows() -> Iterator[Row]:
    for name, work in (WORKS | MORE_WORKS).items():
        check = checks.of_sorted if work == "sort" else checks.of_fields
        two = {case: SIDES[case] for case in ("few strings", "distinct integers")}
        for case, given in (TEXTS if work == "words" else two if name in MORE_WORKS else SIDES).items():
            yield Row("pipes", name, case, given, api(f"pipe-{work}"), peers(work, "duckdb polars"), output=check)
    identity, cat = in_pipe("identity_script", "--map", kept=False), {"cat": in_pipe("cat", kept=False)}
    yield Row("streaming", "identity mapper", "large", PROSE, identity, cat, Target(0.5), tolerance=None)
    mapper = in_pipe("streaming_word_count", "--map")
    python = {"Python": in_pipe(sys.executable, BENCH / "peers/word_mapper.py")}
    for case, given, target in (("large", PROSE, 10), ("small", TEXTS["small"], 2)):
        yield Row("streaming", "word mapper", case, given, mapper, python, Target(target), checks.of_bytes)
    engines = peers("words", "duckdb polars")
    yield Row("streaming", "word count, --run local", "large", PROSE, local_script, engines, output=checks.of_fields)
