"""Asking git about the repository that holds a path. Without git, there is no repository."""

import os
import subprocess
from pathlib import Path

LFS_POINTER = b"version https://git-lfs"  # how the stand-in for a file in Git LFS begins


def git(folder: Path, *words: str, stdin: bytes = b"") -> bytes | None:
    """What git prints when it runs in `folder`, or None if it fails or is not installed."""
    try:
        done = run_git(folder, *words, stdin=stdin)
    except OSError:
        return None
    return done.stdout if done.returncode == 0 else None


def run_git(folder: Path, *words: str, stdin: bytes = b"") -> subprocess.CompletedProcess[bytes]:
    return subprocess.run(
        ["git", *words], cwd=folder, env=git_environment(), input=stdin, capture_output=True
    )


def git_environment() -> dict[str, str]:
    """A hook's GIT_DIR would make git take any folder for the top of the work tree."""
    environment = {k: v for k, v in os.environ.items() if k not in ("GIT_DIR", "GIT_WORK_TREE")}
    if index := environment.get("GIT_INDEX_FILE"):
        environment["GIT_INDEX_FILE"] = os.path.abspath(index)
    return environment
