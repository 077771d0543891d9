"""Jobs from file to file in DuckDB and Polars:  pipe_peers.py ENGINE WORK INPUT OUTPUT [MEMORY]

It prints the seconds and the peak memory. The peers are told the types and the dialect, may reorder rows, and count
words by a plain split, since the text needs no cleaning.
"""

import os
import sys
from pathlib import Path

import duckdb
import polars as pl
from measuring import flushed, measured

QUERIES = {
    "sum": "SELECT k, sum(v)::BIGINT FROM {left} GROUP BY k",
    "join": "SELECT a.k, a.v, b.v FROM {left} a JOIN {right} b USING (k)",
    "distinct": "SELECT DISTINCT k FROM {left}",
    "sort": "SELECT * FROM {left} ORDER BY k",
    "top": "SELECT k, unnest(max(v, 3)) FROM {left} GROUP BY k",
    "words": "SELECT word, count(*) FROM (SELECT unnest(string_split(line, ' ')) AS word FROM {text}) GROUP BY word",
}


def in_duckdb(work: str, keys: str, source: Path, output: Path, mebibytes: int) -> None:
    def quoted(path: Path) -> str:
        return "'" + str(path).replace("'", "''") + "'"

    def table(path: Path, columns: dict[str, str]) -> str:
        return f"read_csv({quoted(path)}, delim='\t', header=false, quote='', auto_detect=false, columns={columns})"

    pair = {"k": "BIGINT" if keys == "integers" else "VARCHAR", "v": "BIGINT"}
    query = QUERIES[work].format(
        left=table(source / "left.tsv", pair),
        right=table(source / "right.tsv", pair),
        text=table(source, {"line": "VARCHAR"}),
    )
    settings: dict[str, str | bool | int | float | list[str]] = {
        "threads": pl.thread_pool_size(),
        "preserve_insertion_order": work == "sort",
        "temp_directory": str(output.with_name("duckdb-spill")),
        "autoinstall_known_extensions": False,
    }
    if mebibytes:
        settings["memory_limit"] = f"{mebibytes}MiB"
    connection = duckdb.connect(config=settings)
    connection.execute("SET enable_progress_bar = false")
    connection.execute(f"COPY ({query}) TO {quoted(output)} (DELIMITER '\t', HEADER false)")


def in_polars(work: str, keys: str, source: Path, output: Path, streams: bool) -> None:
    def table(path: Path, schema: dict[str, type[pl.DataType]]) -> pl.LazyFrame:
        return pl.scan_csv(path, separator="\t", has_header=False, quote_char=None, schema=schema)

    pair: dict[str, type[pl.DataType]] = {"k": pl.Int64 if keys == "integers" else pl.String, "v": pl.Int64}
    left = table(source / "left.tsv", pair)
    plan = {
        "sum": lambda: left.group_by("k").sum(),
        "join": lambda: left.join(table(source / "right.tsv", pair), on="k"),
        "distinct": lambda: left.select("k").unique(),
        "sort": lambda: left.sort("k"),
        "top": lambda: left.group_by("k").agg(pl.col("v").top_k(3)).explode("v", empty_as_null=False),
        "words": lambda: (
            table(source, {"k": pl.String})
            .select(pl.col("k").str.split(" "))
            .explode("k", empty_as_null=False)
            .group_by("k")
            .len()
        ),
    }[work]()
    if streams:
        plan.sink_csv(output, separator="\t", include_header=False, maintain_order=work == "sort")
    else:
        plan.collect(engine="in-memory").write_csv(output, separator="\t", include_header=False)


def main() -> None:
    engine, name, source, output, *memory = sys.argv[1:]
    work, _, keys = name.partition("-")
    mebibytes = int(memory[0].removesuffix("M")) if memory else 0

    def job() -> None:
        if engine == "duckdb":
            in_duckdb(work, keys, Path(source), Path(output), mebibytes)
        else:
            in_polars(work, keys, Path(source), Path(output), engine == "polars-streaming")
        flushed(output)

    while True:
        try:
            print(*measured(job), flush=True)
            os._exit(0)  # freeing their tables is not timed, and takes long
        except duckdb.OutOfMemoryException:
            if not mebibytes:
                raise
            print(f"DuckDB runs out of memory with {mebibytes}M, so it gets half as much again", file=sys.stderr)
            mebibytes += mebibytes // 2


if __name__ == "__main__":
    main()
