"""Polars, by either engine. It is told the types and the dialect, may reorder rows, and splits words at spaces."""

from collections.abc import Callable
from pathlib import Path

import polars as pl

from peers.case import Case, Work
from peers.measuring import Sample, until_flushed

VERSION = pl.__version__


def table(path: Path, **schema: type[pl.DataType]) -> pl.LazyFrame:
    return pl.scan_csv(path, separator="\t", has_header=False, quote_char=None, schema=schema)


def side(case: Case, name: str = "left") -> pl.LazyFrame:
    return table(case.file / f"{name}.tsv", k=pl.String if case.keys == "text" else pl.Int64, v=pl.Int64)


def words(case: Case) -> pl.LazyFrame:
    each = table(case.file, k=pl.String).select(pl.col("k").str.split(" ")).explode("k", empty_as_null=False)
    return each.group_by("k").len()


def cells(case: Case, *order: str) -> pl.LazyFrame:
    """With repeats added up."""
    schema = case.schema()[1]
    value = pl.col("value").sum() if "value" in schema else pl.len().alias("value")
    return table(case.file, **schema).group_by(*order).agg(value).sort(*order)


PLANS: dict[str, Callable[[Case], pl.LazyFrame]] = {
    "map": lambda case: side(case).filter(pl.col("v") % 3 != 0).with_columns(pl.col("v") * 2),
    "sum": lambda case: side(case).group_by("k").sum(),
    "mean": lambda case: side(case).group_by("k").mean(),
    "join": lambda case: side(case).join(side(case, "right"), on="k"),
    "left-join": lambda case: (
        side(case).join(side(case, "right").filter(pl.col("v") % 2 == 1), "k", "left").fill_null(0)
    ),
    "fold": lambda case: side(case).group_by("k").agg(pl.col("v").bitwise_xor()),
    "first": lambda case: side(case).sort("k", "v").head(100),
    "count-distinct": lambda case: side(case).group_by("k").agg(pl.col("v").n_unique()),
    "distinct": lambda case: side(case).select("k").unique(),
    "sort": lambda case: side(case).sort("k"),
    "top": lambda case: side(case).group_by("k").agg(pl.col("v").top_k(3)).explode("v", empty_as_null=False),
    "words": words,
    "convert-file": lambda case: cells(case, "row", "col"),
    "transpose-file": lambda case: cells(case, "col", "row"),
}


def job(name: str, streams: bool) -> Work:
    def write(case: Case) -> None:
        plan = PLANS[name](case)
        if streams:
            ordered = name in ("sort", "convert-file", "transpose-file")
            plan.sink_csv(case.output, separator="\t", include_header=False, maintain_order=ordered)
        else:
            plan.collect(engine="in-memory").write_csv(case.output, separator="\t", include_header=False)

    return lambda case: until_flushed(case.output, lambda: write(case))


def write_entries(case: Case) -> Sample:
    """They are already in a frame, in the order in which Trivet writes them."""
    frame = cells(case, "row", "col").collect()
    return case.written(lambda: frame)


WORKS: dict[str, Work] = {
    "write": write_entries,
    **{name: job(name, streams=False) for name in PLANS},
    **{f"{name}-streaming": job(name, streams=True) for name in PLANS},
}
