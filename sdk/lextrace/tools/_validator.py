"""Check a tool's arguments, and tell the model all that it must mend at once."""

import json
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from typing import Any

from typing_extensions import Self

from lextrace._json import same
from lextrace._report import declare_names, report
from lextrace.envelope import thaw
from lextrace.tools._errors import SchemaError
from lextrace.tools._problems import Path, Problem, field_name, refusal, show
from lextrace.tools._reading import read_arguments
from lextrace.tools.corrections import Change, Corrected, Correction
from lextrace.tools.rules import Rule

Rules = Mapping[str, Rule | Sequence[Rule]]
Corrections = Mapping[str, Correction | Sequence[Correction]]


class ToolInputValidator:
    """Holds a tool's arguments to its JSON Schema and to your own rules.

    `rules` and `corrections` are keyed by field: `"law"`, `"filter.date"`, `"ids[]"` for each
    item of an array, or `""` for the arguments as a whole.

    >>> validator = ToolInputValidator({"properties": {"article": {"type": "integer"}}})
    >>> validator.validate({"article": 750}) is None
    True
    >>> validator.validate({"article": "750"}).splitlines()[1]
    '- article: expected an integer; got "750".'
    """

    def __init__(
        self,
        schema: Mapping[str, Any],
        *,
        name: str | None = None,
        rules: Rules | None = None,
        corrections: Corrections | None = None,
        allow_unknown: bool = False,
    ) -> None:
        from lextrace.tools._schema import compiled  # A stream without tools never needs it.

        if not isinstance(schema, Mapping):
            raise SchemaError(f"a JSON Schema is a mapping, not a {type(schema).__name__}")
        if isinstance(schema.get("name"), str) and {"parameters", "input_schema"} & set(schema):
            raise SchemaError("this is a tool's definition, not its schema; use from_tool")
        try:
            text = json.dumps(schema, default=dict)
        except (TypeError, ValueError, RecursionError) as error:
            raise SchemaError(f"the schema is not JSON: {error}") from error
        self.name = name
        self._schema = compiled(text)
        declare_names(text)
        self._allow_unknown = allow_unknown
        self._rules = self._by_field(rules)
        self._corrections = self._by_field(corrections)
        self._own_check: Callable[[Any], list[Problem]] | None = None

    @classmethod
    def from_function(
        cls, function: Callable[..., Any], *, skip: Collection[str] = (), **options: Any
    ) -> Self:
        """From a function's signature and type hints, less the parameters in `skip`."""
        from lextrace.tools._sources import function_schema

        return cls(function_schema(function, skip), **{"name": function.__name__, **options})

    @classmethod
    def from_model(cls, model: Any, **options: Any) -> Self:
        """From a Pydantic model, whose own validators run once the schema is met."""
        from lextrace.tools._sources import model_check

        validator = cls(model.model_json_schema(), **{"name": model.__name__, **options})
        validator._own_check = model_check(model)
        return validator

    @classmethod
    def from_tool(cls, tool: Any, **options: Any) -> Self:
        """From an MCP or LangChain tool, or an OpenAI, Anthropic, Gemini or Bedrock definition."""
        from lextrace.tools._sources import tool_schema

        name, schema = tool_schema(tool)
        return cls(schema, **{"name": name, **options})

    @property
    def schema(self) -> dict[str, Any]:
        """A copy of the JSON Schema, to offer to the model."""
        return dict(thaw(self._schema.root))

    def validate(self, arguments: Any) -> str | None:
        """None, or one message from which the model can mend its call."""
        problems = self.problems(arguments)
        return refusal(self.name, problems) if problems else None

    def problems(self, arguments: Any) -> list[Problem]:
        """All that is wrong with a mapping of arguments, or with their JSON text."""
        from lextrace.tools._explain import schema_problems

        data = read_arguments(arguments)
        if isinstance(data, Problem):
            return [data]
        problems = schema_problems(self._schema, data, allow_unknown=self._allow_unknown)
        if self._own_check and not problems:
            problems = self._own_check(data)
        # A rule may rely on the schema, so it sees only values that meet theirs.
        wrong = {p.path[:n] for p in problems for n in range(len(p.path) + 1)}
        mistyped = {p.path for p in problems if p.rule == "type"}
        for steps, rule in self._rules:
            for path, holder, key in _find([data], 0, steps):
                if path in wrong or any(path[:n] in mistyped for n in range(len(path))):
                    continue
                if holder[key] is not None and (message := _verdict(rule, holder[key])):
                    problems.append(Problem(path, "custom", message, holder[key]))
                    wrong.update(path[:n] for n in range(len(path) + 1) if path)
        return problems

    def correct(self, arguments: Any) -> Corrected:
        """Apply the declared corrections to a copy, report each change, and validate again."""
        corrected, changes = self._apply_corrections(arguments, self.name, None)
        return Corrected(corrected, changes, self.validate(corrected))

    def _apply_corrections(
        self, arguments: Any, tool: str | None, call_id: str | None
    ) -> tuple[Any, tuple[Change, ...]]:
        top = [read_arguments(arguments)]
        if isinstance(top[0], Problem):
            return arguments, ()
        changes = []
        for steps, correction in self._corrections:
            for path, holder, key in _find(top, 0, steps):
                before = holder[key]
                if before is not None and not same(after := correction(thaw(before)), before):
                    holder[key] = thaw(after)
                    label = getattr(correction, "__name__", type(correction).__name__)
                    changes.append(Change(field_name(path), before, after, label))
        for change in changes:
            report(
                "tool_input",
                "corrected",
                tool=tool,
                call_id=call_id,
                field=change.field,
                before=show(change.before, 2000),
                after=show(change.after, 2000),
                correction=change.correction,
            )
        return top[0], tuple(changes)

    def _by_field(self, declared: Rules | None) -> list[tuple[list[str], Callable[[Any], Any]]]:
        from lextrace.tools._schema import using_schema

        found = []
        for field, functions in (declared or {}).items():
            steps = [step for step in field.replace("[]", ".[]").split(".") if step]
            with using_schema():
                exists = self._schema.may_hold(steps)
            if not exists:  # Or a misspelt rule would never run.
                raise SchemaError(f"a rule or correction names {field!r}, which the schema lacks")
            for function in [functions] if callable(functions) else functions:
                if not callable(function):
                    raise TypeError(f"{field!r} needs a function, not {function!r}")
                found.append((steps, function))
        return sorted(found, key=lambda each: -len(each[0]))


def _verdict(rule: Rule, value: Any) -> str | None:
    message = rule(thaw(value))
    if message is not None and not isinstance(message, str):
        raise TypeError(f"the rule {rule!r} returned {message!r}; return None or a message")
    return message


def _find(
    holder: Any, key: Any, steps: Sequence[str], path: Path = ()
) -> Iterator[tuple[Path, Any, Any]]:
    """Each place, as a container and a key, that `steps` lead to from `holder[key]`."""
    value = holder[key]
    if not steps:
        yield path, holder, key
    elif steps[0] == "[]" and isinstance(value, list):
        for index in range(len(value)):
            yield from _find(value, index, steps[1:], (*path, index))
    elif isinstance(value, dict) and steps[0] in value:
        yield from _find(value, steps[0], steps[1:], (*path, steps[0]))
