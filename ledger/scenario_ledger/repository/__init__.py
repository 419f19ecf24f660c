"""Asking git about the repository that holds a path."""

import os
import subprocess
from pathlib import Path

from scenario_ledger.errors import CannotRun
from scenario_ledger.wording import capped

LFS_POINTER = b"version https://git-lfs"  # how the stand-in for a file in Git LFS begins


def work_tree_of(folder: Path) -> Path | None:
    """The top of the work tree that holds a folder, which need not exist. None outside git.

    A repository that git will not open is an error: taken for none, its past would go unseen.
    """
    above = (real := Path(os.path.realpath(folder)), *real.parents)
    marks = (up / ".git" for up in above)
    mark = next((at for at in marks if os.path.isfile(at) or os.path.isdir(at / "objects")), None)
    if mark is None:
        return None
    try:
        done = run_git(next(filter(os.path.isdir, above)), "rev-parse", "--show-toplevel")
    except OSError as error:
        why = f"{error.filename}: {error.strerror}. This needs git on the PATH."
    else:
        if done.returncode == 0:
            return Path(os.fsdecode(done.stdout.removesuffix(b"\n")))
        why = capped(" ".join(done.stderr.decode(errors="replace").split()))
    raise CannotRun("git_failed", f"git cannot open the repository at {mark.parent}: {why}")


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
