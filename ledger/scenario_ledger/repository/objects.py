"""Reading a repository's commits, folders and files without checking anything out."""

import os
import subprocess
from functools import cache, lru_cache
from pathlib import Path
from typing import NamedTuple, Self

from scenario_ledger.errors import CannotRun
from scenario_ledger.repository import LFS_POINTER, git, git_environment, run_git, work_tree_of
from scenario_ledger.wording import capped, code

_FOLDER_MODE = 0o040000


class Object(NamedTuple):
    mode: int  # as st_mode
    id: str


class Repository:
    """Holds one `git cat-file` open, since a process for each object would be far slower."""

    def __init__(self, root: Path) -> None:
        self.root = root
        self._reader: subprocess.Popen[bytes] | None = None
        self._from_root = cache(self._spell_folder)
        self.folder = lru_cache(256)(self._folder)

    @classmethod
    def holding(cls, path: Path) -> Self | None:
        """The repository whose work tree holds this file, which need not exist."""
        top = work_tree_of(path.parent)
        return cls(top) if top else None

    @classmethod
    def required(cls, path: Path) -> Self:
        if repository := cls.holding(path):
            return repository
        raise CannotRun("git_failed", f"{path} is in no git work tree.")

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._reader:
            self._reader.kill()
            self._reader.communicate()
            self._reader = None

    def run(self, *words: str, stdin: bytes = b"") -> str:
        done = run_git(self.root, "--literal-pathspecs", *words, stdin=stdin)
        if done.returncode:
            raise CannotRun("git_failed", f"`git {words[0]}` failed: {_last_line(done.stderr)}")
        return os.fsdecode(done.stdout)

    def ask(self, *words: str) -> str | None:
        """One line of git's, or None if it has no answer."""
        return os.fsdecode(git(self.root, *words) or b"").strip() or None

    def commit(self, ref: str) -> str | None:
        """The id of the commit that `ref` names. A ref is never read as an option."""
        if ref.startswith("-") or "\0" in ref:
            return None
        found = self.ask("rev-parse", "--verify", "--quiet", f"{ref}^{{commit}}")
        return found if found and found.isalnum() else None  # `^main` is a range, not a commit

    def required_commit(self, ref: str) -> str:
        if commit := self.commit(ref):
            return commit
        raise CannotRun(
            "ref_not_found",
            f"git has no commit {code(ref)} in {self.root}. In CI, fetch it first: a shallow "
            "checkout holds only one commit.",
        )

    def is_shallow(self) -> bool:
        return self.ask("rev-parse", "--is-shallow-repository") == "true"

    def is_ancestor(self, older: str, newer: str) -> bool:
        return git(self.root, "merge-base", "--is-ancestor", older, newer) is not None

    def relative(self, path: Path) -> str:
        """As git spells it. It starts with `..` if it is outside."""
        folder, name = os.path.split(os.path.abspath(path))
        return (
            "." if os.path.join(folder, name) == str(self.root) else self._from_root(folder) + name
        )

    def located(self, path: Path) -> Path:
        """As git's own listings give it: under `root`, with no link among its folders."""
        return self.root / self.relative(path)

    def status(self) -> dict[Path, str]:
        """Git's two letters, for the index and the work tree, of each uncommitted file."""
        flags = "--porcelain", "-z", "--untracked-files=all", "--no-renames", "--ignore-submodules"
        lines = self.run("--no-optional-locks", "status", *flags).split("\0")[:-1]
        return {self.root / line[3:]: line[:2] for line in lines}

    def root_of(self, commit: str) -> Object:
        """The top folder of a commit, or a tree itself."""
        return Object(_FOLDER_MODE, self._fetch(f"{commit}^{{tree}}")[0])

    def find(self, root: Object, relative: str) -> Object | None:
        found: Object | None = root
        for name in relative.split("/") if relative != "." else ():
            is_folder = found is not None and found.mode == _FOLDER_MODE
            found = self.folder(found.id).get(name) if found and is_folder else None
        return found

    def data(self, id: str) -> bytes:
        return self._fetch(id)[1]

    def checked_out(self, id: str, path: Path) -> bytes:
        """A file's bytes, fetched from Git LFS if the repository holds only a pointer to them."""
        data = self.data(id)
        if data.startswith(LFS_POINTER):
            where = f"--path={self.relative(path)}"
            return git(self.root, "cat-file", "--filters", where, id) or data
        return data

    def _spell_folder(self, folder: str) -> str:
        spelled = Path(os.path.relpath(os.path.realpath(folder), self.root)).as_posix()
        return "" if spelled == "." else f"{spelled}/"

    def _folder(self, id: str) -> dict[str, Object]:
        data, entries, start = self.data(id), {}, 0
        while start < len(data):
            name_ends = data.index(b"\0", start)
            mode, _, name = data[start:name_ends].partition(b" ")
            start = name_ends + 1 + len(id) // 2
            entries[os.fsdecode(name)] = Object(int(mode, 8), data[name_ends + 1 : start].hex())
        return entries

    def _fetch(self, name: str) -> tuple[str, bytes]:
        if self._reader is None:
            self._reader = subprocess.Popen(
                ["git", "cat-file", "--batch"],
                cwd=self.root,
                env=git_environment(),
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.DEVNULL,
            )
        questions, answers = self._reader.stdin, self._reader.stdout
        assert questions and answers
        questions.write(f"{name}\n".encode())
        questions.flush()
        header = answers.readline().split()
        if len(header) != 3:
            raise CannotRun("git_failed", f"git cannot read the object {name}. Run `git fetch`.")
        data = answers.read(int(header[2]))
        answers.read(1)
        return header[0].decode(), data


def _last_line(stderr: bytes) -> str:
    lines = stderr.decode(errors="replace").strip().splitlines() or ["it gave no reason"]
    return capped(next((line for line in lines if line.startswith("fatal")), lines[-1]))
