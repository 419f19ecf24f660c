"""No file or mode in a harness scenario's folder is lost, and no secret reaches the ledger."""

import os
import shutil
import signal
import stat
import subprocess
from pathlib import Path

import pytest

import scenario_ledger as sl
from reliability.processes import command, die, drop_privileges, succeed, watch_steps
from scenario_ledger.files.tree import File, HeldTree
from scenario_ledger.suites.places.stored import StoredSuite
from scenario_ledger.suites.suite import open_place
from support import (
    LEDGER,
    TOOLS,
    check_source,
    fails,
    keys,
    scenario,
    snapshot,
    without,
    write_contract,
    write_harness,
    write_json,
)

ROOT = Path("deals")
SMALL = ROOT / "scenarios" / "small"
CHECK = SMALL / "checks" / "won.py"
ASIDE = ROOT / ".scenario-ledger-aside"
SOURCE = check_source("won")
TRAILER = '\n\nif __name__ == "__main__":\n    print(check({}, []))\n'


@pytest.fixture(autouse=True)
def harness(isolated):
    scenarios = [
        scenario("quote", "quote", sub_goals=["won"]),
        scenario("small", "discount", sub_goals=["won"]),
        scenario("find", "find"),
    ]
    write_harness(ROOT, scenarios, sub_goals=["won"])
    git("init", "-q")
    sl.rebuild(ROOT)


def git(*words):
    return subprocess.check_output(["git", *map(str, words)], text=True)


def put(path, text=""):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(text.encode())
    return path


def drop(**options):
    write_contract(ROOT, without("discount"))
    return sl.rebuild(ROOT, **options)


def restore(**options):
    write_contract(ROOT, TOOLS)
    return sl.rebuild(ROOT, **options)


def texts(folder):
    return [path.read_text() for path in folder.rglob("*") if path.is_file()]


def add_dot_files():
    git("add", put(SMALL / ".config" / "shared.ini", "tracked"), put(SMALL / "data" / ".gitkeep"))
    put(SMALL / ".env", "hunter2").chmod(0o600)
    put(SMALL / ".config" / "local.ini", "hunter2")


class TestDotFiles:
    def test_tracked_ones_are_stored_and_the_others_wait_unseen_by_git(self):
        add_dot_files()
        (SMALL / ".venv").mkdir()
        (SMALL / ".venv" / "python").symlink_to("/nowhere")
        original = snapshot(ROOT)
        assert "`scenarios/small/.env`" in drop().warnings[0]
        assert not SMALL.exists()
        assert b"hunter2" not in LEDGER.read_bytes()
        assert "aside" not in git("status", "--porcelain", "--untracked-files=all")
        assert restore().warnings == []
        assert snapshot(ROOT) == original

    def test_another_clone_gets_the_tracked_ones(self):
        add_dot_files()
        drop()
        shutil.rmtree(ASIDE)
        restore()
        hidden = {path for path in snapshot(SMALL) if "/." in f"/{path}"}
        assert hidden == {".config", ".config/shared.ini", "data/.gitkeep"}

    def test_a_restored_one_is_stored_again_unless_it_was_edited_while_untracked(self):
        add_dot_files()
        drop()
        git("add", "--all")
        restore()
        (SMALL / "data" / ".gitkeep").write_text("hunter2")
        drop()
        sl.show("small", folder="shown")
        assert Path("shown/.config/shared.ini").exists()
        assert b"hunter2" not in LEDGER.read_bytes()

    def test_none_makes_a_revision_so_every_clone_has_the_same_fingerprints(self):
        add_dot_files()
        assert not sl.rebuild(ROOT).appended

    def test_a_dry_run_moves_none(self):
        add_dot_files()
        assert ".env" in drop(dry_run=True).warnings[0]
        assert (SMALL / ".env").exists()
        assert not ASIDE.exists()

    def test_they_do_not_go_to_another_scenario_that_takes_the_folder(self):
        put(SMALL / ".env", "hunter2")
        drop()
        write_json(SMALL / "scenario.json", scenario("other", "find"))
        sl.rebuild(ROOT)
        assert os.listdir(SMALL) == ["scenario.json"]

    def test_they_go_back_when_a_teammates_restore_is_pulled(self):
        put(SMALL / ".env", "hunter2")
        drop()
        ASIDE.rename("mine")
        restore()
        Path("mine").rename(ASIDE)
        assert not sl.rebuild(ROOT).appended
        assert ((SMALL / ".env").read_text(), ASIDE.exists()) == ("hunter2", False)

    def test_of_two_versions_neither_is_lost(self):
        put(SMALL / ".env", "older")
        drop()
        put(SMALL / ".env", "newer")
        assert "two versions of `scenarios/small/.env`" in restore().warnings[0]
        assert ((SMALL / ".env").read_text(), texts(ASIDE / "replaced")) == ("newer", ["older"])

    def test_in_a_commit_all_are_tracked_and_rendered_again(self):
        put(SMALL / ".config" / "shared.ini", "tracked")
        files = {path: File(path.read_bytes()) for path in ROOT.rglob("*") if path.is_file()}
        shutil.rmtree(ROOT)
        place = open_place(
            sl.Suite(ROOT), StoredSuite(None, {}, None, lambda _: ()), HeldTree(files)
        )
        del files[ROOT / "contract.json"], files[ROOT / "sub_goals.json"]
        assert place.editor.render(list(place.scenarios.values())) == files


@pytest.mark.parametrize("step", ["drop", "restore"])
def test_a_kill_at_any_change_to_the_files_loses_no_dot_file_and_no_order(step, tmp_path_factory):
    put(SMALL / ".env", "hunter2")
    original = snapshot(ROOT)
    if step == "restore":
        drop()
    write_contract(ROOT, without("discount") if step == "drop" else TOOLS)
    start = shutil.copytree(".", tmp_path_factory.mktemp("spare") / "start")
    counted = ("os.rename", "os.rmdir", "os.remove")

    def die_at(n):
        steps = iter(range(1000))
        return lambda: watch_steps(lambda name: name in counted and next(steps) == n and die())

    for n in range(1000):
        if command("rebuild", ROOT, prepare=die_at(n)).status != -signal.SIGKILL:
            break
        assert "hunter2" in texts(ROOT)
        assert "aside/waiting" not in git("status", "--porcelain", "--untracked-files=all")
        restore()
        assert snapshot(ROOT) == original, n
        shutil.rmtree(ROOT)
        shutil.copytree(start / ROOT, ROOT)
        shutil.copy(start / LEDGER, LEDGER)
    assert n > 4


class TestModes:
    def test_those_of_folders_come_back_exactly(self):
        put(SMALL / "locked" / ".env", "hunter2")
        (SMALL / "locked").chmod(0o500)
        (SMALL / "checks").chmod(0o1770)
        SMALL.chmod(0o2700)
        original = snapshot(ROOT)
        for tools in (without("discount"), TOOLS):
            write_contract(ROOT, tools)
            succeed("rebuild", ROOT, prepare=drop_privileges)
        assert snapshot(ROOT) == original

    def test_no_restored_file_runs_as_its_owner(self):
        (SMALL / "setup.py").chmod(0o4755)
        drop()
        restore()
        assert stat.S_IMODE((SMALL / "setup.py").stat().st_mode) == 0o755


class TestAFolderThatWasPastedBack:
    @pytest.fixture(autouse=True)
    def pasted(self, harness):
        shutil.copytree(SMALL, "copy")
        drop()
        shutil.copytree("copy", SMALL)

    def test_is_taken_out_without_a_trace_if_the_ledger_has_all_of_it(self):
        result = drop()
        assert (result.taken_out, result.warnings, ASIDE.exists()) == (["small"], [], False)

    @pytest.mark.parametrize("rebuild", [drop, restore])
    def test_is_kept_if_a_check_in_it_is_recorded_nowhere(self, rebuild):
        CHECK.write_text("only = 'here'")
        assert "other bytes or modes for `scenarios/small/checks/won.py`" in rebuild().warnings[0]
        assert "only = 'here'" in texts(ASIDE / "replaced")

    def test_is_kept_if_a_mode_in_it_is_recorded_nowhere(self):
        (SMALL / "setup.py").chmod(0o700)
        drop()
        assert (ASIDE / "replaced/small.1/setup.py").stat().st_mode & 0o777 == 0o700


class TestAFolderWithOnlyIgnoredFiles:
    def test_is_no_scenario_and_its_files_join_the_restored_one(self):
        drop()
        put(Path(".gitignore"), "*.log")
        for path in ("__pycache__/setup.pyc", "checks/__pycache__/won.pyc", ".env", "out/run.log"):
            put(SMALL / path, "left")
        assert not drop().appended
        assert keys(restore().restored) == ["small"]
        assert [(SMALL / path).read_text() for path in (".env", "out/run.log")] == ["left"] * 2
        assert CHECK.exists()
        assert not ASIDE.exists()

    def test_is_still_an_error_where_git_ignores_the_whole_suite(self):
        put(Path(".gitignore"), "deals")
        (SMALL / "scenario.json").unlink()
        with fails("bad_input", "there is no scenario.json"):
            sl.rebuild(ROOT)


LONGER = SOURCE + "    assert world\n"
NEWER = "def check(world, calls):\n    return None\n"
CHECKS = {
    "in step": (SOURCE + TRAILER, {"check": SOURCE}, SOURCE + TRAILER),
    "among comments": (f"# MIT\n{SOURCE}# mine\n", {"check": SOURCE}, f"# MIT\n{SOURCE}# mine\n"),
    "changed": (SOURCE + TRAILER, {"check": NEWER}, NEWER + TRAILER),
    "shortened": (LONGER + TRAILER, {"check": SOURCE}, SOURCE + TRAILER),
    "shortened in a line": (NEWER[:-1] + " or 1\n", {"check": NEWER}, NEWER),
    "with a main block of its own": (
        SOURCE + TRAILER,
        {"check": SOURCE + TRAILER},
        SOURCE + TRAILER,
    ),
    "saved on Windows": (
        "\ufeff" + (SOURCE + TRAILER).replace("\n", "\r\n"),
        {"check": NEWER},
        "\ufeff" + (NEWER + TRAILER).replace("\n", "\r\n"),
    ),
    "now judged": (SOURCE, {"judged": "by a model"}, None),
    "now blank": (SOURCE, {"check": " "}, None),
    "now only described": (SOURCE + TRAILER, {"what": "It is won."}, None),
    "only named": (SOURCE + TRAILER, {}, SOURCE + TRAILER),
}


@pytest.mark.parametrize(("stored", "definition", "restored"), CHECKS.values(), ids=CHECKS)
def test_a_restored_check_matches_the_catalogue(stored, definition, restored):
    put(CHECK, stored)
    drop()
    write_json(ROOT / "sub_goals.json", [{"name": "won", **definition}])
    warnings = restore().warnings
    assert (CHECK.read_bytes().decode() if CHECK.exists() else None) == restored
    assert ["small/checks/won.py" in warning for warning in warnings] == [True] * (
        stored != restored
    )
    sl.show("small", at=2, folder="earlier")
    assert Path("earlier/checks/won.py").read_bytes().decode() == stored


def test_a_check_that_is_new_takes_the_trailer_of_its_siblings():
    CHECK.unlink()
    put(ROOT / "scenarios/quote/checks/won.py", SOURCE + TRAILER)
    drop()
    restore()
    assert CHECK.read_text() == SOURCE + TRAILER


def test_a_mended_scenario_loses_the_check_of_a_sub_goal_that_it_no_longer_names():
    put(SMALL / "checks" / "helpers.py")
    drop()
    sl.restore(ROOT, "small", source=scenario("small", "find"))
    assert os.listdir(SMALL / "checks") == ["helpers.py"]


@pytest.mark.parametrize("filling", [b"\0", b"\n", b'"', b"\x01a", b"\xff"])
def test_a_binary_file_costs_less_than_twice_its_size(filling):
    data, before = filling * 500_000, LEDGER.stat().st_size
    (SMALL / "setup.py").write_bytes(data)
    drop()
    restore()
    assert (SMALL / "setup.py").read_bytes() == data
    assert LEDGER.stat().st_size - before < 1.6 * len(data)
    assert sl.show("small").get("setup_code", "").encode() == (b"" if filling == b"\xff" else data)


def test_a_mended_folder_keeps_its_name_and_stored_dot_files_and_brings_no_others():
    add_dot_files()
    folder = SMALL.rename(SMALL.with_name("elsewhere"))
    git("add", folder / ".config" / "shared.ini")
    drop()
    sl.show("small", folder="mend")
    write_json("mend/scenario.json", scenario("small", "find"))
    put(Path("mend/.config/shared.ini"), "mended")
    put(Path("mend/.token"), "hunter2")
    sl.restore(ROOT, "small", source="mend")
    assert (folder / ".config" / "shared.ini").read_text() == "mended"
    assert b"hunter2" not in LEDGER.read_bytes()
