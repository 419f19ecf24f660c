"""Small projects for `scan` to read."""

import subprocess
from pathlib import Path
from textwrap import dedent

import scenario_ledger as sl


def write(files):
    """None deletes a file."""
    for name, text in files.items():
        path = Path(name)
        if text is None:
            path.unlink()
        else:
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(text if isinstance(text, bytes) else dedent(text).lstrip().encode())


def git(*words, cwd="."):
    who = ["-c", "user.name=Ann", "-c", "user.email=ann@example.com"]
    done = subprocess.run(["git", *who, *words], cwd=cwd, check=True, capture_output=True)
    return done.stdout.decode().strip()


def commit(files):
    if not Path(".git", "HEAD").exists():
        git("init", "-q", "-b", "main")
    write(files)
    git("add", "--all")
    git("commit", "-qm", "Change")
    return git("rev-parse", "HEAD")[:8]


def scan(files):
    write(files)
    return sl.scan()


def python_tools(*names):
    functions = "".join(f"\n@mcp.tool()\ndef {name}(order: str): ...\n" for name in names)
    return f"from fastmcp import FastMCP\nmcp = FastMCP()\n{functions}"
