import pytest

from scenario_ledger.rules.arguments import Signature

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


def test_a_new_description_is_no_new_signature():
    assert Signature(ID | {"description": "Reworded."}) == Signature(ID) != Signature(NAME)
