"""Cases with no key of their own keep their identity, and nothing is written into their file."""

import re
from pathlib import Path

import pytest

import scenario_ledger as sl
from support import fails, keys, read_json, write_json

TOOLS = ["log", "diff"]


def golden(ask, tool="log", **fields):
    return {"input": ask, "expected_tools": [{"name": tool}], **fields}


LOG, DIFF = golden("Show the last three commits"), golden("What changed since Monday?", "diff")


def rebuild(*goldens, tools=TOOLS, **options):
    return sl.rebuild(write_json("s.json", goldens), tools=tools, **options)


def test_a_key_is_readable_and_depends_on_the_case_alone():
    log, diff = rebuild(LOG, DIFF).added
    assert re.fullmatch("show-the-last-three-commits-[0-9a-f]{8}", log)
    assert read_json("s.json") == [LOG, DIFF]
    assert rebuild(dict(reversed(DIFF.items())), ledger="other.db").added == [diff]


@pytest.mark.parametrize(
    "edited",
    [
        golden("Show the last four commits"),
        golden("Please show me the last three commits, newest first"),
        golden(LOG["input"], "diff"),
        LOG | {"comments": "Added for the release"},
        LOG | {"name": "recent commits"},
    ],
)
def test_a_case_keeps_its_key_through_an_edit_and_a_move(edited):
    log, _ = rebuild(LOG, DIFF).added
    result = rebuild(DIFF, edited)
    assert (result.changed, result.added, result.removed) == ([log], [], [])
    assert not rebuild(edited, DIFF).changed


def test_a_different_case_in_its_place_is_new():
    log, _ = rebuild(LOG, DIFF).added
    result = rebuild(golden("Who wrote this file?"), DIFF)
    assert (result.changed, result.removed, len(result.added)) == ([], [log], 1)


def test_a_case_in_doubt_is_new_and_the_output_says_so():
    (log,) = rebuild(LOG).added
    result = rebuild(golden("Show the last four commits"), golden("Show the last five commits"))
    assert (result.changed, result.removed, len(result.added)) == ([], [log], 2)
    assert any(f"like `{log}` but not surely" in warning for warning in result.warnings)


def test_cases_from_one_template_are_told_apart_when_all_are_edited():
    goldens = [golden(f"Show commit number {n} of the project") for n in range(100)]
    first = rebuild(*goldens).added
    assert (
        rebuild(*(g | {"comments": "checked again"} for g in goldens[::-1])).changed == first[::-1]
    )


def test_twins_have_a_key_each_and_both_come_back():
    one, two, _ = rebuild(LOG, LOG, DIFF).added
    assert two == f"{one}-2"
    assert keys(sl.rebuild("s.json", tools=["diff"]).dropped) == [one, two]
    assert keys(sl.rebuild("s.json", tools=TOOLS).restored) == [one, two]


def test_a_name_that_is_not_unique_is_no_key_and_stays_none_when_its_twin_leaves():
    log, diff = rebuild(LOG | {"name": "git"}, DIFF | {"name": "git"}).added
    assert re.fullmatch("git-[0-9a-f]{8}", log)
    sl.rebuild("s.json", tools=["diff"])
    edited = DIFF | {"name": "git", "input": "What changed since Tuesday?"}
    result = rebuild(edited)
    assert (result.changed, keys(result.restored)) == ([diff], [log])


def test_a_name_stays_the_key_of_the_case_that_had_it_first():
    rebuild(LOG | {"name": "git"})
    result = rebuild(DIFF | {"name": "git"}, golden("Show the last four commits", name="git"))
    assert (result.changed, len(result.added)) == (["git"], 1)
    assert sl.show("git")["input"] == "Show the last four commits"


def test_a_dropped_case_pasted_back_is_known_and_a_mended_one_keeps_its_key():
    log, _ = rebuild(LOG, DIFF).added
    sl.rebuild("s.json", tools=["diff"])
    assert rebuild(DIFF, dict(reversed(LOG.items())), tools=["diff"]).taken_out == [log]
    mended = golden("Something else altogether", "diff")
    assert keys(sl.restore("s.json", log, source=mended, tools=["diff"]).restored) == [log]
    assert not sl.rebuild("s.json", tools=["diff"]).appended


def test_a_list_in_memory_may_have_no_keys_either():
    suite = sl.MemorySuite("goldens", [LOG, DIFF])
    log, _ = sl.rebuild(suite, tools=TOOLS).added
    assert keys(sl.rebuild(suite, tools=["diff"]).dropped) == [log]
    assert keys(sl.rebuild(suite, tools=TOOLS).restored) == [log]
    assert suite.scenarios == [LOG, DIFF]


def test_a_mapping_that_names_a_key_requires_it():
    Path("s.csv").write_text("ask,tools\nShow the log,log\n")
    with fails("scenario_key_invalid", "`ref`"):
        sl.rebuild(sl.Suite("s.csv", key="ref", calls="tools"), tools=TOOLS)
    (key,) = sl.rebuild(sl.Suite("s.csv", calls="tools"), tools=TOOLS).added
    assert key.startswith("show-the-log-")


def test_a_name_that_cannot_be_a_key_is_none():
    (key,) = rebuild(LOG | {"name": "n" * 2000}).added
    assert key.startswith("show-the-last-three-commits-")
