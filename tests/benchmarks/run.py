"""`make bench`: every figure of docs/internals/performance.md. Name some to run only those."""

import contextlib
import importlib
import os
import platform
import sqlite3
import sys
import tempfile
from pathlib import Path

from suites import LOST, write_tools

BENCHMARKS = [
    benchmark
    for path in sorted(Path(__file__).parent.glob("bench_*.py"))
    for benchmark in importlib.import_module(path.stem).BENCHMARKS
]


def main(chosen):
    names = [benchmark.__name__ for benchmark in BENCHMARKS]
    if not set(chosen) <= set(names):
        sys.exit(f"The benchmarks are: {', '.join(names)}")
    print(f"Python {platform.python_version()}, SQLite {sqlite3.sqlite_version}")
    with tempfile.TemporaryDirectory() as bytecode:
        # Both sides run from cached bytecode, as installed programs do.
        os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
        os.environ |= {"PYTHONPYCACHEPREFIX": bytecode, "SCENARIO_LEDGER": ".scenario-ledger.db"}
        for benchmark in BENCHMARKS:
            if benchmark.__name__ in chosen or not chosen:
                print(benchmark.__name__, flush=True)
                with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
                    write_tools("all.json")
                    write_tools("fewer.json", LOST)
                    benchmark()


if __name__ == "__main__":
    main(sys.argv[1:])
