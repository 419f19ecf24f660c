"""`scan`, against a script that only parses every source file."""

import contextlib
import subprocess
import sys
from pathlib import Path

from measure import LEDGER_COMMAND, figure, in_turns, process

PARSE_ALL = """
import pathlib, tree_sitter, tree_sitter_go, tree_sitter_python, tree_sitter_typescript
grammars = {
    ".py": tree_sitter_python.language(),
    ".ts": tree_sitter_typescript.language_typescript(),
    ".go": tree_sitter_go.language(),
}
parsers = {end: tree_sitter.Parser(tree_sitter.Language(one)) for end, one in grammars.items()}
for path in pathlib.Path("src").rglob("*.*"):
    parsers[path.suffix].parse(path.read_bytes())
"""

FUNCTIONS = {
    ".py": "def step_{n}(order, limit={n}):\n"
    '    """Add up the lines of an order."""\n'
    '    lines = [line for line in order["lines"] if line.price < limit]\n'
    "    return sum(line.price * line.count for line in lines)\n\n",
    ".ts": "export function step{n}(order: Order, limit = {n}): number {{\n"
    "  // Add up the lines of an order.\n"
    "  const lines = order.lines.filter((line) => line.price < limit);\n"
    "  return lines.reduce((sum, line) => sum + line.price * line.count, 0);\n}}\n",
    ".go": "func Step{n}(order Order) (sum int) {{\n"
    "\tfor _, line := range order.Lines {{\n"
    "\t\tif line.Price < {n} {{\n\t\t\tsum += line.Price * line.Count\n\t\t}}\n\t}}\n"
    "\treturn sum\n}}\n",
}
FUNCTIONS_A_FILE = 20
FILES_A_TOOL = 25


def source_file(number, edit=0):
    suffix = list(FUNCTIONS)[number % len(FUNCTIONS)]
    body = "".join(FUNCTIONS[suffix].format(n=n + edit) for n in range(FUNCTIONS_A_FILE))
    return f"src/part{number // 50}/file{number}{suffix}", "package p\n" * (suffix == ".go") + body


def tool_file(number, name):
    text = f'@mcp.tool()\ndef {name}(order: str):\n    """Look at one order."""\n'
    return f"src/tools/file{number}.py", text + FUNCTIONS[".py"].format(n=number)


def write_repository(files, commits):
    """One case is stale since the second commit, and one names a host's tool, which takes the
    whole history to rule out."""
    names = [f"get_thing_{number}" for number in range(files // FILES_A_TOOL)]
    cases = "".join(
        f"- {{id: case-{n}, prompt: Show me thing {n}, expected_tools: [{name}]}}\n"
        for n, name in enumerate([*names, "host_shell"])
    )
    first = [source_file(number) for number in range(files - len(names))]
    first += [*(tool_file(n, name) for n, name in enumerate(names)), ("evals/cases.yaml", cases)]
    changes = [first, [tool_file(0, "fetch_thing_0")]]
    changes += ([source_file(n * 7 % (files - len(names)), n)] for n in range(2, commits))
    stream = []
    for number, changed in enumerate(changes):
        stream.append(
            f"commit refs/heads/main\ncommitter A <a@example.com> {number} +0000\ndata 0\n"
        )
        stream += (f"M 100644 inline {path}\ndata {len(text)}\n{text}\n" for path, text in changed)
    subprocess.run(["git", "init", "-q", "-b", "main"], check=True)
    subprocess.run(["git", "fast-import", "--quiet"], input="".join(stream).encode(), check=True)
    subprocess.run(["git", "reset", "-q", "--hard"], check=True)


def scan():
    seconds = {}
    for files in (500, 5000):
        Path(str(files)).mkdir()
        with contextlib.chdir(str(files)):
            write_repository(files, 2000)
            seconds[files] = in_turns(
                3,
                lambda: process(LEDGER_COMMAND, "scan", expect=1).seconds,
                lambda: process(sys.executable, "-c", PARSE_ALL).seconds,
            )
    ours, parsing = seconds[5000]
    figure("scan of 5,000 files and 2,000 commits", ours, unit=" s")
    figure("  against only parsing every file", ours / parsing, 1)
    figure("  against 500 files", ours / seconds[500][0], 12)


BENCHMARKS = (scan,)
