import re
import subprocess
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from scenario_ledger.rules.arguments import Signature
from support import write_json

ID = {"properties": {"id": {"type": "string"}}, "required": ["id"]}
NAME = {"properties": {"name": {"type": "string"}}, "required": ["name"]}


def one(schema):
    return {"properties": {"a": schema}}


@pytest.mark.parametrize(
    ("schema", "arguments"),
    [
        (None, {"anything": 1}),
        (ID, None),
        (ID | {"additionalProperties": True}, {"id": "1", "extra": 1}),
        ({"oneOf": [ID, NAME]}, {"name": "x"}),
        ({"$ref": "#/$defs/a~1b", "$defs": {"a/b": ID}}, {"id": "1"}),
        ({"$ref": "other.json#/x"}, {"anything": 1}),
        ({"$ref": "#/$defs/x", "$defs": {"x": {"$ref": "#/$defs/x"}}}, {"anything": 1}),
        (one({"type": "STRING", "nullable": True}), {"a": None}),
        (one({"type": "float"}), {"a": 1.5}),
        (one({"type": "integer", "maximum": 1}), {"a": 5}),
        (one({"required": True, "items": [1], "enum": 3, "properties": None}), {"a": {}}),
    ],
)
def test_what_fits(schema, arguments):
    assert Signature(schema).misfits(arguments) == []


@pytest.mark.parametrize(
    ("schema", "arguments", "problem"),
    [
        (ID, {"id": "1", "old": 1}, "no longer takes `old`"),
        (ID | {"additionalProperties": False}, {"id": "1", "old": 1}, "no longer takes `old`"),
        ({"type": "object", "properties": {}}, {"old": 1}, "no longer takes `old`"),
        ({"anyOf": [ID, NAME]}, {"id": "1", "old": 1}, "no longer takes `old`"),
        (ID, {}, "now requires `id`"),
        (one(ID), {"a": {}}, "now requires `a.id`"),
        ({"$ref": "#/definitions/x", "definitions": {"x": ID}}, {}, "now requires `id`"),
        (one({"type": "INTEGER"}), {"a": "1"}, "now takes integer for `a`"),
        (one({"items": {"type": "string"}}), {"a": ["x", 2]}, "now takes string for `a.1`"),
        (one({"enum": ["x"]}), {"a": "y"}, 'no longer accepts "y" for `a`'),
        ({"oneOf": [ID, NAME]}, {}, "no longer accepts this combination of arguments"),
    ],
)
def test_what_does_not(schema, arguments, problem):
    assert Signature(schema).misfits(arguments) == [problem]


DAY, TIME = ({"type": "string", "format": name} for name in ("date", "date-time"))
DATES = {"$defs": {"day": DAY, "time": TIME}}
EITHER = {"anyOf": [{"type": "string"}, {"type": "integer"}], "nullable": True}
INTO_EITHER = {"properties": {"a": {"$ref": "#/properties/b/anyOf/1"}, "b": EITHER}}


@pytest.mark.parametrize(
    ("schema", "good", "bad"),
    [
        (one({"oneOf": [DAY, TIME]}), "2030-01-02", 5),
        (
            one({"oneOf": [{"$ref": "#/$defs/day"}, {"$ref": "#/$defs/time"}]}) | DATES,
            "x",
            5,
        ),
        (one({"type": "string", "not": DAY}), "x", 5),
        (one({"type": "string", "if": DAY, "then": {"enum": ["2030-01-02"]}}), "x", 5),
        (one({"type": "array", "contains": {"type": "string"}, "minContains": 0}), [1], 5),
        (INTO_EITHER, 5, None),
        (one(EITHER), None, []),
    ],
)
def test_what_is_left_out_of_a_schema_makes_it_no_stricter(schema, good, bad):
    assert Signature(schema).misfits({"a": good}) == []
    assert Signature(schema).misfits({"a": bad}) != []


def test_a_new_description_is_no_new_signature():
    assert Signature(ID | {"description": "Reworded."}) == Signature(ID) != Signature(NAME)


DRAFT_7 = {"$schema": "http://json-schema.org/draft-07/schema#"}
DRAFT_4 = {"$schema": "http://json-schema.org/draft-04/schema#"}
TEXT, WHOLE = {"type": "string"}, {"type": "integer"}
TREE = {"properties": {"size": WHOLE, "child": {"$ref": "#"}}}
TO_ID = {"definitions": {"id": WHOLE}} | one({"$ref": "#/definitions/id", "type": "string"})
BY_KIND = one(TEXT) | {"if": one({"const": "gift"}), "then": ID}
BY_SIZE = one(WHOLE) | {"if": one({"minimum": 100}), "then": ID}
PAIR = one({"items": [WHOLE, TEXT]})


@pytest.mark.parametrize(
    ("schema", "good", "bad", "problem"),
    [
        (
            TREE,
            {"child": {"size": 1}},
            {"child": {"size": "1"}},
            "now takes integer for `child.size`",
        ),
        (
            DRAFT_7 | TREE,
            {"child": {"child": {}}},
            {"child": {"child": 1, "size": []}},
            "now takes integer for `child.size`",
        ),
        (DRAFT_7 | TO_ID, {"a": 1}, {"a": "1"}, "now takes integer for `a`"),
        (DRAFT_7 | PAIR, {"a": [1, "x"]}, {"a": [1, 2]}, "now takes string for `a.1`"),
        (PAIR, {"a": [1, "x", None]}, {"a": [1, 2]}, "now takes string for `a.1`"),
        (
            one({"prefixItems": [WHOLE]}),
            {"a": [1, "x"]},
            {"a": ["x"]},
            "now takes integer for `a.0`",
        ),
        (DRAFT_4 | one(WHOLE), {"a": 1}, {"a": 1.0}, "now takes integer for `a`"),
        (one(WHOLE), {"a": 1.0}, {"a": 1.5}, "now takes integer for `a`"),
        (one(WHOLE), {"a": 1}, {"a": True}, "now takes integer for `a`"),
        (BY_KIND, {"a": "gift", "id": "1"}, {"a": "gift"}, "now requires `id`"),
        (BY_SIZE, {"a": 5}, {"a": 500}, "now requires `id`"),
        (one(False), {}, {"a": 1}, "no longer takes `a`"),
        (one({"not": {"enum": ["x"]}}), {"a": "y"}, {"a": "x"}, 'no longer accepts "x" for `a`'),
        (
            {"oneOf": [ID, NAME]},
            {"id": "1"},
            {"id": "1", "name": "x"},
            "no longer accepts this combination of arguments",
        ),
        (
            one(TEXT) | {"dependentRequired": {"a": ["b"]}},
            {"a": "", "b": 1},
            {"a": ""},
            "now requires `b`",
        ),
        (
            DRAFT_7 | one(TEXT) | {"dependencies": {"a": ["b"]}},
            {"b": 1},
            {"a": ""},
            "now requires `b`",
        ),
        (
            one(TEXT) | {"patternProperties": {"^x_": WHOLE}},
            {"x_1": 1},
            {"y": 1},
            "no longer takes `y`",
        ),
        (
            one(ID | {"additionalProperties": False}),
            {"a": {"id": ""}},
            {"a": {"id": "", "b": 1}},
            "no longer takes `a.b`",
        ),
        (
            ID | {"unevaluatedProperties": False},
            {"id": "1"},
            {"id": "1", "b": 1},
            "no longer takes `b`",
        ),
        (
            one({"anyOf": [ID | {"type": "object"}, {"type": "null"}]}),
            {"a": None},
            {"a": {}},
            "now requires `a.id`",
        ),
        (one({"anyOf": [TEXT, WHOLE]}), {"a": 1}, {"a": []}, "now takes integer or string for `a`"),
        (
            one({"$ref": "#n"}) | {"$defs": {"x": WHOLE | {"$anchor": "n"}}},
            {"a": 1},
            {"a": ""},
            "now takes integer for `a`",
        ),
        (
            {"$ref": "#/components/schemas/title", "components": {"schemas": {"title": ID}}},
            {"id": ""},
            {},
            "now requires `id`",
        ),
        # Gemini's spellings
        (
            one({"type": "INTEGER", "enum": ["7", "9"]}),
            {"a": 7},
            {"a": 8},
            "no longer accepts 8 for `a`",
        ),
        (
            one({"ref": "#/defs/n", "nullable": True}) | {"defs": {"n": {"type": "INTEGER"}}},
            {"a": None},
            {"a": ""},
            "now takes integer for `a`",
        ),
        (
            one({"any_of": [{"type": "STRING"}], "min_length": "9"}),
            {"a": ""},
            {"a": 1},
            "now takes string for `a`",
        ),
        (
            ID | {"additional_properties": True, "enum": None},
            {"id": "", "b": 1},
            {},
            "now requires `id`",
        ),
        # Arguments may have the names of keywords.
        (
            {"properties": {"pattern": TEXT, "ref": TEXT, "default": TEXT}},
            {"pattern": "", "ref": ""},
            {"default": 1},
            "now takes string for `default`",
        ),
    ],
)
def test_a_schema_is_read_by_its_own_draft(schema, good, bad, problem):
    signature = Signature(schema)
    assert signature.misfits(good) == []
    assert signature.misfits(bad) == [problem]


@pytest.mark.parametrize(
    ("schema", "value"),
    [
        ({"pattern": "^(a+)+$"}, "a" * 60 + "!"),
        ({"oneOf": [{"pattern": r"\p{L}"}, WHOLE]}, "1"),
        ({"oneOf": [{"maximum": 5}, {"minimum": 6}]}, 3),
        ({"oneOf": [TEXT | {"maxLength": 1}, WHOLE]}, "long"),
        ({"not": {"pattern": "^x"}}, "x"),
        ({"format": "date", "minLength": 9}, "soon"),
        ({"uniqueItems": True, "maxItems": 1}, [1, 1]),
    ],
)
def test_bounds_and_patterns_make_no_misfit(schema, value):
    assert Signature(one(schema)).misfits({"a": value}) == []


def test_a_schema_that_lists_no_arguments_takes_any():
    assert Signature({"type": "object"}).misfits({"a": 1}) == []


def test_a_partial_call_may_leave_arguments_out_but_not_get_them_wrong():
    signature = Signature({"oneOf": [ID, NAME], **BY_KIND})
    assert signature.misfits({}) != []
    assert signature.misfits({}, partial=True) == []
    assert signature.misfits({"a": 1}, partial=True) == ["now takes string for `a`"]


def test_a_remembered_verdict_is_not_given_for_another_value():
    signature = Signature(one({"enum": ["x", 1, ["y"]]}))
    values = ["x", "p", "q", 1, True, ["y"], ["z"], "x"]
    assert [signature.misfits({"a": value}) for value in values] == [
        Signature(one({"enum": ["x", 1, ["y"]]})).misfits({"a": value}) for value in values
    ]
    assert signature.misfits({"a": "q"}) == ['no longer accepts "q" for `a`']


def test_another_document_is_never_fetched_and_the_rest_is_still_checked():
    elsewhere = write_json("id.json", WHOLE).resolve().as_uri()
    signature = Signature({"properties": {"a": {"$ref": elsewhere}, "b": WHOLE}})
    assert signature.misfits({"a": "x", "b": "x"}) == ["now takes integer for `b`"]
    assert signature.unchecked
    assert Signature(None).unchecked
    assert not Signature(TREE).unchecked


@pytest.mark.parametrize(
    ("schema", "unchecked"),
    [
        ({"$ref": "#/components/schemas/Order"}, True),
        ({"properties": {"a": {"$ref": "#/$defs/Gone"}}}, True),
        ({"properties": {"a": {"$ref": "#id"}}, "$defs": {"A": {"$anchor": "id"}}}, False),
        ({"properties": {"a": {"$ref": "urn:a"}}, "$defs": {"A": {"$id": "urn:a"}}}, False),
    ],
)
def test_a_reference_that_leads_nowhere_leaves_a_tool_unchecked(schema, unchecked):
    assert Signature(schema).unchecked == unchecked


def test_geminis_older_sdk_writes_type_with_an_underscore():
    signature = Signature({"type_": "OBJECT", "properties": {"a": {"type_": "STRING"}}})
    assert signature.misfits({"a": 1}) == ["now takes string for `a`"]


def test_references_that_fan_out_end():
    levels = {str(n): {"allOf": [{"$ref": f"#/$defs/{n + 1}"}] * 2} for n in range(40)}
    schema = {"properties": {"a": {"$ref": "#/$defs/0"}}, "$defs": levels | {"40": {}}}
    assert Signature(schema).misfits({"a": 1, "b": 1}) == ["no longer takes `b`"]


def test_comparing_signatures_loads_no_validator():
    program = (
        "import sys; from scenario_ledger.rules.arguments import Signature as S; "
        "assert S({'title': 'a'}) == S({'title': 'b'}) and not S({}).unchecked; "
        "assert 'jsonschema' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", program], check=True)


KEYWORDS = st.sampled_from(
    re.findall(
        r"\S+",
        "a type enum const required properties items prefixItems additionalProperties not if then "
        "anyOf oneOf allOf $ref ref $id id $defs $schema $anchor $dynamicRef pattern minimum "
        "multipleOf contains patternProperties dependencies dependentRequired propertyNames "
        "unevaluatedProperties unevaluatedItems nullable",
    )
)
LEAVES = st.sampled_from(
    [None, True, False, 0, 1.5, "a", "(", "#", "#/$defs/a", "#/enum/0", "//[", "object", "draft-04"]
)
ANY_JSON = st.recursive(
    LEAVES,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(KEYWORDS, inner),
    max_leaves=12,
)


@settings(max_examples=60, derandomize=True, database=None, deadline=None)
@given(st.dictionaries(KEYWORDS, ANY_JSON), ANY_JSON)
def test_a_malformed_schema_never_hides_an_unlisted_argument_or_crashes(schema, value):
    assert "no longer takes `b`" in Signature(one(schema)).misfits({"a": value, "b": 1})
    assert all(isinstance(problem, str) for problem in Signature(schema).misfits({"a": value}))
