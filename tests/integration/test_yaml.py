"""YAML in all its styles: a case leaves with its comments, and no other case reads differently."""

import random
import re
import subprocess
import sys
import textwrap
import time
from pathlib import Path

import pytest
import yaml

import scenario_ledger as sl
from scenario_ledger.files.tree import File, HeldTree
from scenario_ledger.suites.places.stored import NOTHING_STORED
from scenario_ledger.suites.suite import open_place
from support import fails, keys, snapshot

PATH = Path("s.yaml")
TEXTS = [
    "plain words", "a: b", "# not a comment", "- not an item", "two\nlines", "ends\n", "kept\n\n\n",
    "x\n# inside\n- too\n", "café 日本語 😀", "*star &amp", "it's \"quoted\"", "", " padded ",
    "a, b]", "long " * 30,
]  # fmt: skip


class Styled(str):
    style = None


class Dumper(yaml.SafeDumper):
    pass


Dumper.add_representer(
    Styled,
    lambda dumper, text: dumper.represent_scalar("tag:yaml.org,2002:str", str(text), text.style),
)


def some_case(number, chance):
    text = Styled(chance.choice(TEXTS))
    text.style = chance.choice([None, "'", '"', "|", ">"])
    fields = [("id", f"c{number}"), ("tools", [f"t{number}"]), ("says", text)]
    fields += [("nested", [[1, None], {"deep": []}])] * chance.randrange(2)
    return dict(chance.sample(fields, len(fields)))


def some_item(case, chance):
    flow = chance.choice([False, False, None, True])
    options = {"sort_keys": False, "allow_unicode": True, "default_flow_style": flow, "width": 40}
    body = yaml.dump(case, Dumper=Dumper, **options).removesuffix("...\n")
    dash = chance.choice(["- ", "-   ", "-\n  ", "- # why\n  "])
    indent = " " * len(dash.rpartition("\n")[2])
    above = chance.choice(["", "", f"# about {case['id']}\n", "# one\n# two\n"])
    below = chance.choice(["", "", "\n", "\n# A section\n\n", "# Old:\n# - id: x\n\n", "\n\n"])
    return above + dash + textwrap.indent(body, indent)[len(indent) :] + below


def some_file(chance):
    """Its text, and the path to its cases."""
    cases = [some_case(number, chance) for number in range(chance.randint(1, 5))]
    path = chance.choice([(), ("tests",), ("evals", "tests")])
    margin = "  " * max(len(path) - 1, 0)
    head = chance.choice(["", "---\n", "# yaml-language-server: $schema=s.json\n", "# Title\n\n"])
    head += "evals:\n" * (len(path) == 2) + f"{margin}tests:" * bool(path)
    if chance.random() < 0.2:
        items = [
            yaml.dump(c, Dumper=Dumper, default_flow_style=True, width=999).strip() for c in cases
        ]
        between = chance.choice([", ", ",\n      ", ", # note\n      "])
        body = " " * bool(path) + f"[{between.join(items)}{chance.choice(['', ',', ' '])}]\n"
    else:
        items = "".join(some_item(case, chance) for case in cases)
        body = chance.choice(["\n", "  # all\n", "\n\n"]) * bool(path)
        body += textwrap.indent(items, margin + " " * chance.choice([0, 2, 4]))
    tails = ["", "# The end\n", "...\n", "---\n", *[f"# More\n{margin}after: 1\n"] * len(path)]
    text = head + body + chance.choice(tails)
    text = text.rstrip("\n") if chance.random() < 0.2 else text
    text = text.replace("\n", "\r\n") if chance.random() < 0.3 else text
    return chance.choice(["", "\ufeff"]) + text, path


def held(text, path):
    suite = sl.Suite(PATH, cases=".".join(path), key="id", calls="tools")
    return open_place(suite, NOTHING_STORED, HeldTree({PATH: File(text.encode())}))


def loaded(text, path):
    """By PyYAML's own loader, in pure Python: the cases, and all else."""
    root = cases = next(yaml.safe_load_all(text))
    for name in path:
        holder, cases = cases, cases[name]
    if path:
        holder[path[-1]] = None
    return cases, root if path else None


@pytest.mark.parametrize("seed", range(10))
def test_in_any_style_the_remaining_cases_load_equal_and_all_come_back(seed, pytestconfig):
    chance = random.Random(seed)
    for _ in range(600 if pytestconfig.getoption("long") else 20):
        original, path = text, _ = some_file(chance)
        cases, rest = loaded(original, path)
        order, away = [case["id"] for case in cases], {}
        for key in (*chance.sample(order, len(order)), *chance.sample(order, len(order))):
            place = held(text, path)
            live = dict(place.scenarios)
            if key in live:
                away[key] = live.pop(key).content
            else:
                live[key] = place.fit(away[key], {}, key)
            text = place.editor.render([live[k] for k in order if k in live])[PATH].data.decode()
            assert loaded(text, path) == ([c for c in cases if c["id"] in live], rest), original
            assert text.count("# A section\n\n") >= original.count("# A section\n\n"), original
        assert text == original


@pytest.mark.parametrize("ends", [["\r"], ["\n", "\r\n"], ["\n", "\r\n", "\r"]], ids=repr)
def test_with_any_line_ends_cases_leave_and_come_back(ends, pytestconfig):
    chance = random.Random(0)
    for _ in range(600 if pytestconfig.getoption("long") else 30):
        plain, path = some_file(chance)
        # A CR before a blank line's LF would make one line end of the two.
        original = re.sub(r"(\r?\n)+", lambda run: chance.choice(ends) * run[0].count("\n"), plain)
        cases, rest = loaded(plain, path)
        place = held(original, path)
        staying = [one for one in place.scenarios.values() if chance.random() < 0.5]
        text = place.editor.render(staying)[PATH].data.decode()
        assert loaded(text, path) == ([c for c in cases if c["id"] in keys(staying)], rest)
        later = held(text, path)
        back = [
            later.scenarios.get(key) or later.fit(one.content, {}, key)
            for key, one in place.scenarios.items()
        ]
        text = later.editor.render(back)[PATH].data.decode()
        assert loaded(text, path) == (cases, rest), original
        assert text == original or ends[1:]


def write(text):
    PATH.write_text(textwrap.dedent(text).lstrip("\n"))
    return sl.Suite(PATH, cases="tests" if "tests:" in text else None, calls="tools")


def test_a_case_leaves_with_its_comments_and_the_last_leaves_an_empty_list():
    suite = write("""
        # yaml-language-server: $schema=s.json
        tests:
          # About a.
          - id: a
            tools: [x]  # its need
            # Still a's.
          # About b.
          - {id: b, tools: [y]}
        # About the rest.
        rest: 1
    """)
    head, tail = "# yaml-language-server: $schema=s.json\ntests:", "# About the rest.\nrest: 1\n"
    sl.rebuild(suite, tools=["x", "y"])
    sl.rebuild(suite, tools=["y"])
    assert PATH.read_text() == f"{head}\n  # About b.\n  - {{id: b, tools: [y]}}\n{tail}"
    sl.rebuild(suite, tools=[])
    assert PATH.read_text() == f"{head} []\n{tail}"


def test_a_heading_stays_and_a_case_returns_to_its_section():
    original = "# Reads\n\n- {id: a, tools: [x]}\n\n# Writes\n\n- {id: b, tools: [y]}\n"
    suite = write(original)
    for tools in (["x", "y"], ["y"]):
        sl.rebuild(suite, tools=tools)
    assert PATH.read_text() == "# Reads\n\n# Writes\n\n- {id: b, tools: [y]}\n"
    PATH.write_text("# Git\n" + PATH.read_text())
    sl.rebuild(suite, tools=["x", "y"])
    assert PATH.read_text() == "# Git\n" + original


def test_words_that_yaml_1_1_reads_as_booleans_stay_text():
    suite = write("- {id: no, tools: [on]}\n- {id: 12:30, tools: [off]}\n- {id: 010, x: {{y}}}\n")
    assert sl.rebuild(suite, tools=["on", "off"]).added == ["no", "12:30", "010"]
    assert keys(sl.rebuild(suite, tools=["off"]).dropped) == ["no"]


ANCHORED = """
    - id: a
      meta: &shared {area: git}
      tools: [x]
    - id: b
      meta: {<<: *shared, own: 1}  # mine
      tools: [y]
"""


@pytest.mark.parametrize("dry_run", [False, True])
def test_a_drop_that_takes_an_anchor_in_use_is_refused(dry_run):
    suite = write(ANCHORED)
    sl.rebuild(suite, tools=["x", "y"])
    before = snapshot(".")
    with fails("anchor_in_use", "`a` .* `&shared` .line 2., which `b` .* Move the anchored value"):
        sl.rebuild(suite, tools=["y"], dry_run=dry_run)
    assert snapshot(".") == before


def test_an_anchor_may_leave_with_its_users_and_an_orphan_returns_written_out():
    suite = write(ANCHORED)
    original = PATH.read_text()
    for tools in (["x", "y"], [], ["x", "y"]):
        sl.rebuild(suite, tools=tools)
    assert PATH.read_text() == original
    sl.rebuild(suite, tools=[])
    sl.rebuild(suite, tools=["y"])
    assert yaml.safe_load(PATH.read_text()) == yaml.safe_load(original)[1:]
    assert "  meta: {<<: {area: git}, own: 1}  # mine\n" in PATH.read_text()
    assert not sl.rebuild(suite, tools=["y"]).changed


def test_a_case_is_gated_by_what_an_anchor_above_the_list_holds_when_it_returns():
    suite = write("usual: &t [x]\ntests:\n- {id: a, tools: *t}\n")
    for tools in (["x", "y"], []):
        sl.rebuild(suite, tools=tools)
    PATH.write_text("usual: &t [x, y]\ntests: []\n")
    assert not sl.rebuild(suite, tools=["x"]).restored
    assert keys(sl.rebuild(suite, tools=["x", "y"]).restored) == ["a"]
    assert PATH.read_text() == "usual: &t [x, y]\ntests:\n- {id: a, tools: *t}\n"


def test_a_returning_case_never_redefines_an_anchor_under_another():
    suite = write("""
        - {id: a, meta: &m first, tools: []}
        - {id: b, meta: &m second, tools: [x]}
    """)
    sl.rebuild(suite, tools=["x"])
    sl.rebuild(suite, tools=[])
    PATH.write_text(PATH.read_text() + "- {id: c, meta: *m, tools: []}\n")
    sl.rebuild(suite, tools=["x"])
    assert not sl.rebuild(suite, tools=["x"]).changed
    assert sl.show("c")["meta"] == "first"


def test_a_case_returns_with_the_indent_and_line_ends_that_its_file_has_now():
    suite = write("tests:\n- id: a\n  tools: [x]\n  says: |\n    hi\n- {id: b, tools: []}\n")
    sl.rebuild(suite, tools=["x"])
    sl.rebuild(suite, tools=[])
    PATH.write_bytes(b"tests:\r\n  - {id: b, tools: []}\r\n")
    sl.rebuild(suite, tools=["x"])
    expected = "tests:\n  - id: a\n    tools: [x]\n    says: |\n      hi\n  - {id: b, tools: []}\n"
    assert PATH.read_bytes() == expected.replace("\n", "\r\n").encode()


def test_mended_content_keeps_the_comments_of_the_case():
    suite = write("# Why.\n- id: a\n  tools: [x]  # old\n- {id: b, tools: []}\n")
    sl.rebuild(suite, tools=["x"])
    sl.rebuild(suite, tools=["y"])
    sl.restore(suite, "a", source={"id": "a", "tools": ["y"], "note": "no"}, tools=["y"])
    mended = '# Why.\n- id: a\n  tools: [y]  # old\n  note: "no"\n- {id: b, tools: []}\n'
    assert PATH.read_text() == mended


def test_aliases_that_expand_past_the_limit_are_refused_quickly():
    levels = [f"l{n + 1}: &l{n + 1} [{', '.join([f'*l{n}'] * 9)}]" for n in range(30)]
    suite = write("\n".join(["l0: &l0 lol", *levels, "tests: [{id: a, tools: [], x: *l30}]"]))
    start = time.process_time()
    with fails("too_large", "aliases up to line .* 64 MiB"):
        sl.rebuild(suite, tools=[])
    assert time.process_time() - start < 2


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("- id: a\n  x: !!python/object/apply:os.getcwd []\n", "line 2: the tag .* safe types"),
        ("- id: a\n\t- b\n", "not valid YAML at line 2, column 1"),
        ("- id: a\n  x: \x00\n", "not valid YAML at line 2"),
        ("- id: *nothing\n", r"line 1: no anchor before it defines `\*nothing`"),
        ("- &loop {id: a, x: *loop}\n", "no anchor before it"),
        ("tests: []\ntests: [{id: a}]\n", "given twice"),
        ("# nothing\n", "the file is empty"),
        ("- id: a\n- just words\n", "scenario 2, line 2: it is not"),
        ("- " + "[" * 500, "limit of 128 levels"),
    ],
    ids=lambda value: value[:30],
)
def test_unreadable_yaml_names_its_line(text, message):
    with fails("bad_input", f"^s.yaml.*{message}"):
        sl.rebuild(write(text), tools=[])


def renamed(text, rename):
    place = open_place(write(text), NOTHING_STORED)
    contents = [rename(place, scenario.content) for scenario in place.scenarios.values()]
    return place.editor.render([place.fit(content, {}) for content in contents])[PATH].data.decode()


def test_a_name_under_an_anchor_is_renamed_once_for_all_its_users():
    text = "- {id: a, tools: &t [x, 'x', \"x\"]}\n- {id: b, tools: *t}  # same\n"
    after = renamed(text, lambda place, content: place.rename_tools(content, {"x": "y"}, {}))
    assert after == text.replace("x", "y")


def test_a_new_name_is_quoted_if_it_would_read_as_something_else():
    rename = lambda place, content: place.rename_tools(content, {"x": "no", "z": "a: b"}, {})  # noqa: E731
    assert renamed("- {id: a, tools: [x, z]}\n", rename) == '- {id: a, tools: ["no", "a: b"]}\n'


def test_a_name_under_an_anchor_outside_the_cases_is_left_to_the_user():
    with fails("cannot_rename", "`&t`, outside the cases"):
        renamed(
            "usual: &t [x]\ntests:\n- {id: a, tools: *t}\n",
            lambda place, content: place.rename_tools(content, {"x": "y"}, {}),
        )


def test_a_json_rebuild_imports_no_yaml(project):
    program = (
        "import sys, scenario_ledger as sl; sl.rebuild('suite.json', tools=['find']);"
        "sys.exit('yaml' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", program]).returncode == 0
    assert project.names() == ["find"]
