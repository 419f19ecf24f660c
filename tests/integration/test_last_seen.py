"""A scenario returns as it was last seen, even if no revision recorded that."""

import shutil
from pathlib import Path

import pytest

import scenario_ledger as sl
from suite_kinds import Case, adk, promptfoo
from support import LEDGER, fails, keys, read_json, scenario, snapshot, write_harness, write_json

STAYING = "- {id: b, calls: [find]}\n"


def rebuild(path, *tools):
    return sl.rebuild(sl.Suite(path, calls="calls"), tools=["find", *tools])


def test_with_its_latest_comment():
    path = Path("s.yaml")
    for comment in ("first", "second", "first", "last"):
        text = f"{STAYING}# {comment}\n- id: a\n  calls: [pay]  # {comment}\n"
        path.write_text(text)
        assert rebuild(path, "pay").version == 1
    path.write_text(STAYING)
    assert keys(rebuild(path).dropped) == ["a"]
    rebuild(path, "pay")
    assert path.read_text() == text
    assert sl.verify().ok


@pytest.mark.parametrize("tools", [["find"], ["find", "pay"]], ids=["waiting", "restore-failed"])
def test_with_a_comment_that_it_had_when_it_was_taken_out_again(tools):
    path, text = Path("s.yaml"), f"{STAYING}- id: a\n  calls: [pay]  # first\n"
    path.write_text(text)
    rebuild(path, "pay")
    rebuild(path)
    path.write_text(text := text.replace("first", "last"))
    assert sl.rebuild(path, tools=tools, prove=lambda _: False).taken_out == ["a"]
    assert path.read_text() == STAYING
    rebuild(path, "pay")
    assert path.read_text() == text


def test_mended_content_replaces_no_unrecorded_edit_and_keeps_the_comments():
    path, case = Path("s.yaml"), "# first\n- id: a\n  calls: [pay]\n"
    path.write_text(STAYING + case)
    rebuild(path, "pay")
    rebuild(path)
    mended = {"id": "a", "calls": ["find"]}
    path.write_text(f"{STAYING}{case}  prompt: only here\n")
    with fails("scenario_not_recorded"):
        sl.restore(path, "a", source=mended)
    path.write_text(STAYING + case.replace("first", "last"))
    sl.restore(path, "a", source=mended)
    assert path.read_text() == f"{STAYING}# last\n- id: a\n  calls: [find]\n"


def test_in_its_latest_file_and_mode():
    first = write_json("cases/one.json", {"id": "a", "calls": ["pay"]})
    write_json("cases/two.json", {"id": "b", "calls": ["find"]})
    rebuild("cases", "pay")
    moved = first.rename("cases/moved.json")
    moved.chmod(0o600)
    assert not rebuild("cases", "pay").appended
    moved.unlink()
    rebuild("cases", "pay")
    sl.restore("cases", "a")
    assert (first.exists(), moved.stat().st_mode & 0o777) == (False, 0o600)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("own.yaml", "# why\n- id: a\n  calls: [pay]\n- {id: c, calls: [pay]}\n"),
        ("deep/own.json", '[\n  {\n    "id": "a",\n    "calls": "pay"\n  }\n]\n'),
        ("own.jsonl", '{"id": "a", "calls": "pay"}\n{"id": "c", "calls": "pay"}\n'),
        ("own.csv", "id;calls;note\r\na;pay;x\r\nc;pay;\r\n"),
        ("own.tsv", "id\tcalls\tnote\na\tpay\tOne, two, three, and four\n"),
        ("own.csv", 'id,calls,note\r\na,pay,"a;b;c;d\ne"\r\n'),
        ("own.yaml", "- id: a\r\n  calls: [pay]\r\n"),
    ],
)
def test_in_its_own_list_though_that_file_was_deleted(name, text):
    write_json("cases/other.json", [{"id": "b", "calls": ["find"]}])
    (path := Path("cases", name)).parent.mkdir(exist_ok=True)
    path.write_bytes(text.encode())
    original = snapshot("cases")
    rebuild("cases", "pay")
    rebuild("cases")
    path.unlink()
    assert rebuild("cases", "pay").warnings == []
    assert snapshot("cases") == original
    assert not rebuild("cases", "pay").appended


@pytest.mark.parametrize("rebuilds_between", [0, 1])
def test_in_its_own_list_though_that_file_was_renamed(rebuilds_between):
    text = f"{STAYING}- {{id: a, calls: [pay]}}\n"
    write_json("cases/z.json", [{"id": "c", "calls": ["find"]}])
    (path := Path("cases/first.yaml")).write_text(text)
    rebuild("cases", "pay")
    path = path.rename("cases/second.yaml")
    rebuild("cases")
    path = path.rename("cases/third.yaml")
    for _ in range(rebuilds_between):
        rebuild("cases")
    rebuild("cases", "pay")
    assert (path.read_text(), len(snapshot("cases"))) == (text, 2)


def test_in_an_eval_set_that_adk_can_load():
    for name, tool in (("pay", "pay"), ("look", "find")):
        cases = [adk(Case(name, [tool]))]
        write_json(f"sets/{name}.evalset.json", {"eval_set_id": name, "eval_cases": cases})
    path = Path("sets/pay.evalset.json")
    original = read_json(path)
    for tools in (["find", "pay"], ["find"]):
        sl.rebuild("sets", tools=tools)
    path.unlink()
    sl.rebuild("sets", tools=["find", "pay"])
    assert read_json(path) == original


@pytest.mark.parametrize(
    ("target", "home"), [("tests/*.json", "tests/a.json"), ("", "config.json")]
)
def test_but_never_in_a_file_that_no_config_would_run(target, home):
    stays, leaves = (promptfoo(Case(name, [name])) for name in ("find", "pay"))
    references = [f"file://{target}"] * bool(target)
    write_json("evals/config.json", {"prompts": ["hi"], "tests": [stays, *references]})
    path = write_json("evals/tests/a.json", [leaves])
    write_json("evals/tests/b.json", [])
    for tools in (["find", "pay"], ["find"]):
        sl.rebuild("evals", tools=tools)
    path.unlink()
    sl.rebuild("evals", tools=["find", "pay"])
    assert "Ask for pay" in Path("evals", home).read_text()


def test_with_its_latest_checks():
    root = write_harness("deals", [scenario("a", "discount"), scenario("b", "find")])
    check = root / "scenarios" / "a" / "checks" / "own.py"
    check.parent.mkdir()
    for text in ("old", "new"):
        check.write_text(text)
        assert sl.rebuild(root).version == 1
    shutil.rmtree(check.parents[1])
    assert keys(sl.rebuild(root, tools=["find"]).dropped) == ["a"]
    sl.rebuild(root)
    assert check.read_text() == "new"


def test_spacing_line_ends_and_a_umask_leave_the_ledger_alone():
    path = Path("cases/a.yaml")
    path.parent.mkdir()
    path.write_text("# why\nid: a\ncalls: [pay]\n")
    path.chmod(0o644)
    rebuild("cases", "pay")
    before = LEDGER.read_bytes()
    path.write_bytes(b"# why\r\nid:   a\r\ncalls:\r\n  - pay\r\n")
    path.chmod(0o664)
    rebuild("cases", "pay")
    assert LEDGER.read_bytes() == before


def test_comments_that_cannot_follow_a_case_into_json_are_quoted():
    Path("cases").mkdir()
    (path := Path("cases/two.yaml")).write_text(f"{STAYING}- id: a\n  calls: [pay]  # why\n")
    rebuild("cases", "pay")
    rebuild("cases")
    path.unlink()
    write_json("cases/two.json", [{"id": "b", "calls": ["find"]}])
    assert rebuild("cases", "pay").warnings == ["`a` returns as JSON, without `# why`."]


def test_a_new_comment_on_an_older_copy_is_quoted():
    path, case = Path("s.yaml"), "- id: a\n  calls: [pay]  # kept\n"
    for text in (case, f"{case}  prompt: later\n"):
        path.write_text(STAYING + text)
        rebuild(path, "pay")
    rebuild(path)
    path.write_text(f"{STAYING}# new\n{case}")
    said = "`a` was an old copy, so it loses `# new`."
    assert said in rebuild(path).warnings
