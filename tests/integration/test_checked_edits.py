"""An edit changes what it means to and nothing else, or it is refused."""

import json
import random
import re
from pathlib import Path

import pytest
import yaml

import scenario_ledger as sl
from scenario_ledger.files.tree import File, HeldTree
from scenario_ledger.suites.places.stored import NOTHING_STORED
from scenario_ledger.suites.suite import open_place
from scenario_ledger.suites.syntax import csv_cases, json_edit, json_list, yaml_cases
from support import fails, snapshot

PATH = Path("s.yaml")
# PyYAML reads the first four as other than text, unless they gain quotes.
VALUES = ["yes", "2026-01-01", "010", "off", "7", "'get'", "get", '"a # b"', "[oid, get]"]


class Writer:
    """Random cases with a comment wherever one may stand, and anchors that any later case uses."""

    def __init__(self, chance):
        self.chance, self.anchors, self.comments = chance, [], 0

    def comment(self, before="  ", after=""):
        self.comments += 1
        return self.chance.choice(["", f"{before}# get oid {self.comments};{after}"])

    def arguments(self):
        kind = self.chance.choice(["own", "anchor", *["alias", "merge"] * bool(self.anchors)])
        if kind in ("alias", "merge"):
            alias = "*" + self.chance.choice(self.anchors)
            return alias if kind == "alias" else f"{{<<: {alias}, more: 1}}"
        fields = f"{{oid: {self.chance.choice(VALUES)}, when: {self.chance.choice(VALUES)}}}"
        if kind == "anchor":
            self.anchors.append(f"a{len(self.anchors)}")
            return f"&{self.anchors[-1]} {fields}"
        return fields

    def calls(self):
        names = self.chance.choices(["get", "del", "put"], k=self.chance.randint(1, 3))
        return [(name, self.arguments()) for name in names]

    def block_case(self, key):
        lines = [self.comment("", "\n") + f"- id: {key}", "  says: get the oid", "  calls:"]
        for name, arguments in self.calls():
            lines += [f"  - name: {name}", f"    arguments: {arguments}"]
        text = "".join(line + self.comment() + "\n" for line in lines)
        return text + self.chance.choice(["", f"  note: |{self.comment()}\n    get\n", "\n"])

    def flow_case(self, key, comma):
        calls = ", ".join(f"{{name: {name}, arguments: {given}}}" for name, given in self.calls())
        above = self.comment("  ", "\n")
        return f"{above}  {{id: {key}, says: get, calls: [{calls}]}}{comma}{self.comment()}\n"

    def suite(self):
        keys = [f"c{number}" for number in range(self.chance.randint(1, 4))]
        if self.chance.random() < 0.6:
            return "".join(map(self.block_case, keys))
        commas = [","] * (len(keys) - 1) + [self.chance.choice(["", ","])]
        cases = "".join(map(self.flow_case, keys, commas))
        return f"[{self.comment()}\n{cases}" + self.comment("  ", "\n") + "]\n"


def held(text):
    tree = HeldTree({PATH: File(text.encode())})
    return open_place(sl.Suite(PATH, key="id", calls="calls"), NOTHING_STORED, tree)


def written(place, contents):
    scenarios = [place.fit(content, {}) for content in contents]
    return place.editor.render(scenarios)[PATH].data.decode()


def loaded(text):
    """By PyYAML's own loader, with no value shared."""
    return json.loads(json.dumps(yaml.safe_load(text), default=repr))


def comments(text):
    return sorted(re.findall(r"# get oid \d+;", text))


def suites(seed, pytestconfig):
    chance = random.Random(seed)
    for _ in range(500 if pytestconfig.getoption("long") else 15):
        yield Writer(chance).suite(), chance


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("what", ["tool", "argument", "key"])
def test_a_rename_keeps_every_other_value_and_every_comment(what, seed, pytestconfig):
    for text, _ in suites(seed, pytestconfig):
        place, expected = held(text), loaded(text)
        for call in (call for case in expected for call in case["calls"] if call["name"] == "get"):
            if what == "tool":
                call["name"], call["arguments"]["how"] = "fetch", "fast"
            elif what == "argument":
                call["arguments"]["order"] = call["arguments"].pop("oid")
        contents = [scenario.content for scenario in place.scenarios.values()]
        if what == "tool":
            contents = [place.rename_tools(c, {"get": "fetch"}, {"how": "fast"}) for c in contents]
        elif what == "argument":
            contents = [place.rename_argument(c, "get", "oid", "order") for c in contents]
        else:
            expected[0]["id"], contents[0] = "new", place.rename_key(contents[0], "new")
        after = written(place, contents)
        assert (loaded(after), comments(after)) == (expected, comments(text)), text


@pytest.mark.parametrize("seed", range(4))
def test_cases_return_in_any_order_with_their_values_and_comments(seed, pytestconfig):
    for original, chance in suites(seed, pytestconfig):
        text, cases, away = original, loaded(original), {}
        order = [case["id"] for case in cases]
        returning = chance.sample(order, len(order))
        for key in (*reversed(order), *returning):  # an anchor leaves after its users
            place = held(text)
            live = {key: scenario.content for key, scenario in place.scenarios.items()}
            if key in live:
                away[key] = live.pop(key)
            else:
                live[key] = away[key]
            text = written(place, [live[key] for key in order if key in live])
            assert loaded(text) == [case for case in cases if case["id"] in live], original
        assert comments(text) == comments(original), original
        if returning == order or "*" not in original:
            assert text == original


def write(text, name="s.yaml", **mapping):
    Path(name).write_text(text)
    return sl.Suite(name, **{"calls": "tools", **mapping})


def test_a_returning_anchor_takes_a_free_name_and_its_users_follow():
    suite = write("- {id: b, v: &x old, tools: B}\n- {id: d, v: *x, tools: B}\n")
    for tools in (["B"], []):
        sl.rebuild(suite, tools=tools)
    ours = "- {id: a, v: &x new, tools: []}\n- {id: c, v: *x, tools: []}\n"
    PATH.write_text(ours)
    sl.rebuild(suite, tools=["B"])
    values = {case["id"]: case["v"] for case in loaded(PATH.read_text())}
    assert values == {"a": "new", "b": "old", "c": "new", "d": "old"}
    assert set(ours.splitlines()) < set(PATH.read_text().splitlines())


def test_an_anchor_that_was_always_defined_twice_keeps_its_name():
    text = "- {id: a, v: &x 1, tools: A}\n- {id: b, v: &x 2, tools: B}\n"
    suite = write(text)
    for tools in (["A", "B"], ["A"], ["A", "B"]):
        sl.rebuild(suite, tools=tools)
    assert PATH.read_text() == text


def test_a_flow_item_that_format_2_stored_returns_to_its_own_line():
    place = held("[\n  {id: a, calls: []},\n]\n")
    (first,) = (scenario.content for scenario in place.scenarios.values())
    placement = json.dumps({"syntax": "yaml", "source": "\n  {id: b, calls: []}", "flow": True})
    stored = first._replace(text='{"id": "b", "calls": []}', placement=placement)
    assert written(place, [first, stored]) == "[\n  {id: a, calls: []},\n  {id: b, calls: []}\n]\n"


def test_a_comment_whose_place_is_gone_moves_above_its_case():
    suite = write("- id: a\n  tools:\n  - x  # first\n  - y  # second\n  day: 2026-01-01\n")
    for tools in (["x", "y"], ["z"]):
        sl.rebuild(suite, tools=tools)
    sl.restore(suite, "a", source={"id": "a", "tools": ["z"], "day": "2026-01-01"}, tools=["z"])
    assert set(re.findall("# .*", PATH.read_text())) == {"# first", "# second"}
    assert yaml.safe_load(PATH.read_text()) == yaml.safe_load(
        "- {id: a, tools: [z], day: 2026-01-01}"
    )


def test_a_case_keeps_its_comments_when_its_list_has_changed_style():
    suite = write("- id: a  # why\n  tools: A\n  sure: yes\n- {id: b, tools: []}\n")
    for tools in (["A"], []):
        sl.rebuild(suite, tools=tools)
    PATH.write_text("[{id: b, tools: []}]\n")
    sl.rebuild(suite, tools=["A"])
    assert "# why" in PATH.read_text()
    assert loaded(PATH.read_text())[0] == {"id": "a", "tools": "A", "sure": True}


def test_a_rename_that_would_change_the_text_after_the_cases_is_refused():
    suite = write("tests:\n- {id: a, tools: &t [x]}\nslow: *t\n", cases="tests")
    sl.rebuild(suite, tools=["x"])
    before = snapshot(".")
    with fails("cannot_edit", "the text around the cases would not read back"):
        sl.rename_tool(suite, "x", "y", tools=["y"])
    assert snapshot(".") == before


YAML = "- id: a  # why\n  tools: A\n- {id: b, tools: B}\n- {id: c, tools: A}\n"
JSON = json.dumps([{"id": "a", "tools": "A"}, {"id": "b", "tools": "B"}, {"id": "c", "tools": "A"}])


@pytest.mark.parametrize(
    ("name", "text", "splicer", "fault", "message"),
    [
        ("s.yaml", YAML, yaml_cases.YamlCases, ("  # why", ""), "comment `# why` would be lost"),
        ("s.yaml", YAML, yaml_cases.YamlCases, ("id: c", "id: d"), "case 2 would not read back"),
        ("s.json", JSON, json_list.JsonList, ("},", "}"), "not valid JSON"),
        ("s.csv", "id,tools\na,A\nb,B\nc,A\n", csv_cases.CsvCases, ("A\nc", "Ac"), "case 1 would"),
    ],
)
def test_a_faulty_splice_is_refused_before_anything_is_recorded(
    name, text, splicer, fault, message, monkeypatch
):
    suite = write(text, name)
    sl.rebuild(suite, tools=["A", "B"])
    before, pieces = snapshot("."), splicer.pieces
    monkeypatch.setattr(splicer, "pieces", lambda *given: ["".join(pieces(*given)).replace(*fault)])
    with fails("cannot_edit", message):
        sl.rebuild(suite, tools=["A"])
    assert snapshot(".") == before


def test_a_faulty_edit_of_json_is_refused(monkeypatch):
    monkeypatch.setattr(json_edit, "_splices", lambda *given: [])
    with pytest.raises(ValueError, match="would not read back"):
        json_edit.rewrite_json('{"a": 1}', {"a": 1}, {"a": 2})


def test_a_name_that_a_cell_would_not_give_back_is_refused():
    suite = write("id,tools\na,A\n", "s.csv")
    sl.rebuild(suite, tools=["A"])
    with fails("cannot_rename", "would not read back"):
        sl.rename_key(suite, "a", "[1]", tools=["A"])


PROMPT = """prompts: ["Please {{verb}} the web"]
tests:
- vars: {verb: search}
  assert: [{type: trajectory:tool-used, value: "{{verb}}"}]
"""


@pytest.mark.parametrize(
    ("text", "calls"),
    [(PROMPT, None), ("- {id: a, tools: 'search, then search again'}\n", "tools")],
)
def test_a_name_that_is_also_prose_is_not_renamed(text, calls):
    suite = write(text, calls=calls)
    sl.rebuild(suite, tools=["search"])
    with fails("cannot_rename", "also prose or part of a prompt"):
        sl.rename_tool(suite, "search", "find", tools=["find"])
    assert PATH.read_text() == text


@pytest.mark.parametrize(
    ("old", "rest", "is_listed"),
    [
        ("get_deal", "  # get_deal is slow\n", True),
        ("get_deal", "  # get_deals is slow\n", False),
        ("search", "  ask: Please search for it\n", False),
        ("search", "  ask: Use `search` for it\n", True),
        ("search", "  check: search(q=1) was called\n", True),
        ("search", "  mocks: {search: []}\n", True),
    ],
)
def test_a_case_that_still_has_an_old_tool_name_is_listed(old, rest, is_listed):
    suite = write(f"- id: a\n  tools: [{old}]\n{rest}")
    sl.rebuild(suite, tools=[old])
    warnings = sl.rename_tool(suite, old, "new", tools=["new"]).warnings
    assert [f"still name `{old}` there: `a`" in text for text in warnings] == [True] * is_listed
    assert PATH.read_text().endswith("[new]\n" + rest)


def test_an_old_name_outside_the_cases_is_listed():
    suite = write("system: Call get_deal.\ntests:\n- {id: a, tools: [get_deal]}\n", cases="tests")
    sl.rebuild(suite, tools=["get_deal"])
    (warning,) = sl.rename_tool(suite, "get_deal", "deal", tools=["deal"]).warnings
    assert warning.startswith("s.yaml still has `get_deal` outside its cases")


def test_an_old_argument_name_is_listed_unless_it_is_another_tools():
    calls = "calls: [{name: get, arguments: {o_id: 1}}, {name: del, arguments: {o_id: 1}}]"
    suite = write(f"- {{id: a, {calls}}}\n- {{id: b, check: o_id == 1, {calls}}}\n", calls="calls")
    sl.rebuild(suite, tools=["get", "del"])
    (warning,) = sl.rename_argument(suite, "get", "o_id", "order", tools=["get", "del"]).warnings
    assert "1 scenario may still name `o_id` there: `b`. Mend those that mean the arg" in warning
