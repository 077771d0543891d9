"""DuckDB. It is told the types and the dialect, may reorder rows, and splits words at spaces."""

import os
from pathlib import Path

import duckdb

from peers.case import Case, Work
from peers.measuring import Sample, until_flushed

VERSION = duckdb.__version__
QUERIES = {
    "map": "SELECT k, 2 * v FROM {left} WHERE v % 3 != 0",
    "sum": "SELECT k, sum(v)::BIGINT FROM {left} GROUP BY k",
    "mean": "SELECT k, avg(v) FROM {left} GROUP BY k",
    "join": "SELECT a.k, a.v, b.v FROM {left} a JOIN {right} b USING (k)",
    "left-join": "SELECT k, a.v, coalesce(b.v, 0) FROM {left} a LEFT JOIN (FROM {right} WHERE v % 2 = 1) b USING (k)",
    "fold": "SELECT k, bit_xor(v) FROM {left} GROUP BY k",
    "first": "SELECT * FROM {left} ORDER BY k, v LIMIT 100",
    "count-distinct": "SELECT k, count(DISTINCT v) FROM {left} GROUP BY k",
    "distinct": "SELECT DISTINCT k FROM {left}",
    "sort": "SELECT * FROM {left} ORDER BY k",
    "top": "SELECT k, unnest(max(v, 3)) FROM {left} GROUP BY k",
    "words": "SELECT word, count(*) FROM (SELECT unnest(string_split(line, ' ')) AS word FROM {text}) GROUP BY word",
}


def quoted(path: Path) -> str:
    return "'" + str(path).replace("'", "''") + "'"


def table(path: Path, **columns: str) -> str:
    return f"read_csv({quoted(path)}, delim='\t', header=false, quote='', auto_detect=false, columns={columns})"


def run(name: str, case: Case) -> Sample:
    key = "VARCHAR" if case.keys == "text" else "BIGINT"
    sides = {side: table(case.file / f"{side}.tsv", k=key, v="BIGINT") for side in ("left", "right")}
    query = QUERIES[name].format(**sides, text=table(case.file, line="VARCHAR"))
    settings: dict[str, str | bool | int | float | list[str]] = {
        "threads": int(os.environ["OMP_NUM_THREADS"]),
        "preserve_insertion_order": name == "sort",
        "temp_directory": str(case.output.with_name("duckdb-spill")),
        "autoinstall_known_extensions": False,
    }
    if case.mebibytes:
        settings["memory_limit"] = f"{case.mebibytes}MiB"
    with duckdb.connect(config=settings) as connection:
        connection.execute("SET enable_progress_bar = false")
        statement = f"COPY ({query}) TO {quoted(case.output)} (DELIMITER '\t', HEADER false)"
        return until_flushed(case.output, lambda: connection.execute(statement))


def job(name: str) -> Work:
    """Where DuckDB fails within a limit, it gets half as much again, until it succeeds."""

    def work(case: Case) -> Sample:
        while True:
            try:
                return run(name, case)
            except duckdb.OutOfMemoryException:
                if not case.mebibytes:
                    raise
                case.mebibytes += case.mebibytes // 2

    return work


WORKS: dict[str, Work] = {name: job(name) for name in QUERIES}
