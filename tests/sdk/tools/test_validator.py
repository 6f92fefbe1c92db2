import copy
from datetime import date
from typing import Annotated, Literal

import pytest
from google.genai.types import FunctionDeclaration
from mcp.types import Tool
from pydantic import BaseModel, Field, field_validator

from lextrace.envelope import freeze
from lextrace.tools import Problem, SchemaError, ToolInputValidator, rules
from tests.support.llm import ScriptedModel
from tests.support.streams import ARTICLE

TORT = {"law": "민법", "article": 750}


class Period(BaseModel):
    start: date
    end: date | None = None


class Statute(BaseModel):
    kind: Literal["statute"]
    article: int


class Case(BaseModel):
    kind: Literal["case"]
    number: str


class Search(BaseModel):
    court: Literal["supreme", "high", "district"]
    limit: Annotated[int, Field(ge=1, le=50)] = 10
    period: Period | None = None
    citing: list[Statute | Case] = []
    labels: dict[str, str] = {}

    @field_validator("limit")
    @classmethod
    def whole_pages(cls, limit):
        if limit % 10:
            raise ValueError("expected a multiple of ten")
        return limit


def found(validator, arguments):
    if not isinstance(validator, ToolInputValidator):
        validator = ToolInputValidator(validator)
    return [(problem.field, problem.rule) for problem in validator.problems(arguments)]


def test_one_message_says_all_that_is_wrong():
    arguments = {
        "court": "Supreme Court",
        "limit": 500,
        "period": {"end": "2023-02-30", "strat": "2020-01-01"},
        "citing": [{"kind": "statute", "article": "750"}],
        "as_of": "2010",
    }
    before = copy.deepcopy(arguments)
    assert ToolInputValidator.from_model(Search).validate(arguments).splitlines() == [
        "Invalid call to Search. It was not run.",
        '- court: expected one of "supreme", "high", "district"; got "Supreme Court".'
        ' Did you mean "supreme"?',
        "- limit: expected at most 50; got 500.",
        '- period.end: expected a real calendar date as YYYY-MM-DD; got "2023-02-30".',
        "- period.start: missing; expected a string (a real calendar date as YYYY-MM-DD).",
        '- citing[0].article: expected an integer; got "750".',
        '- period.strat: no such argument (got "2020-01-01"); expected only "start", "end".'
        ' Did you mean "start"?',
        '- as_of: no such argument (got "2010"); expected only "court", "limit", "period",'
        ' "citing", "labels".',
        "Send the whole call again, corrected.",
    ]
    assert arguments == before


def test_valid_arguments_pass_as_a_dict_as_frozen_data_and_as_text():
    validator = ToolInputValidator(freeze(ARTICLE))
    forms = TORT, freeze(TORT), '{"law": "민법", "article": 750}', {**TORT, "article": 750.0}
    assert [validator.validate(form) for form in forms] == [None] * 4


def test_problems_are_data_too():
    schema = {**ARTICLE, "additionalProperties": False}
    assert ToolInputValidator(schema).problems({"law": "민법", "articel": 750}) == [
        Problem(("article",), "required", "an integer"),
        Problem(("articel",), "unknown", 'only "law", "article"', 750, "article"),
    ]


@pytest.mark.parametrize(
    ("arguments", "problem"),
    [
        ('{"law": "민법", "article": 75', ("", "json")),
        (None, ("", "type")),
        ([TORT], ("", "type")),
        ({**TORT, "article": True}, ("article", "type")),
        ({**TORT, "article": float("nan")}, ("article", "type")),
        ({**TORT, "law": object()}, ("law", "type")),
        ('{"law":' + "[" * 200 + "]" * 200 + "}", ("law", "depth")),
    ],
)
def test_arguments_that_are_not_what_json_can_mean_get_a_message(arguments, problem):
    assert found(ARTICLE, arguments) == [problem]


def test_a_message_stays_short_and_encodable_whatever_came():
    arguments = {f"{n}\n" * 500: "\ud800" * 500 for n in range(200)}
    message = ToolInputValidator(ARTICLE).validate(arguments)
    assert len(message.encode()) < 20_000
    assert message.splitlines()[-2] == "- and 152 more problems."
    assert len(message.splitlines()) == 53


A, B = ({"properties": {name: {}}, "required": [name]} for name in "ab")


@pytest.mark.parametrize(
    ("schema", "invented"),
    [
        ({"type": "object"}, []),
        ({"properties": {}}, ["a", "b"]),
        (A, ["b"]),
        ({**A, "additionalProperties": True}, []),
        ({**A, "additionalProperties": {"type": "integer"}}, []),
        ({**A, "patternProperties": {"^b": {}}}, []),
        ({**A, "unevaluatedProperties": False}, ["b"]),
        ({"allOf": [A, B]}, []),
        ({"anyOf": [A, B]}, []),
        ({"anyOf": [A, {"type": "object"}]}, []),
        ({**A, "if": A, "then": B}, []),
        ({"$ref": "#/$defs/a", "$defs": {"a": A}}, ["b"]),
    ],
)
def test_an_argument_is_invented_if_no_part_of_the_schema_admits_it(schema, invented):
    assert found(schema, {"a": 1, "b": 2}) == [(name, "unknown") for name in invented]


def test_invented_arguments_can_be_allowed():
    assert ToolInputValidator(A, allow_unknown=True).validate({"a": 1, "b": 2}) is None


@pytest.mark.parametrize(
    ("schema", "value", "expected"),
    [
        ({"anyOf": [{"type": "integer"}, {"type": "null"}]}, "1", "an integer or null"),
        ({"type": "INTEGER", "nullable": True}, "1", "an integer or null"),
        ({"type": "integer", "minimum": 1}, "1", "an integer (at least 1)"),
        ({"minimum": 1, "exclusiveMinimum": True}, 1, "more than 1"),
        ({"pattern": r"^\p{Hangul}+$"}, "law", r"text matching ^\p{Hangul}+$"),
        ({"uniqueItems": True}, [{"a": 1}, {"a": True}, {"a": 1.0}], "no repeated items"),
        ({"anyOf": [A, B]}, {}, "x.a as a value, or x.b as a value"),
        ({"oneOf": [{"const": "a"}, {"const": "b"}]}, "c", 'exactly "a" or exactly "b"'),
        ({"enum": [1, 2]}, True, "one of 1, 2"),
        (False, 1, "no value here"),
    ],
)
def test_what_was_expected_is_said_in_words(schema, value, expected):
    [problem] = ToolInputValidator({"properties": {"x": schema}}).problems({"x": value})
    assert (problem.field, problem.expected, problem.got) == ("x", expected, value)


def test_a_models_own_validators_and_free_mappings_are_respected():
    validator = ToolInputValidator.from_model(Search)
    assert validator.validate({"court": "high", "labels": {"any": "thing"}, "period": None}) is None
    message = validator.validate({"court": "high", "limit": 7})
    assert "- limit: expected a multiple of ten; got 7." in message


def get_article(law: "str", article: Annotated[int, Field(gt=0)], page: int = Field(1)): ...


@pytest.mark.parametrize(
    "build",
    [
        lambda: ToolInputValidator.from_function(get_article),
        *(
            lambda tool=tool: ToolInputValidator.from_tool(tool)
            for tool in (
                Tool(name="get_article", input_schema=ARTICLE),
                {"name": "get_article", "inputSchema": ARTICLE},
                {"name": "get_article", "input_schema": ARTICLE},
                {"type": "function", "function": {"name": "get_article", "parameters": ARTICLE}},
                FunctionDeclaration(name="get_article", parameters=ARTICLE),
            )
        ),
    ],
)
def test_every_source_gives_the_same_checks(build):
    validator = build()
    assert (validator.name, validator.validate(TORT)) == ("get_article", None)
    assert sorted(found(validator, {"article": "750", "x": 1})) == [
        ("article", "type"),
        ("law", "required"),
        ("x", "unknown"),
    ]


def test_rules_run_on_fields_items_and_the_whole_once_their_schema_is_met():
    def ordered(period):
        return "end is before start" if period["end"] < period["start"] else None

    validator = ToolInputValidator.from_model(
        Search,
        rules={
            "period": ordered,
            "citing[].number": rules.case_number,
            "": lambda call: None if "period" in call else "give a period",
        },
    )
    citing = [{"kind": "case", "number": number} for number in ("2019다12345", "12345")]
    backwards = {"start": "2021-01-01", "end": "2020-01-01"}
    assert found(validator, {"court": "x", "period": backwards, "citing": citing}) == [
        ("court", "enum"),
        ("citing[1].number", "custom"),
        ("period", "custom"),
    ]
    assert found(validator, {"court": "high", "period": {}}) == [("period.start", "required")]
    assert "- arguments: give a period." in validator.validate({"court": "high"})


def test_a_rule_that_could_never_refuse_is_an_error():
    with pytest.raises(SchemaError, match="'artcle'"):
        ToolInputValidator(ARTICLE, rules={"artcle": rules.article_number})
    with pytest.raises(TypeError, match="None or a message"):
        ToolInputValidator(ARTICLE, rules={"law": str.isascii}).validate(TORT)


DOUBLING = {str(n): {"allOf": [{"$ref": f"#/$defs/{n + 1}"}] * 2} for n in range(40)} | {"40": {}}


@pytest.mark.parametrize(
    ("schema", "cause"),
    [
        ({"properties": {"x": {"type": "int"}}}, "properties.x.type"),
        ({"required": "x"}, "required"),
        ({"name": "get_article", "parameters": ARTICLE}, "from_tool"),
        ({"$ref": "#/$defs/lost"}, "not in the schema"),
        ({"$ref": "#/required", "required": ["x"]}, "cannot be used"),
        ({"$ref": "#"}, "its own"),
        ({"properties": {"x": {"pattern": "("}}}, "cannot be used"),
        ({"properties": {"x": {"pattern": "^(a|aa)+$"}}}, "ran for more"),
        ({"$ref": "#/$defs/0", "$defs": DOUBLING}, "ran for more"),
    ],
)
def test_a_faulty_schema_is_not_blamed_on_the_model(schema, cause):
    with pytest.raises(SchemaError, match=cause):
        ToolInputValidator(schema).validate({"x": "a" * 80 + "!"})


def test_a_remote_reference_is_never_fetched(tmp_path):
    (tmp_path / "schema.json").write_text("{}")
    with ScriptedModel() as server:
        connections = []
        server.verify_request = lambda _request, address: connections.append(address)
        for address in (f"{server.url}/schema.json", (tmp_path / "schema.json").as_uri()):
            with pytest.raises(SchemaError, match="none is ever fetched"):
                ToolInputValidator({"$ref": address}).validate({})
    assert connections == []
