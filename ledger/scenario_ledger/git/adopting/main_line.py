"""The main line: where HEAD left it, and from which of its commits a suite's record goes on."""

from bisect import bisect_left
from collections.abc import Mapping, Sequence
from itertools import dropwhile
from pathlib import Path

from scenario_ledger.audit.lost_versions import ledger_at
from scenario_ledger.errors import CannotRun
from scenario_ledger.repository.objects import Repository
from scenario_ledger.store.connection import Store
from scenario_ledger.store.origins import Chain
from scenario_ledger.store.suites import SuiteHead
from scenario_ledger.wording import code

USUAL_BRANCHES = ("main", "master")
_ORIGIN = "refs/remotes/origin/"


def main_branch(repository: Repository, named: str | None) -> tuple[str, str] | None:
    """Its name and its tip. Unless it is `named`: origin's default branch, else main or master.

    The local branch counts only where it is ahead of origin's, since it is often left behind.
    """
    listed = repository.run(
        "for-each-ref", "--format=%(refname) %(objectname) %(symref)", "refs/heads", "refs/remotes"
    )
    refs = [line.split(" ") for line in listed.split("\n")[:-1]]
    tips = {ref: id for ref, id, _ in refs}
    default = [to.removeprefix(_ORIGIN) for ref, _, to in refs if ref == f"{_ORIGIN}HEAD"]
    for name in [named] if named else [*default, *USUAL_BRANCHES]:
        local = tips.get(f"refs/heads/{name}")
        remote = tips.get(_ORIGIN + name) or tips.get(f"refs/remotes/{name}")
        if local and remote and local != remote and repository.is_ancestor(remote, local):
            return name, local
        if tip := remote or local:
            return name, tip
    return None


def fork_point(repository: Repository, named: str | None) -> str | None:
    """The newest first-parent commit of the main line that HEAD has. None if it has none."""
    if (head := repository.commit("HEAD")) is None:
        return None
    if (branch := main_branch(repository, named)) is None:
        if repository.is_shallow():
            raise too_shallow("the main line")
        raise CannotRun(
            "ref_not_found",
            f"git has no branch {code(named or 'main')} in {repository.root}, so the commits to "
            "record are not known. Fetch it, or name the main line in the setting `main-branch`.",
        )
    _, tip = branch
    since = tip != head and repository.run("rev-list", "--first-parent", tip, f"^{head}").split()
    fork = repository.commit(f"{since[-1]}^") if since else tip
    if fork is None and repository.is_shallow():
        raise too_shallow("the commit at which this branch left the main line")
    return fork


def resume_at(repository: Repository, store: Store, head: SuiteHead, line: Sequence[str]) -> int:
    """The place in `line` of the commit that a suite was last recorded from.

    A version that git cannot show, or whose commit was rewritten, stands for the commit that
    brought it into the ledger file. If there is none yet, no commit is left to record.
    """
    places = {id: place for place, id in enumerate(line)}
    latest, *later = dropwhile(lambda version: version.hash != head.hash, Chain(store).versions)
    own = latest.commit if latest.hash == latest.origin else None
    # Suites are recorded together, so a later version of another shows how far this one was read.
    if own and (found := [places[id] for id in (own, *(v.commit for v in later)) if id in places]):
        return max(found)
    place = (
        0 if own and repository.is_shallow() else _first_holding(repository, store, head, places)
    )
    if place == 0 and repository.is_shallow():
        raise too_shallow(f"the commit{f' {own[:12]}' if own else ''} at which the ledger ends")
    return place


def commits_left_out(
    repository: Repository, store: Store, root: Path, before: Sequence[str]
) -> list[str]:
    """The commits in `before` that changed a suite while another branch wrote the ledger by hand.

    Recording resumes where that branch was merged, so they get no versions of their own.
    """
    versions = Chain(store).versions
    ledger, suite = map(repository.relative, (store.path, root))
    if not before or versions[-1].commit or ledger.startswith("../") or suite.startswith("../"):
        return []

    def changing(path: str, *limits: str) -> list[str]:
        return repository.run("rev-list", "--first-parent", before[-1], *limits, "--", path).split()

    recorded = {*changing(ledger, "-1"), *(version.commit for version in versions)}
    last = next((id for id in reversed(before) if id in recorded), None)
    return changing(suite, "--reverse", f"^{last}") if last else []


def too_shallow(lacking: str) -> CannotRun:
    return CannotRun(
        "shallow_clone",
        f"This clone is shallow, and lacks {lacking}. Run `git fetch --unshallow origin "
        "'+refs/heads/*:refs/remotes/origin/*'`, or give actions/checkout `fetch-depth: 0`.",
    )


def _first_holding(
    repository: Repository, store: Store, head: SuiteHead, places: Mapping[str, int]
) -> int:
    def holds(commit: str) -> bool:
        with ledger_at(repository, commit, store.path) as committed:
            return head.hash in Chain(committed).known

    file, tip = repository.relative(store.path), list(places)[-1]
    if file.startswith("../"):
        return len(places)
    changes = repository.run("rev-list", "--first-parent", "--reverse", tip, "--", file).split()
    first = bisect_left(changes, True, key=holds)
    return places[changes[first]] if changes[first:] else len(places)
