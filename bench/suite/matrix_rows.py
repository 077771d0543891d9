"""The rows on matrices: files, single operations, algorithms and commands."""

from collections.abc import Iterator
from dataclasses import replace

from suite import checks
from suite.inputs import SMALL, Generated, Input, Own
from suite.results import Target
from suite.row import Row, peers
from suite.sides import Side, api, command, compile_program, peer

GRAPH = Generated("R-MAT", 1 << 24)
WEIGHTED = replace(GRAPH, values="short")
NAMED = replace(GRAPH, keys="short")
FACTOR = replace(WEIGHTED, entries=1 << 19)  # its square has 58M entries
UNIFORM = Generated("uniform", 6_000_000, values="short")
BANDED = Generated("banded", 27 * 70**3, values="short")
TERMS = Generated("terms", 3_200_000, values="tfidf")
HUNDRED = Generated("uniform", 100)
SHAPES = {
    "R-MAT": WEIGHTED,
    "uniform": UNIFORM,
    "medium": WEIGHTED.shrunk(6),
    "small": replace(WEIGHTED, entries=SMALL),
    "banded": BANDED,
    "hypersparse": Generated("hypersparse", 2_000_000, "id", "short"),
    "tall": Generated("tall", 8_000_000, values="short"),
    "dense": Generated("dense", 4_000_000, values="short"),
}
GRAPHS = {
    "R-MAT": GRAPH,
    "grid": Generated("grid", 4_000_000),
    "path": Generated("path", 1_000_000),
    "star": Generated("star", 2_000_000),
    "cycles": Generated("cycles", 1_333_333),
}

BOTH = "scipy graphblas"
ALL_THREE = "mkl scipy graphblas"
# Each operation's work, and the libraries that have it. The first ones run on every shape.
MAIN_OPERATIONS = {
    "A * v": ("times-vector", ALL_THREE),
    "transpose": ("transpose", BOTH),
    "A + B": ("add", ALL_THREE),
    "normalize rows": ("normalize", BOTH),
    "row sums": ("row-sums", BOTH),
}
# These run on the two large shapes only.
MORE_OPERATIONS = {
    "zip rows": ("zip-rows", BOTH),
    "zip columns": ("zip-cols", BOTH),
    "zip both": ("zip-both", "scipy"),
    "keep rows": ("keep-rows", BOTH),
    "keep columns": ("keep-cols", BOTH),
    "ascending in": ("ascending", "scipy"),
    "map entries": ("map-entries", "scipy"),
    "filter entries": ("filter-entries", "scipy"),
    "filter columns": ("even-cols", BOTH),
    "map column keys": ("merge-cols", "scipy"),
    "top 10 a column": ("top-cols", "graphblas"),
    "column norms": ("col-norms", "scipy"),
    "column means": ("col-means", "scipy"),
    "norm": ("norm", "scipy"),
    "A / sum(A)": ("divide", "scipy"),
    "propagate": ("propagate", BOTH),
}
OPERATIONS = MAIN_OPERATIONS | {
    "v * A": ("vector-times", ALL_THREE),
    "A * A * A * v": ("cube-vector", BOTH),
    "3 * A": ("scale", BOTH),
    "D * A": ("scale-rows", BOTH),
    "A - B": ("subtract", BOTH),
    "A .* B": ("hadamard", BOTH),
    "zip": ("zip", BOTH),
    "keep cells": ("keep-cells", BOTH),
    "remove cells": ("remove-cells", BOTH),
    "map values": ("map", BOTH),
    "filter values": ("filter", BOTH),
    "without diagonal": ("without-diagonal", BOTH),
    "lower triangle": ("lower", BOTH),
    "top 10 a row": ("top", "graphblas"),
    "filter rows": ("even-rows", BOTH),
    "map row keys": ("merge-rows", "scipy"),
    "diagonal": ("diagonal", BOTH),
    "sum": ("sum", BOTH),
    "column sums": ("col-sums", BOTH),
    "reduce rows": ("row-maxima", BOTH),
    "row norms": ("row-norms", BOTH),
    "row means": ("row-means", "scipy"),
    "row deviations": ("row-deviations", "scipy"),
    "center rows": ("center", "scipy"),
    "normalize columns": ("normalize-cols", BOTH),
    **MORE_OPERATIONS,
}
# The traffic of memory that bounds an operation, as limits.cpp names it.
FLOORS = {
    "A * v": "gather",
    "A * A * A * v": "gather-thrice",
    "propagate": "gather-ones",
    "v * A": "scatter",
    "sum": "read",
    "norm": "read",
    "row sums": "read-rows",
    "A / sum(A)": "read-write",
    **dict.fromkeys(("3 * A", "D * A", "map values", "center rows"), "write"),
}
# Each algorithm's command, and the libraries that have it.
ALGORITHMS = {
    "pagerank": ("pagerank", "scipy graphblas networkit"),
    "hits": ("hits --steps 30", BOTH),
    "katz": ("katz --steps 30 --factor 1e-5", BOTH),
    "eigenvector": ("eigenvector --steps 30", BOTH),
    "degree": ("degree", "scipy"),
    "bfs": ("bfs --source SOURCE", "networkit scipy graphblas"),
    "sssp": ("sssp --source SOURCE", "networkit scipy graphblas"),
    "components": ("components", "networkit scipy graphblas"),
    "strong": ("components --strong", "networkit scipy"),
    "communities": ("communities", "graphblas"),
    "triangles": ("triangles", "graphblas networkit"),
    "clustering": ("clustering --undirected", "networkit"),
    "cores": ("cores", "networkit"),
}
COMMANDS = {
    "convert": (("convert", "FILE"), "scipy polars"),
    "transpose": (("transpose", "FILE"), "scipy polars"),
    "normalize": (("normalize", "FILE"), "scipy"),
    "symmetrize": (("eval", "A + A'", "A=FILE"), "scipy"),
    "multiply": (("multiply", "FILE", "FILE"), "graphblas"),
}


def graph_peers(work: str, libraries: str, case: str) -> dict[str, Side]:
    """A traversal in GraphBLAS takes a Python call for each level, and so minutes on a deep graph."""
    too_deep = work.startswith(("bfs", "sssp")) and case in ("path", "cycles")
    return peers(work, libraries.replace("graphblas", "") if too_deep else libraries)


def loading(group: str, case: str, given: Input, target: float = 2) -> Row:
    return Row(group, "load text", case, given, api("load"), peers("load", "scipy"), Target(target))


def operation(name: str, case: str, given: Input) -> Row:
    work, libraries = OPERATIONS[name]
    traffic = "read" if (name, case) == ("A * v", "dense") else FLOORS.get(name)
    floor = api(f"floor-{traffic}") if traffic else None
    return Row("operations", name, case, given, api(work), peers(work, libraries), floor=floor)


def product(group: str, case: str, given: Input, target: float = 2) -> Row:
    return Row(group, "A * A", case, given, api("square"), peers("square", ALL_THREE), Target(target))


def traversal(work: str, case: str, given: Input) -> Row:
    return Row("graphs in memory", work, case, given, api(work), graph_peers(work, "networkit graphblas", case))


def algorithm(work: str, case: str, given: Input, group: str = "graph commands", target: float = 2) -> Row:
    (name, *options), libraries = ALGORITHMS[work][0].split(), ALGORITHMS[work][1]
    others = graph_peers(f"{work}-file", libraries, case)
    label = "components --strong" if work == "strong" else work
    check = checks.of_fields
    return Row(group, label, case, given, command(name, "FILE", *options), others, Target(target), check)


def matrix_command(work: str, case: str, given: Input) -> Row:
    words, libraries = COMMANDS[work]
    name = "eval A + A'" if work == "symmetrize" else work
    others = peers(f"{work}-file", libraries)
    return Row("matrix commands", name, case, given, command(*words), others, output=checks.of_entries)


def main_rows() -> Iterator[Row]:
    def row(work: str, given: Input, name: str, libraries: str, target: float) -> Row:
        return Row("main", work, "", given, api(name), peers(name, libraries), Target(target))

    def renamed(each: Row) -> Row:
        return replace(each, group="main", work=f"{each.work}, {each.case}", case="")

    yield from map(renamed, (loading("", "integer keys", GRAPH, 4), loading("", "string keys", NAMED, 4)))
    for case, given, target in (("R-MAT", FACTOR, 2.5), ("uniform", UNIFORM, 2.5), ("banded", BANDED, 2)):
        yield renamed(product("", case, given, target))
    yield row("transpose a pattern", GRAPH, "transpose", "graphblas", 2)
    yield row("a step of PageRank", GRAPH, "step", "graphblas", 2.5)
    for case, given in (("integer keys", GRAPH), ("string keys", NAMED)):
        yield renamed(algorithm("pagerank", f"file to file, {case}", given, target=3))


def product_rows() -> Iterator[Row]:
    for case in ("medium", "small", "hypersparse"):
        yield product("products", case, FACTOR.shrunk(4) if case == "medium" else SHAPES[case])
    yield Row("products", "A' * A", "tall", SHAPES["tall"], api("gram"), peers("gram", ALL_THREE))
    for case in ("R-MAT", "uniform", "small"):
        others = peers("times-dense", "mkl eigen")
        yield Row("products", "sparse * dense", case, SHAPES[case], api("times-dense"), others, Target(1.5))
    others = {"Eigen, 1 thread": peer("eigen", "dense-square")}
    yield Row("products", "dense * dense", "dense", HUNDRED, api("dense-square"), others, Target(1.8))
    yield Row("products", "triangles", "R-MAT", GRAPH, api("triangles"), peers("triangles", "graphblas"), Target(4))
    others = {"GraphBLAS, no top": peer("graphblas", "similar")}
    yield Row("products", "top-10 cosine", "terms", TERMS, api("similar"), others, Target(8), tolerance=None)


def file_rows() -> Iterator[Row]:
    variants = {
        "sorted": replace(GRAPH, order="sorted"),
        "URL keys": replace(GRAPH.shrunk(1), keys="URL"),
        "quoted CSV": replace(GRAPH, keys="comma", format=".csv"),
        "uniform, shuffled": replace(UNIFORM, order="shuffled"),
    }
    for case, given in (SHAPES | variants).items():
        yield replace(loading("files", "", given), work=f"load text, {case}")
    yield Row("files", "load through records", "", UNIFORM, api("load-records"), peers("load", "scipy"))
    market, h5ad = replace(UNIFORM, format=".mtx"), replace(WEIGHTED, format=".h5ad")
    yield Row("files", "load Matrix Market", "", market, api("load"), peers("load-market", "scipy"), Target(1.5))
    yield Row("files", "load HDF5", "", h5ad, api("load"), peers("load", "h5py"))
    for name, given, other, target in (
        ("Matrix Market", market, peers("write-market", "scipy"), 1.5),
        ("HDF5", h5ad, peers("write", "h5py"), 2),
        ("TSV, short values", UNIFORM, {"Polars": peer("polars", "write")}, 1.5),
        ("TSV, 17 digits", replace(UNIFORM, values="long"), {"Polars": peer("polars", "write")}, 1.5),
    ):
        yield Row("files", f"write {name}", "", given, api("write"), other, Target(target), checks.of_entries)
    others = peers("transpose-file", "scipy polars")
    yield Row(
        "files", "transpose a small file", "", SHAPES["small"], api("transpose-file"), others, output=checks.of_entries
    )


def command_rows() -> Iterator[Row]:
    cases = {"uniform": UNIFORM, "medium": SHAPES["medium"], "URL keys": replace(WEIGHTED.shrunk(3), keys="URL")}
    for work in list(COMMANDS)[:-1]:
        yield from (matrix_command(work, case, given) for case, given in cases.items())
    yield matrix_command("multiply", "R-MAT", FACTOR)
    yield matrix_command("multiply", "counts", replace(FACTOR, values=""))
    ratings, documents = (
        Generated("ratings", 2_000_000, values="short"),
        Generated("documents", 10**7, format=".documents"),
    )
    for work, given, libraries, check in (
        ("similar", TERMS, "graphblas sklearn", checks.of_best),
        ("recommend", ratings, "scipy", checks.of_best),
        ("tfidf", documents, "sklearn", checks.of_entries),
    ):
        yield Row(
            "learning commands", work, "", given, command(work, "FILE"), peers(f"{work}-file", libraries), output=check
        )
    solvers = {f"SciPy, {solver.upper()}": peer("scipy", f"svd-{solver}") for solver in ("arpack", "propack")}
    for given in (GRAPH, TERMS):
        ours = command("svd", "FILE", "--rank", "10", writes=False)
        yield Row("learning commands", f"svd --rank 10, {given.shape}", "", given, ours, solvers)


def cost_rows() -> Iterator[Row]:
    """Against Trivet's own best case, or against a limit."""
    for work, given, ours, label, best, factor in (
        ("a user's semiring", FACTOR, "own-semiring", "built-in", "square", 1.3),
        ("factors with other keys", UNIFORM, "other-keys", "shared keys", "shared-keys", 1.3),
        ("a chain as written", WEIGHTED, "cube-vector", "the best order", "chain-by-hand", 1.2),
        ("a user's PageRank loop", GRAPH, "loop", "built-in", "built-in", 1.1),
    ):
        yield Row("costs", work, "", given, api(ours), {label: api(best)}, Target(1 / factor))
    for formula in ("top(A * A', 10)", "sum((A * A) .* A)"):
        yield Row("costs", formula, "", GRAPH.shrunk(2), command("eval", formula, "A=FILE"), {}, Target(500e6, "B"))
    yield Row("costs", "pagerank on 100 lines", "", HUNDRED, command("pagerank", "FILE"), {}, Target(0.02, "s"))
    yield Row("costs", "a step of a loop", "", HUNDRED, api("overhead"), {}, Target(20e-6, "s"))
    yield Row("costs", "compiling ten operators", "", HUNDRED, compile_program, {}, Target(8, "s"))
    for name, work in (("random values", "random"), ("map rows", "map-rows")):
        yield Row("costs", f"{name} of 6M entries", "", UNIFORM, api(work), {}, None)
    for name in ("info", "spy"):
        yield Row("costs", f"{name} on 16M lines", "", GRAPH, command(name, "FILE", writes=False), {}, None)


def limit_rows() -> Iterator[Row]:
    for work, name in (
        ("read", "read memory, 256 MB"),
        ("fill", "write new memory, 256 MB"),
        ("scatter", "16M scattered additions in 8 MB"),
        ("flush", "write and flush a file, 256 MB"),
        ("flush-small", "write and flush a file, 20 KB"),
    ):
        yield Row("the machine", name, "", HUNDRED, api(f"limit-{work}"), {}, None)


def graph_for(work: str, graph: Generated) -> Generated:
    return replace(graph, values="short") if work == "sssp" else graph


def rows() -> Iterator[Row]:
    yield from main_rows()
    yield from product_rows()
    for name in OPERATIONS:
        cases = (
            list(SHAPES)
            if name in MAIN_OPERATIONS
            else ["R-MAT", "uniform", *["small"] * (name not in MORE_OPERATIONS)]
        )
        yield from (operation(name, case, SHAPES[case]) for case in cases if (name, case) != ("A + B", "tall"))
    yield from file_rows()
    for work in ("bfs", "sssp", "components"):
        yield from (traversal(work, case, graph_for(work, graph)) for case, graph in GRAPHS.items())
    for work in ALGORITHMS:
        graphs = (GRAPHS | {"R-MAT": GRAPH.shrunk(1), "medium": GRAPH.shrunk(6)}).items()
        yield from (algorithm(work, case, graph_for(work, graph)) for case, graph in graphs)
    yield from command_rows()
    yield from cost_rows()
    yield from limit_rows()


def own_rows(named: Own) -> Iterator[Row]:
    """For a user's matrix. Most rows get it with its keys numbered, since most peers cannot do without."""
    numbered = replace(named, key_type="index")
    cases = {"own keys": named, "numbered": numbered}
    yield from (loading("files", case, given) for case, given in cases.items())
    yield product("products", "numbered", numbered)
    yield from (operation(name, "numbered", numbered) for name in OPERATIONS)
    yield from (traversal(work, "numbered", numbered) for work in ("bfs", "sssp", "components"))
    yield algorithm("pagerank", "own keys", named)
    yield from (algorithm(work, "numbered", numbered) for work in ALGORITHMS)
    for work in ("transpose", "normalize"):
        yield from (matrix_command(work, case, given) for case, given in cases.items())
