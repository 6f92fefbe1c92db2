import asyncio
import inspect
import sqlite3
from datetime import date

import pytest
from google import genai
from pydantic import BaseModel

from lextrace.envelope import use_metadata
from lextrace.tools import RetriesExhaustedError, SchemaError, corrections, guarded, rules
from tests.support.guard_events import guard_events
from tests.support.llm import Call, Reply, ScriptedModel


def find_case(number: str, limit: int = 1) -> str:
    """Find a judgment by its case number."""
    return f"found {number}"


def test_gemini_declares_the_same_tool_and_retries_after_a_refusal():
    tool = guarded(find_case, rules={"number": rules.case_number})
    calls = [Call("find_case", {"number": number}) for number in ("2019-12345", "2019다12345")]
    script = [*(Reply(calls=[call]) for call in calls), Reply("찾았습니다."), Reply("네.")]
    with ScriptedModel(*script) as llm, genai.Client(**llm.gemini) as client:
        for each in (tool, find_case):
            client.models.generate_content(model="m", contents="판례는?", config={"tools": [each]})
    first, second, third, unguarded = (request.body for request in llm.requests)
    assert first["tools"] == unguarded["tools"]
    assert inspect.signature(tool) == inspect.signature(find_case)
    results = [b["contents"][-1]["parts"][0]["functionResponse"] for b in (second, third)]
    assert "number: expected a case number" in results[0]["response"]["result"]
    assert results[1]["response"] == {"result": "found 2019다12345"}


def test_missing_and_invented_arguments_are_a_message_not_a_type_error():
    message = guarded(find_case)(numbr="2019다12345")
    assert "number: missing" in message
    assert "numbr: no such argument" in message


def test_a_coroutine_method_stays_one():
    class Library:
        @guarded(corrections={"article": corrections.integer})
        async def get_article(self, article: int, /, *, schema: str = "") -> tuple:
            return self, article

    library = Library()
    assert inspect.iscoroutinefunction(library.get_article)
    assert asyncio.run(library.get_article("750")) == (library, 750)
    assert "schema: expected a string" in asyncio.run(library.get_article(750, schema=1))


def test_objects_that_a_framework_built_reach_the_function_as_objects():
    class Party(BaseModel):
        name: str

    @guarded(corrections={"parties[].name": corrections.strip})
    def search(since: date, parties: list[Party]):
        return since, parties

    since = date(2020, 1, 1)
    assert search(since, [Party(name=" 갑 ")]) == (since, [Party(name="갑")])


def test_parameters_that_the_model_does_not_supply_are_skipped():
    def search(db: sqlite3.Connection, text: str):
        return db, text

    with pytest.raises(SchemaError, match="skip"):
        guarded(search)
    db = object()
    assert guarded(search, skip=["db"])(db, text="해고") == (db, "해고")


def test_each_consultation_has_its_own_bounded_retries():
    tool = guarded(find_case, max_retries=1)

    def attempt(correlation_id):
        with use_metadata(correlation_id=correlation_id):
            return tool(number=1)

    with guard_events() as events:
        attempt("a")
        attempt("b")
        with pytest.raises(RetriesExhaustedError, match="Do not try again"):
            attempt("a")
    assert [(e["action"], e["attempt"]) for e in events] == [
        ("refused", 1),
        ("refused", 1),
        ("gave_up", 2),
    ]


def test_a_default_of_none_passes_when_a_framework_fills_it_in():
    @guarded
    def search(text: str, court: str = None):  # noqa: RUF013
        return text, court

    assert search(text="해고", court=None) == ("해고", None)
    assert "text: expected a string; got null." in search(text=None)
