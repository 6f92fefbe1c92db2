"""Schemas mean what their makers say."""

import pytest
from google.genai import types

from lextrace.tools import ToolInputValidator

PET = {"type": "OBJECT", "properties": {"name": {"type": "STRING"}}}
UNION = [{"type": "INTEGER"}, {"type": "STRING"}]


@pytest.mark.parametrize(
    ("schema", "valid", "invalid"),
    [
        ({"multipleOf": 0.01}, [19.99, 0.07, 10**400], [19.995]),
        ({"type": "INTEGER", "enum": ["101"]}, [101], ["101", 102]),
        ({"type": "OBJECT", "any_of": UNION, "nullable": True}, [5, "a", None], [[], 1.5]),
        ({"anyOf": UNION, "nullable": True}, [None, 5], [{}]),
        ({"type": "ARRAY", "max_items": 1, "minItems": "1"}, [[1]], [[], [1, 2]]),
        ({"ref": "#/defs/Pet"}, [{"name": "a"}], [{"name": 1}, {"age": 1}, None]),
        ({"ref": "#/defs/Pet", "nullable": True}, [{"name": "a"}, None], [{"name": 1}]),
        ({"type": "TYPE_UNSPECIFIED"}, [1, "a"], []),
        ({"pattern": "^[0-9]{4}$"}, ["2024"], ["2024\n"]),
        ({"pattern": r"^\d[\d$]\$$"}, ["12$", "1$$"], ["１2$", "1２$"]),
        ({"pattern": r"^\w+\u{BC95}$"}, ["민법"], ["민 법"]),
        ({"pattern": r"^[.-\d]+[\s-a]$"}, ["1.-5-"], ["１-", "1b"]),
        ({"pattern": r"^(?<n>\d)[^]\k<n>$"}, ["1\n1"], ["1-2"]),
        (types.Schema(type="INTEGER", minimum=1).model_dump(), [1], [0, None]),
        ({"const": None}, [None], [1]),
        ({"dependencies": {"from": ["to"]}}, [{"from": 1, "to": 2}], [{"from": 1}]),
    ],
)
def test_a_schema_takes_and_refuses_what_its_maker_means(schema, valid, invalid):
    validator = ToolInputValidator({"properties": {"x": schema}, "defs": {"Pet": PET}})
    passed = [value for value in valid + invalid if validator.validate({"x": value}) is None]
    assert passed == valid


def test_google_genais_own_declaration_of_a_union_takes_each_member():
    def get_article(article: int | str | None): ...

    declared = types.FunctionDeclaration.from_callable_with_api_option(
        callable=get_article, api_option="VERTEX_AI", use_json_schema=False
    )
    validator = ToolInputValidator.from_tool(declared)
    assert [bool(validator.problems({"article": v})) for v in (5, "3의2", None, [])] == [
        *(False, False, False, True)
    ]


def test_a_built_in_tool_takes_the_arguments_that_its_provider_defines():
    bash = ToolInputValidator.from_tool({"type": "bash_20250124", "name": "bash"})
    bare = ToolInputValidator.from_tool({"type": "function", "name": "now"})
    assert bash.validate({"command": "ls"}) is None
    assert "no such argument" in bare.validate({"command": "ls"})


ARTICLE = {"type": "object", "properties": {"article": {"type": "integer"}}}
SPEC = {"name": "get_article", "inputSchema": {"json": ARTICLE}}


@pytest.mark.parametrize(
    "tool", [SPEC, {"toolSpec": SPEC}, {"name": "get_article", "params_json_schema": ARTICLE}]
)
def test_a_definition_gives_its_schema_wherever_its_maker_keeps_it(tool):
    validator = ToolInputValidator.from_tool(tool)
    assert [bool(validator.problems({"article": v})) for v in (750, "many")] == [False, True]
