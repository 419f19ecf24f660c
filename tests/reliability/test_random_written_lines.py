"""Random merges of hand-written YAML. Each line holds a word of its own, which is followed."""

import contextlib
import itertools
import random
import re
import shutil
from pathlib import Path

import pytest

import scenario_ledger as sl
from branching import TOOLS, commit, git, missing_tools, rebuild_all, start_repository, write_tools
from support import LEDGER, fails, snapshot

CHUNKS = 4
SETTINGS = 'tools = "tools.txt"\ncases = "cases"\ncalls = "tools"\n'
CASE = re.compile(r"(?m)(?:^  # .*\n)*^  - id: (\w+)\n(?:^    .*\n)*")
WORD = re.compile(r"w\d+_[a-z0-9]+")  # it ends with the key of its case, or with `head`


def files(folder="evals"):
    return sorted(Path(folder).glob("*.yaml"))


def words_in(paths):
    return {word for path in paths for word in WORD.findall(path.read_text())}


class Writer:
    """Writes as a person would. What is `erased` on any merged branch must stay away."""

    def __init__(self, dice):
        self.dice, self.numbers = dice, itertools.count()
        self.written, self.erased, self.in_conflict = set(), set(), set()

    def word(self, owner):
        self.written.add(word := f"w{next(self.numbers)}_{owner}")
        return word

    def case(self):
        key, alias = f"k{next(self.numbers)}", "    note: *note\n" * self.dice.randint(0, 1)
        return (
            f"  # {self.word(key)}\n  - id: {key}\n    prompt: {self.word(key)}\n"
            f"    tools: [{self.dice.choice(TOOLS)}]\n{alias}    level: 1\n"
            f"    answer: {self.word(key)}\n"
        )

    def file(self, cases):
        head = f"shared: &note {self.word('head')}\nkind: evals\ncases:\n"
        # This one is never dropped, so there is always a list to add to.
        return f"{head}  - id: s{next(self.numbers)}\n    tools: [spare]\n" + "".join(
            self.case() for _ in range(cases)
        )

    def work(self, *, may_move):
        for _ in range(self.dice.randint(1, 4)):
            self.act(may_move)
            if self.dice.random() < 0.6:
                rebuild_all()
        commit()

    def act(self, may_move):
        dice, path = self.dice, self.dice.choice(files())
        text = path.read_text()
        case = dice.choice([*CASE.finditer(text)])
        acts = ["add", "edit", "edit", "comment", "anchor", "delete", "tools", "tools"]
        act = dice.choice(acts + ["move file", "move case"] * may_move)
        is_spare = "[spare]" in case[0]
        if act == "add":
            path.write_text(text[: case.end()] + self.case() + text[case.end() :])
        elif act == "anchor" or (act == "edit" and not is_spare):
            old = dice.choice(WORD.findall(case[0]) if act == "edit" else WORD.findall(text)[:1])
            self.erased.add(old)
            path.write_text(text.replace(old, self.word(old.partition("_")[2])))
        elif act == "comment" and "level: 1\n" in case[0]:
            noted = case[0].replace("level: 1\n", f"level: 1  # {self.word(case[1])}\n")
            path.write_text(text.replace(case[0], noted))
        elif act == "delete" and not is_spare:
            rebuild_all()  # or the next rebuild might take it for a drop
            if case[0] in (text := path.read_text()):
                self.erased.update(WORD.findall(case[0]))
                path.write_text(text.replace(case[0], ""))
                rebuild_all()
        elif act == "tools":
            write_tools(*set(missing_tools()) ^ {dice.choice(TOOLS)})
        elif act == "move file":
            rebuild_all()
            path.rename(path.with_stem(f"f{next(self.numbers)}"))
        elif act == "move case" and not is_spare:
            path.write_text(text.replace(case[0], ""))
            target = dice.choice(files())
            target.write_text(target.read_text() + case[0])

    def leave_uncommitted(self, other):
        """Only in files that git's merge will not touch, or git itself would refuse."""
        theirs = git("diff", "--name-only", "--no-renames", "HEAD", other).split()
        free = [path for path in (*files(), *files("other")) if str(path) not in theirs]
        left = {}
        for _ in range(self.dice.choice([0, 0, 1, 2])):
            if self.dice.random() < 0.6 and free:
                path = self.dice.choice(free)
                left[path] = path.read_text() + self.case()
            else:
                folder = self.dice.choice(["evals", "other", "."])
                path = Path(folder, f"draft{next(self.numbers)}.yaml")
                left[path] = self.file(1)
            path.write_text(left[path])
        return left

    def meddle(self):
        """Once git has stopped, a draft in a file that it merged cleanly or ignores is refused."""
        clean = git("diff", "--cached", "--name-only", "--diff-filter=AM", "--", "evals").split()
        path = Path(self.dice.choice([*clean, "evals/ignored.yaml"]))
        known, was = set(self.written), path.read_text() if path.exists() else ""
        path.write_text(was + self.case() if was else self.file(1))
        self.written, before = known, snapshot(".")
        with fails("uncommitted_work"):
            sl.merge()
        assert snapshot(".") == before
        path.write_text(was) if was else path.unlink()
        git("update-index", "--refresh", ok=None)

    def merge(self, other):
        known = set(self.written)
        left = self.leave_uncommitted(other)
        drafts, self.written = self.written - known, known
        has_stopped = not git("merge", "--no-edit", other, ok=None)
        if has_stopped and git("diff", "--cached", "--name-only", "--", "evals"):
            self.meddle()
        if has_stopped and not self.settle():
            assert left
            git("merge", "--abort")
            assert {path: path.read_text() for path in left} == left
            git("stash", "--include-untracked")
            left = {}
            git("merge", "--no-edit", other, ok=False)
            assert self.settle()
        assert {path: path.read_text() for path in left} == left
        assert drafts.isdisjoint(WORD.findall(git("grep", "--cached", "-hI", "")))
        assert drafts.isdisjoint(WORD.findall(LEDGER.read_bytes().decode("latin-1")))
        git("commit", "--no-edit", ok=None)
        assert set(git("ls-files", "--modified", "--others").split()) == set(map(str, left))
        git("reset", "--quiet", "--hard")
        git("clean", "--quiet", "-fd")

    def settle(self):
        """False if it refused for uncommitted work."""
        before, take = snapshot("."), {}
        clean = {p: p.read_text() for p in files() if not git("ls-files", "--unmerged", p)}
        while True:
            try:
                result = sl.merge(take=take)
                break
            except sl.Refused as error:
                assert snapshot(".") == before
                if error.code == "uncommitted_work":
                    return False
                names = set(re.findall(r"--take (\S+)=", error.message)) - take.keys()
                assert names, error.message
                take |= {name: self.dice.choice(["trunk", "branch"]) for name in sorted(names)}
        self.in_conflict |= {"head" if "/" in name else name for name in take}
        if not take and not any(one.still_dropped or one.restored for one in result.suites):
            for path, text in clean.items():
                if CASE.findall(text) == CASE.findall(path.read_text()):
                    assert words_in([path]) != set(WORD.findall(text)) or path.read_text() == text
        return True

    def assert_all_is_there(self):
        write_tools()
        rebuild_all()
        found = words_in([*files(), *files("other")])
        sure = {word for word in self.written if word.partition("_")[2] not in self.in_conflict}
        assert not (wrong := (found & sure) ^ (sure - self.erased)), (wrong, wrong & found)
        elsewhere = git("log", "--all", "-p", "-m") + LEDGER.read_bytes().decode("latin-1")
        assert self.written - self.erased <= found | set(WORD.findall(elsewhere))
        assert sl.verify().ok


def play(seed):
    writer = Writer(random.Random(seed))
    start_repository()
    suites = "".join(f'[[suites]]\npath = "{name}"\n' for name in ("evals", "other"))
    Path("scenario-ledger.toml").write_text(SETTINGS + suites)
    for path in map(Path, ("evals/a.yaml", "evals/b.yaml", "evals/c.yaml", "other/d.yaml")):
        path.parent.mkdir(exist_ok=True)
        path.write_text(writer.file(2))
    Path(".gitignore").write_text("ignored.yaml\n")
    write_tools()
    rebuild_all()
    commit()
    git("branch", "feature")
    for is_last in [False] * writer.dice.choice([0, 0, 1]) + [True]:
        tips = {}
        for branch in ("feature", "main"):
            git("checkout", "--quiet", branch)
            writer.work(may_move=branch == "feature")
            tips[branch] = git("rev-parse", "HEAD").strip()
        pairs = writer.dice.sample([("main", "feature"), ("feature", "main")], 2)
        for branch, other in pairs[:1] if is_last else pairs:  # both ways is a criss-cross
            git("checkout", "--quiet", branch)
            writer.merge(tips[other])
    writer.assert_all_is_there()


@pytest.mark.parametrize("chunk", range(CHUNKS))
def test_no_line_is_lost_and_none_comes_back(chunk, long):
    for seed in range(chunk, 400 if long else 8, CHUNKS):
        print(f"seed {seed}")
        (folder := Path(str(seed))).mkdir()
        with contextlib.chdir(folder):
            play(seed)
        shutil.rmtree(folder)
