from itertools import permutations

import pytest

from rename_labels import (
    GITHUB_18_TO_20,
    GITHUB_20_TO_33,
    made_changes,
    parse_change,
    published_change,
    tally,
)
from scenario_ledger.rules.likely_renames import RenameHint, Tool, likely_renames
from support import SAMPLES, needs_samples


def hints(text):
    missing, present, _ = parse_change(text)
    return [hint[:3] for hint in likely_renames(missing, present)]


def names(*many, version=2):
    return [Tool(name, "", None, version) for name in many]


@pytest.mark.parametrize("labels", ["tuned.txt", "held_out.txt"])
def test_four_in_five_renames_are_found_and_one_hint_in_ten_at_most_is_wrong(labels):
    result = tally(made_changes(labels))
    assert result.recall >= 0.8, result.missed
    assert result.precision >= 0.9, result.wrong


@needs_samples
def test_the_tools_that_github_merged_are_followed_with_their_methods():
    v18, v20, v33 = (SAMPLES / f"tool-lists/github_mcp_v0.{n}.0.json" for n in (18, 20, 33))
    result = tally(
        [published_change(v18, v20, GITHUB_18_TO_20), published_change(v20, v33, GITHUB_20_TO_33)]
    )
    assert (len(result.found), result.missed, result.wrong) == (20, [], [])


@pytest.mark.parametrize(
    "new", ["getOrderDetails", "get-order-details", "get_order", "shop.get_order_details"]
)
def test_a_name_alone_can_be_enough(new):
    assert hints(f"- get_order_details\n+ {new}") == [("get_order_details", new, {})]


@pytest.mark.parametrize("new", ["get_user_details", "delete_order_details", "send_email"])
def test_a_tool_with_another_job_is_no_rename(new):
    assert hints(f"- get_order_details\n+ {new}") == []


def test_a_tool_that_was_there_before_the_other_went_is_no_rename():
    gone = names("get_order_details", version=3)
    assert likely_renames(gone, names("get_order", version=2) + names("pay", version=3)) == []
    assert len(likely_renames(gone, names("get_order", version=4))) == 1


def test_each_missing_tool_goes_by_the_version_in_which_it_went():
    gone = names("get_order_details", version=3) + names("send_mail", version=1)
    found = likely_renames(gone, names("get_order", "sendMail", version=2))
    assert [hint.old for hint in found] == ["send_mail"]


def test_of_two_equally_likely_tools_neither_is_hinted():
    assert hints("- search\n+ web_search\n+ news_search") == []


@pytest.mark.parametrize(("old", "new"), [("", "mcp__gh__"), ("gh_", "mcp__gh__"), ("gh_", "")])
def test_a_prefix_on_every_tool_is_one_hint(old, new):
    tools = ("get_issue", "close_issue", "get_user", "search")
    missing = names(*(old + tool for tool in tools), old + "retired")
    assert likely_renames(missing, names(*(new + tool for tool in tools))) == [
        RenameHint(f"{old}*", f"{new}*", {}, tuple(old + tool for tool in tools))
    ]


def test_each_servers_prefix_has_a_hint_and_other_renames_keep_theirs():
    missing = names("status", "log", "send", "archive", "get_order_details")
    present = names("git__status", "git__log", "mail__send", "mail__archive", "get_order")
    assert [hint[:2] for hint in likely_renames(missing, present)] == [
        ("*", "git__*"),
        ("*", "mail__*"),
        ("get_order_details", "get_order"),
    ]


def test_another_verb_is_no_prefix():
    assert hints("- get_user\n- get_order\n+ delete_user\n+ delete_order") == []


def test_a_merged_tool_is_given_the_argument_that_picks_the_job():
    assert hints(
        """
        - get_note(note_id): Get a note.
        - get_note_tags(note_id): Get the tags of a note.
        + note_read(method=get|get_tags, note_id): Read a note or a part of it.
        """
    ) == [
        ("get_note", "note_read", {"method": "get"}),
        ("get_note_tags", "note_read", {"method": "get_tags"}),
    ]


@pytest.mark.parametrize(
    "schema",
    [
        [],
        {"properties": []},
        {"properties": {"method": 7}},
        {"properties": {"method": {"enum": [1, None, "_"]}}, "required": 1},
    ],
)
def test_an_odd_schema_or_name_is_no_error(schema):
    missing = [Tool("获取_订单", "", schema, 2), Tool("*", "", schema, 2)]
    present = [Tool("获取订单", "", schema, 2), Tool("_", "", schema, 2)]
    assert [hint[:2] for hint in likely_renames(missing, present)] == [("获取_订单", "获取订单")]


def new_names(missing, present):
    return {
        old: hint.new.replace("*", old[len(hint.old) - 1 :])
        for hint in likely_renames(missing, present)
        for old in hint.tools
    }


FAMILIES = [(noun, verb) for noun in ("loans", "books", "holds") for verb in ("list", "get")]
SPELLINGS = ["lib.{}.{}", "lib_{}_{}", "lib-{}-{}", "lib/{}:{}", "LIB__{}__{}"]


@pytest.mark.parametrize(
    ("before", "after"),
    [*permutations(SPELLINGS, 2), ("lib.{}.{}", "mcp__lib_{}_{}"), ("a.{}.{}", "b_{}_{}")],
)
def test_each_family_of_tools_keeps_its_own_when_separators_change(before, after):
    right = {before.format(*tool): after.format(*tool) for tool in FAMILIES}
    assert new_names(names(*right), names(*sorted(right.values()))) == right


def test_names_that_differ_only_in_separators_pair_whenever_the_new_one_came():
    present = names("getOrder", version=1) + names("get_orders")
    assert new_names(names("get_order"), present) == {"get_order": "getOrder"}


def test_a_family_that_went_is_not_sent_to_one_that_arrived():
    assert hints("- loans_list\n- loans_get\n+ books_list\n+ books_get") == []


def test_of_two_equally_likely_prefixes_neither_is_hinted():
    tools = ("get_issue", "close_issue")
    present = names(*(prefix + tool for prefix in ("github_", "gitlab_") for tool in tools))
    assert likely_renames(names(*tools), present) == []


def test_the_words_of_two_prefixes_tell_which_became_which():
    right = {f"{n}_get_{v}": f"{n}_v2_get_{v}" for n in ("crm", "shop") for v in ("user", "note")}
    assert new_names(names(*right), names(*sorted(right.values(), reverse=True))) == right


@pytest.mark.parametrize(
    ("gone", "stays", "hinted"),
    [
        ("search_books(title): Look in every branch's catalogue.", "books_search(title)", True),
        ("search_books(title): Look in every branch's catalogue.", "search_films(title)", False),
        ("search_books(title): Look in every branch's catalogue.", "books_search(isbn)", False),
        ("search_books(title): Search.", "books_search(title)", False),
    ],
)
def test_an_alias_that_arrived_earlier_is_hinted_if_it_is_the_same_tool(gone, stays, hinted):
    found = hints(f"- {gone}\n= {stays}:{gone.partition(':')[2]}")
    assert found == [("search_books", "books_search", {})] * hinted


def test_a_tool_that_names_its_successor_is_believed_but_advice_is_not():
    stays = "\n= lookup(q): Find things."
    assert hints("- old(q): Deprecated: use `lookup` instead." + stays) == [("old", "lookup", {})]
    assert hints("- old(q): Reads a page. For many, use lookup instead." + stays) == []
