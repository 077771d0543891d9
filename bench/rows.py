"""What is measured: each row's input, sides and target."""

import sys
from pathlib import Path

from sides import (
    HERE,
    Row,
    Side,
    api,
    command,
    compile_program,
    formula,
    in_pipe,
    peer,
    pipe_job,
    pipe_peer,
    singular_values,
    summary_of_records,
    summary_of_sorted,
    whole_process,
)

PRODUCT_PEERS = {"MKL": peer("square-mkl"), "GraphBLAS": peer("square-graphblas"), "SciPy": peer("square-scipy")}
RANK_PEERS = {
    "Polars + GraphBLAS": peer("rank-graphblas"),
    "Polars + SciPy": peer("rank-scipy"),
    "Polars + NetworKit": peer("rank-networkit"),
}
MULTIPLY_PEERS = {"Polars + GraphBLAS": peer("multiply-graphblas")}
DENSE_PEERS = {"MKL": peer("times-dense-mkl"), "Eigen": peer("times-dense-eigen")}
SHAPES = {"R-MAT": "weighted-graph", "uniform": "uniform"}
ROWS = [
    Row("load, integer keys", "graph", api("load"), {"Polars + SciPy": peer("load")}, 4),
    Row("load, string keys", "named-graph", api("load-text"), {"Polars + SciPy": peer("load")}, 4),
    Row("quoted CSV", "comma-graph.csv", api("load-text"), {"Polars + SciPy": peer("load")}, 2),
    Row("Matrix Market in", "uniform.mtx", api("load"), {"SciPy": peer("load-market")}, 1.5),
    # In both HDF5 rows each side handles the keys as well as the entries. The file that is read is h5py's.
    Row("HDF5 in", "weighted-graph.h5ad", api("load"), {"h5py": peer("load-h5ad")}, 2),
    # Trivet calls fsync before it renames its output, so the peers of these three call it too.
    Row("Matrix Market out", "uniform.mtx", api("write"), {"SciPy": peer("write-market")}, 1.5, True),
    Row("write TSV", "uniform", api("write"), {"Polars": peer("write-tsv")}, 1.5, True),
    Row("HDF5 out", "weighted-graph.h5ad", api("write"), {"h5py": peer("write-h5ad")}, 2, True),
    Row("A * A, R-MAT", "rmat", api("square"), PRODUCT_PEERS, 2),
    Row("A * A, uniform", "uniform", api("square"), PRODUCT_PEERS, 2),
    Row("A * A, stencil", "stencil", api("square"), PRODUCT_PEERS, 2),
    Row("transpose", "graph", api("transpose"), {"GraphBLAS": peer("transpose-graphblas")}, 2),
    *(
        Row(
            f"{name}, {shape}",
            file,
            api(work),
            {"SciPy": peer(f"{work}-scipy"), "GraphBLAS": peer(f"{work}-graphblas")},
            2,
        )
        for name, work in {
            "A + B": "add",
            "A .* B": "hadamard",
            "normalize": "normalize",
            "row sums": "row-sums",
            "column sums": "col-sums",
        }.items()
        for shape, file in SHAPES.items()
    ),
    *(Row(f"sparse x dense, {shape}", file, api("times-dense"), DENSE_PEERS, 1.5) for shape, file in SHAPES.items()),
    Row("dense x dense", "hundred", api("dense-square"), {"Eigen, one thread": peer("dense-square-eigen")}, 1.8),
    Row("a user's semiring", "rmat", api("own-semiring"), {"built-in": api("square")}, 1 / 1.3),
    Row("factors with other keys", "uniform", api("other-keys"), {"shared keys": api("shared-keys")}, 1 / 1.3),
    Row("chain, left to right", "weighted-graph", api("chain"), {"the best order": api("chain-by-hand")}, 1 / 1.2),
    Row("memory, top(A * A', 10)", "hubs", formula("top(A * A', 10)"), {}, 500e6, in_bytes=True),
    Row("memory, sum((A * A) .* A)", "hubs", formula("sum((A * A) .* A)"), {}, 500e6, in_bytes=True),
    Row("PageRank step", "graph", api("step"), {"GraphBLAS": peer("step-graphblas")}, 2.5),
    Row("PageRank, a user's loop", "graph", api("loop"), {"built-in": api("built-in")}, 1 / 1.1),
    Row("pagerank file, integer keys", "graph", command("pagerank"), RANK_PEERS, 3, True),
    Row("pagerank file, string keys", "named-graph", command("pagerank"), RANK_PEERS, 3, True),
    Row("multiply file, counts", "rmat-pattern", command("multiply", 2), MULTIPLY_PEERS, 2, True),
    Row("multiply file, weights", "rmat", command("multiply", 2), MULTIPLY_PEERS, 2, True),
    Row("pagerank file, 100 lines", "hundred", command("pagerank"), {}, 0.02),
    Row("overhead of a loop step", "hundred", api("overhead"), {}, 20e-6),
    Row("compile ten operators", "hundred", compile_program, {}, 8),
]

LIBRARIES = {"networkit": "NetworKit", "graphblas": "GraphBLAS", "scipy": "SciPy", "sklearn": "scikit-learn"}
GRAPHS = {"R-MAT": "graph", "grid": "grid", "path": "path", "star": "star", "cycles": "cycles"}
STEPS = "--steps 30"
# For each algorithm: its command, and the libraries that have it.
COMMANDS = {
    "hits": (f"hits {STEPS}", "scipy graphblas"),
    "katz": (f"katz {STEPS} --factor 1e-5", "scipy graphblas"),
    "eigenvector": (f"eigenvector {STEPS}", "scipy graphblas"),
    "degree": ("degree", "scipy"),
    "bfs": ("bfs --source", "networkit scipy graphblas"),
    "sssp": ("sssp --source", "networkit scipy graphblas"),
    "components": ("components", "networkit scipy graphblas"),
    "strong": ("components --strong", "networkit scipy"),
    "communities": ("communities", "graphblas"),
    "triangles": ("triangles", "graphblas networkit"),
    "clustering": ("clustering --undirected", "networkit"),
    "cores": ("cores", "networkit"),
}


def peers_of(work: str, libraries: str, shape: str = "", from_file: bool = False) -> dict[str, Side]:
    """A traversal in GraphBLAS takes a Python call for each level, and so minutes on a deep graph."""
    too_deep = work in ("bfs", "sssp") and shape in ("path", "cycles")
    return {
        "Polars + " * from_file + LIBRARIES[library]: peer(f"{work}-{library}" + "-file" * from_file)
        for library in libraries.split()
        if not (too_deep and library == "graphblas")
    }


def input_of(work: str, graph: str) -> str:
    return f"weighted-{graph}" if work == "sssp" else graph


def with_options(words: str) -> Side:
    """The source is the first key in the file."""

    def arguments(file: Path) -> list[object]:
        name, *options = words.split()
        if "--source" in options:
            with file.open() as text:
                options.append(text.readline().split()[0])
        return [name, file, *options]

    return whole_process(arguments)


ROWS += [
    Row("triangles, after ordering", "graph", api("triangles"), peers_of("triangles", "graphblas"), 4),
    Row(
        "top-10 cosine", "terms", api("similar"), {"GraphBLAS, unselected": peer("cosines-graphblas")}, 8, checked=False
    ),
    *(
        Row(
            f"{work} in memory, {shape}",
            input_of(work, graph),
            api(work),
            peers_of(work, "networkit graphblas", shape),
            2,
        )
        for work in ("bfs", "sssp", "components")
        for shape, graph in GRAPHS.items()
    ),
    *(Row(f"pagerank file, {shape}", shape, command("pagerank"), RANK_PEERS, 2, True) for shape in list(GRAPHS)[1:]),
    *(
        Row(
            f"{work} file, {shape}",
            input_of(work, graph),
            with_options(words),
            peers_of(work, have, shape, True),
            2,
            True,
        )
        for work, (words, have) in COMMANDS.items()
        for shape, graph in GRAPHS.items()
    ),
    Row("similar file", "terms", command("similar"), peers_of("similar", "graphblas sklearn", from_file=True), 2, True),
    Row("recommend file", "ratings", command("recommend"), peers_of("recommend", "scipy", from_file=True), 2, True),
    Row("tfidf file", "documents.d", command("tfidf"), {"scikit-learn": peer("tfidf-sklearn-file")}, 2, True),
    *(
        Row(
            f"svd file, {name}",
            file,
            singular_values,
            {f"Polars + {solver.upper()}": peer(f"svd-{solver}") for solver in ("arpack", "propack")},
            2,
        )
        for name, file in {"R-MAT": "graph", "terms": "terms"}.items()
    ),
]

ENGINES = {"DuckDB": "duckdb", "Polars": "polars", "Polars, streaming": "polars-streaming"}


def pipe_row(name: str, file: str, work: str) -> Row:
    peers = {label: pipe_peer(engine, work) for label, engine in ENGINES.items()}
    summary = summary_of_sorted if work.startswith("sort") else summary_of_records
    return Row(f"pipes: {name}", file, pipe_job(work), peers, 2, True, summary=summary)


ROWS += [
    pipe_row("word count, 50,000 words", "prose", "words"),
    pipe_row("word count, distinct words", "distinct-words", "words"),
    *(
        pipe_row(f"{name}, {count} {keys}", f"{count}-{keys}.sides", f"{work}-{keys}")
        for name, work in {
            "sum by key": "sum",
            "join": "join",
            "distinct": "distinct",
            "sort": "sort",
            "top 3": "top",
        }.items()
        for count in ("few", "distinct")
        for keys in ("integers", "strings")
    ),
    Row(
        "streaming: identity mapper",
        "prose",
        in_pipe("BIN/identity_script", "--map", kept=False),
        {"cat": in_pipe("cat", kept=False)},
        0.5,
    ),
    Row(
        "streaming: word mapper",
        "prose",
        in_pipe("BIN/streaming_word_count", "--map"),
        {"Python": in_pipe(sys.executable, HERE / "word_mapper.py")},
        10,
        True,
        summary=summary_of_records,
    ),
]
