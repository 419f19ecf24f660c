"""The languages that are read. Each is a grammar, and a table of what its nodes are called."""

from collections.abc import Mapping
from functools import cache
from importlib import import_module
from typing import NamedTuple

from tree_sitter import Language as Grammar
from tree_sitter import Parser

from scenario_ledger.scanning.outline import word_set


class Language(NamedTuple):
    """A node that the table does not name stands for whatever is inside it."""

    grammar: str  # module:function
    strings: frozenset[str]
    names: frozenset[str]
    members: Mapping[str, tuple[str, str]]  # `a.b`: the fields of a and of b
    lists: frozenset[str]
    records: frozenset[str]
    typed: Mapping[str, tuple[str, str]]  # `T{...}`: the fields of the type and of the body
    pairs: Mapping[str, tuple[str, str]]  # a key and its value, or an assignment
    calls: Mapping[str, tuple[str, str]]  # the fields of what is called and of the arguments
    operators: frozenset[str]
    functions: frozenset[str]
    classes: frozenset[str]
    decorators: frozenset[str]
    ignored: frozenset[str]  # comments, imports and types


PYTHON = Language(
    grammar="tree_sitter_python:language",
    strings=word_set("string concatenated_string"),
    names=word_set("identifier integer float true false none"),
    members={"attribute": ("object", "attribute"), "subscript": ("value", "subscript")},
    lists=word_set("list tuple set expression_list"),
    records=word_set("dictionary"),
    typed={},
    pairs={
        "pair": ("key", "value"),
        "keyword_argument": ("name", "value"),
        "assignment": ("left", "right"),
        "augmented_assignment": ("left", "right"),
        "for_statement": ("left", "right"),
    },
    calls={"call": ("function", "arguments")},
    operators=word_set(
        "comparison_operator boolean_operator binary_operator not_operator assert_statement "
        "list_comprehension set_comprehension dictionary_comprehension generator_expression"
    ),
    functions=word_set("function_definition lambda"),
    classes=word_set("class_definition"),
    decorators=word_set("decorator"),
    ignored=word_set("comment import_statement import_from_statement type"),
)

JAVASCRIPT = Language(
    grammar="tree_sitter_javascript:language",
    strings=word_set("string template_string"),
    names=word_set(
        "identifier property_identifier shorthand_property_identifier this super number true "
        "false null undefined"
    ),
    members={
        "member_expression": ("object", "property"),
        "subscript_expression": ("object", "index"),
    },
    lists=word_set("array"),
    records=word_set("object"),
    typed={},
    pairs={
        "pair": ("key", "value"),
        "variable_declarator": ("name", "value"),
        "assignment_expression": ("left", "right"),
        "field_definition": ("property", "value"),
        "public_field_definition": ("name", "value"),
        "enum_assignment": ("name", "value"),
    },
    calls={
        "call_expression": ("function", "arguments"),
        "new_expression": ("constructor", "arguments"),
    },
    operators=word_set("binary_expression unary_expression"),
    functions=word_set(
        "function_declaration function_expression generator_function_declaration arrow_function "
        "method_definition"
    ),
    classes=word_set("class_declaration abstract_class_declaration class enum_declaration"),
    decorators=word_set("decorator"),
    ignored=word_set(
        "comment import_statement type_annotation type_arguments interface_declaration "
        "type_alias_declaration regex jsx_element jsx_self_closing_element"
    ),
)
TYPESCRIPT = JAVASCRIPT._replace(grammar="tree_sitter_typescript:language_typescript")
TSX = JAVASCRIPT._replace(grammar="tree_sitter_typescript:language_tsx")

GO = Language(
    grammar="tree_sitter_go:language",
    strings=word_set("interpreted_string_literal raw_string_literal"),
    names=word_set("identifier field_identifier int_literal true false nil"),
    members={"selector_expression": ("operand", "field")},
    lists=frozenset(),
    records=word_set("literal_value"),
    typed={"composite_literal": ("type", "body")},
    pairs={
        "keyed_element": ("key", "value"),
        "const_spec": ("name", "value"),
        "var_spec": ("name", "value"),
        "short_var_declaration": ("left", "right"),
        "assignment_statement": ("left", "right"),
    },
    calls={"call_expression": ("function", "arguments")},
    operators=word_set("binary_expression"),
    functions=word_set("function_declaration method_declaration func_literal"),
    classes=frozenset(),
    decorators=frozenset(),
    ignored=word_set("comment import_declaration type_declaration"),
)

RUST = Language(
    grammar="tree_sitter_rust:language",
    strings=word_set("string_literal raw_string_literal"),
    names=word_set("identifier field_identifier self integer_literal boolean_literal"),
    members={"field_expression": ("value", "field"), "scoped_identifier": ("path", "name")},
    lists=word_set("array_expression tuple_expression"),
    records=word_set("field_initializer_list"),
    typed={"struct_expression": ("name", "body")},
    pairs={
        "field_initializer": ("field", "value"),
        "let_declaration": ("pattern", "value"),
        "const_item": ("name", "value"),
        "static_item": ("name", "value"),
    },
    calls={
        "call_expression": ("function", "arguments"),
        "macro_invocation": ("macro", ""),
        "attribute": ("", "arguments"),
    },
    operators=word_set("binary_expression unary_expression"),
    functions=word_set("function_item closure_expression"),
    classes=word_set("impl_item struct_item"),
    decorators=word_set("attribute_item"),
    ignored=word_set("line_comment block_comment use_declaration enum_item type_arguments"),
)

LANGUAGES = {
    ".py": PYTHON,
    **dict.fromkeys((".js", ".jsx", ".mjs", ".cjs"), JAVASCRIPT),
    **dict.fromkeys((".ts", ".mts", ".cts"), TYPESCRIPT),
    ".tsx": TSX,
    ".go": GO,
    ".rs": RUST,
}


@cache
def parser_for(grammar: str) -> Parser:
    module, _, function = grammar.partition(":")
    return Parser(Grammar(getattr(import_module(module), function)()))
