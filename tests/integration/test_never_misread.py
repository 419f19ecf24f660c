"""What cannot be read is never read as nothing, and what cannot be spliced can still be read."""

import json
import re
from pathlib import Path

import pytest

import scenario_ledger as sl
from scenario_ledger import limits
from scenario_ledger.suites.places.stored import NOTHING_STORED
from scenario_ledger.suites.suite import open_place
from support import fails

CASES = [{"name": name, "solution": [{"tool": name.upper()}]} for name in "ab"]
JSON_TEXTS = {
    "one line": json.dumps(CASES),
    "tabs": json.dumps(CASES, indent="\t") + "\n",
    "lines": "".join(json.dumps(case) + "\n" for case in CASES),
    "a mark and CRLF": "\ufeff" + json.dumps(CASES, indent=2).replace("\n", "\r\n"),
}


def suite(name, text, **mapping):
    Path(name).parent.mkdir(exist_ok=True)
    Path(name).write_bytes(text.encode())
    return sl.Suite(name, **mapping)


@pytest.mark.parametrize("name", ["s.csv", "s.yml", "s.tsv"])
@pytest.mark.parametrize("form", JSON_TEXTS)
def test_json_under_another_suffix_is_read_and_stays_json(name, form):
    misnamed = suite(name, JSON_TEXTS[form])
    assert sl.rebuild(misnamed, tools=["A", "B"]).added == ["a", "b"]
    sl.rebuild(misnamed, tools=["A"])
    assert json.loads(Path(name).read_bytes()) == (CASES[0] if form == "lines" else CASES[:1])
    for tools in ([], ["A", "B"]):
        sl.rebuild(misnamed, tools=tools)
    assert Path(name).read_bytes() == JSON_TEXTS[form].encode()


def test_yaml_that_a_drop_leaves_looking_like_json_stays_yaml():
    text = '[\n  {"id": "a", "tools": ["A"]},  # why\n  {"id": "b", "tools": ["B"]}\n]\n'
    flow = suite("s.yml", text, calls="tools")
    for tools in (["A", "B"], ["B"], ["A", "B"]):
        sl.rebuild(flow, tools=tools)
    assert Path("s.yml").read_text() == text


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('[{"id": "a", "tools": ["A"]', "not valid JSON"),
        ("- id: a\n  tools: [A, B]\n", "not CSV"),
        ("# Cases\ntests:\n  - id: a\n", "not CSV"),
        ("<!doctype html>\n<p>Sign in</p>\n", "not CSV"),
        ("version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 9\n", "not CSV"),
        ("id,tools\n<<<<<<< HEAD\na,A\n=======\nb,A\n>>>>>>> other\n", "conflict markers"),
        ("\n", "empty"),
    ],
)
def test_a_csv_file_that_is_something_else_is_refused(text, message):
    with fails("bad_input", message):
        sl.rebuild(suite("s.csv", text, calls="tools"), tools=["A"])


@pytest.mark.parametrize(
    ("rows", "warning"),
    [
        ("id,ask,tools\na,Hi,A\nb,Pay, please,A\n", "4 cells at line 3, under 3 headings"),
        ("id,ask,tools,note\na,Hi,A,\nb,Pay, please,A,\n", "5 cells at line 3"),
        ('id,ask,tools\na,"Two\nlines",A\nb,A\nc,A\n', "2 cells at line 4, .* lines: `5`"),
        ("id,tools,tools\na,A,B\n", "several columns named `tools`"),
        ("id,ask,tools,,\na,Hi,A\nb,Pay,A,,\n", None),
        ("id,ask,tools\na,Hi,A,\nb,Pay,A,\n", None),
        ("Our cases\n\nid,ask,tools\na,Hi,A\n,,\n\nb,Pay,A\n", None),
    ],
)
def test_a_row_that_does_not_fit_the_header_gets_a_warning_with_its_line(rows, warning):
    result = sl.rebuild(suite("s.csv", rows, calls="tools"), tools=["A"])
    found = [text for text in result.warnings if text.startswith("s.csv has")]
    assert [bool(re.search(warning, text)) for text in found] == ([True] if warning else [])


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("s.csv", "id,tools,x\na,A,{}\n"),
        ("s.csv", 'id,tools,x\na,A,"{}"\n'),
        ("s.yaml", "- id: a\n  tools: A\n  x: {}\n"),
        ("s.yaml", "a:\n  tools: A\n  x: {}\n"),
        ("s.jsonl", '{"id": "a", "tools": "A", "x": "{}"}\n'),
    ],
)
def test_a_case_past_the_limit_gets_the_limits_error(name, text, monkeypatch):
    monkeypatch.setattr(limits, "SCENARIO_BYTES", 200_000)
    with fails("too_large", "The scenario `a` .* over the limit"):
        sl.rebuild(suite(name, text.replace("{}", "x" * 300_000), calls="tools"), tools=["A"])


@pytest.mark.parametrize("name", ["s.csv", "s.yaml", "s.json"])
@pytest.mark.parametrize("depth", [200, 100_000])
def test_a_case_nested_past_the_limit_gets_the_limits_error(name, depth):
    deep = "[" * depth + "]" * depth
    text = f"id,x\na,{deep}\n" if name == "s.csv" else f'[{{"id": "a", "x": {deep}}}]'
    with fails("bad_input", "limit of 128 levels"):
        sl.rebuild(suite(name, text, calls="tools"), tools=["A"])


def numbered(*asks):
    lines = (json.dumps({"id": f"c{n}", "ask": ask, "tools": "A"}) for n, ask in enumerate(asks))
    return suite("s.jsonl", "\n".join(lines), calls="tools")


@pytest.mark.parametrize(
    ("after", "said"),
    [
        (["new", "x", "y", "z"], "`c1` now holds what `c0` held, and likewise for `c2`, `c3`"),
        (["y", "z"], "`c0` now holds what `c1` held, and likewise for `c1`"),
        (["y", "x", "z"], "`c0` now holds what `c1` held"),
        (["x", "y", "z", "x"], None),
        (["x", "x", "z"], None),
        (["x2", "y2", "z"], None),
    ],
)
def test_keys_that_shift_among_unchanged_cases_get_a_warning(after, said):
    sl.rebuild(numbered("x", "y", "z"), tools=["A"])
    warnings = sl.rebuild(numbered(*after), tools=["A"]).warnings
    assert [said in text for text in warnings if "shifted" in text] == ([True] if said else [])


READ_ONLY = {
    "a root map": ("s.yaml", "# Ours\na:\n  tools: [A]\nb:\n  tools: [B]\n", None, (2, 4)),
    "a map": ("s.json", '{"t": {\n"a": {"tools": "A"},\n"b": {"tools": "B"}}}', "t", (2, 3)),
    "own ids": ("s.yaml", "t:\n  x: {id: a, tools: A}\n  y: {id: b, tools: B}\n", "t", (2, 3)),
    "a map of lists": ("s.yaml", "x:\n- {id: a, tools: A}\ny:\n- {id: b, tools: B}\n", "*", (2, 4)),
    "groups": (
        "s.json",
        '{"g": [{"t": [\n{"id": "a", "tools": "A"}]},\n{"t": [{"id": "b", "tools": "B"}]}]}',
        "g[].t[]",
        (2, 3),
    ),
    "documents": ("s.yaml", "\ufeff\nid: a\ntools: A\n---\n---\nid: b\ntools: B\n", None, (2, 6)),
    "of lists": ("s.yaml", "- {id: a, tools: A}\n---\n- {id: b, tools: B}\n", None, (1, 3)),
    "of configs": ("s.yaml", "t: [{id: a, tools: A}]\n---\nt: [{id: b, tools: B}]\n", "t", (1, 3)),
}  # fmt: skip


@pytest.mark.parametrize("shape", READ_ONLY)
def test_cases_that_are_not_one_list_are_read_with_no_editor(shape):
    name, text, cases, lines = READ_ONLY[shape]
    place = open_place(suite(name, text, cases=cases, calls="tools"), NOTHING_STORED)
    assert {key: s.needs.tools for key, s in place.scenarios.items()} == {"a": ("A",), "b": ("B",)}
    assert [place.locate(key) for key in "ab"] == [(Path(name), line) for line in lines]
    assert place.editor is None
    assert place.why_read_only.startswith(f"{name} has")


def test_one_file_of_several_documents_makes_its_folder_read_only_and_keeps_its_dialect():
    suite("evals/a.yaml", "---\n".join(json.dumps(case) + "\n" for case in CASES))
    suite("evals/b.yaml", "- {name: c, solution: []}\n")
    suite("evals/deploy.yaml", "kind: Job\n---\nkind: Pod\n")
    place = open_place(sl.Suite("evals"), NOTHING_STORED)
    assert (place.layout.format, list(place.scenarios)) == ("scenarios", ["a", "b", "c"])
    assert place.editor is None


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("s.yaml", "a: {tools: A}\na: {tools: B}\n"),
        ("s.json", '{"a": {"tools": "A"},\n"a": {"tools": "B"}}'),
    ],
)
def test_a_name_that_a_map_has_twice_hides_no_case(name, text):
    with fails("bad_input", "`a` is given twice"):
        open_place(suite(name, text, calls="tools"), NOTHING_STORED)


def test_a_file_that_is_down_to_one_document_still_keeps_its_dropped_case():
    documents = suite("s.yaml", "id: a\ntools: A\n---\nid: b\ntools: B\n", calls="tools")
    sl.rebuild(documents, tools=["A", "B"])
    Path("s.yaml").write_text("id: a\ntools: A\n")
    assert [sl.rebuild(documents, tools=tools).live for tools in (["B"], ["B"], ["A"])] == [0, 0, 1]
    assert Path("s.yaml").read_text() == "id: a\ntools: A\n"


def test_a_folders_root_maps_are_cases_unless_they_stand_beside_lists():
    for folder, other in (("maps", "b: {tools: B}\n"), ("lists", "- {id: b, tools: B}\n")):
        suite(f"{folder}/a.yaml", "a: {tools: A}\n")
        suite(f"{folder}/b.yaml", other)
    maps, lists = (sl.Suite(folder, calls="tools") for folder in ("maps", "lists"))
    assert sl.rebuild(lists, tools=["A", "B"]).added == ["b"]
    assert sl.rebuild(maps, tools=["A", "B"]).added == ["a", "b"]
    suite("maps/c.yaml", "c: {tools: A}\n")
    assert sl.rebuild(maps, tools=["A", "B"]).added == ["c"]


@pytest.mark.parametrize("name", ["evals/s.json", "evals/s.yml"])
def test_json_lines_under_another_suffix_can_be_emptied_in_a_folder(name):
    suite(name, JSON_TEXTS["lines"])
    for tools in (["A", "B"], [], ["A", "B"]):
        sl.rebuild("evals", tools=tools)
    assert Path(name).read_text() == JSON_TEXTS["lines"]


@pytest.mark.parametrize(
    ("name", "text", "warning"),
    [
        ("s.yaml", "- id: a\n  tools: A\n  id: b\n  tools: A\n", "`id` a second time at line 3"),
        ("s.csv", "Not Found\n", "its one line, `Not Found`, is read as a heading"),
    ],
)
def test_a_file_that_reads_as_fewer_cases_than_it_shows_gets_a_warning(name, text, warning):
    assert warning in " ".join(sl.rebuild(suite(name, text, calls="tools"), tools=["A"]).warnings)


def test_a_number_past_pythons_limit_names_the_limit():
    with fails("bad_input", "a number has more than the limit of 4,300 digits"):
        sl.rebuild(suite("s.json", f'[{{"name": "a", "x": {"9" * 5000}}}]'), tools=[])


def test_names_that_serve_as_keys_are_seen_to_shift_too():
    def named(*tools):
        cases = [{"name": f"case {n}", "solution": [{"tool": t}]} for n, t in enumerate(tools)]
        return suite("s.json", json.dumps(cases))

    sl.rebuild(named("A", "B"), tools=["A", "B"])
    (warning,) = sl.rebuild(named("B", "A"), tools=["A", "B"]).warnings
    assert "`case-0` now holds what `case-1` held" in warning
