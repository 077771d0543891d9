"""Runs one library's works:  python -m peers.server LIBRARY

It imports the library once, and answers with its version. Then it runs each request in a fresh fork, so that starting
Python counts toward neither time nor memory. Requests and answers are lines of JSON.
"""

import dataclasses
import importlib
import json
import os
import signal
import sys
import traceback
import warnings
from pathlib import Path
from types import ModuleType
from typing import Any

from peers.case import Case

PATIENCE = 600  # seconds


def attempt(library: ModuleType, request: dict[str, Any]) -> dict[str, Any]:
    signal.alarm(PATIENCE)
    work = library.WORKS[request.pop("work")]
    try:
        return dataclasses.asdict(work(Case(Path(request.pop("file")), Path(request.pop("output")), **request)))
    except Exception as error:
        return {"failed": traceback.format_exception_only(error)[-1].strip()}


def main() -> None:
    answers = os.fdopen(os.dup(1), "w", buffering=1)
    os.dup2(2, 1)  # libraries may print

    def answer(content: dict[str, Any]) -> None:
        print(json.dumps(content), file=answers)

    try:
        library = importlib.import_module(f"peers.with_{sys.argv[1]}")
    except (ImportError, OSError) as error:
        return answer({"missing": str(error)})
    answer({"version": library.VERSION})
    warnings.filterwarnings("ignore", ".*multi-threaded")  # the allocator's and BLAS's idle threads, which allow forks
    for line in sys.stdin:
        if os.fork() == 0:
            answer(attempt(library, json.loads(line)))
            os._exit(0)  # freeing their tables takes long
        if status := os.waitstatus_to_exitcode(os.wait()[1]):
            answer({"failed": f"over {PATIENCE} s" if status == -signal.SIGALRM else f"it ended with status {status}"})
    return None


if __name__ == "__main__":
    main()
