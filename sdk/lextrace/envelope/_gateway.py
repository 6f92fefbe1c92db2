"""The boundary at which a metadata context is checked, whole and once."""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from typing import Any, overload
from weakref import WeakValueDictionary

from lextrace._report import report
from lextrace.envelope.message import Envelope
from lextrace.envelope.metadata import Metadata, MetadataError, current_metadata

Rule = Callable[[Any], str | None] | Collection[Any]


class Gateway:
    """Admits a context that has every required field and breaks no rule.

    A rule is the values that a field may have, or a function that returns None or what is wrong.
    It applies when the field is present. `gateway.route` names a field inside a field.

    >>> Gateway(require=["correlation_id"]).admit({"correlation_id": "c1"})
    {'correlation_id': 'c1'}
    """

    def __init__(
        self,
        require: Iterable[str] = (),
        *,
        rules: Mapping[str, Rule] | None = None,
        name: str | None = None,
    ) -> None:
        self._required = (require,) if isinstance(require, str) else tuple(require)
        self._rules = {field: _as_function(rule) for field, rule in (rules or {}).items()}
        self._name = name
        self._admitted: WeakValueDictionary[int, Metadata] = WeakValueDictionary()

    @overload
    def admit(self, subject: Envelope) -> Envelope: ...
    @overload
    def admit(self, subject: Mapping[str, Any] | None = None) -> Metadata: ...
    def admit(self, subject: Envelope | Mapping[str, Any] | None = None) -> Envelope | Metadata:
        """Return the envelope or context (the current one by default), or raise `MetadataError`.

        A plain mapping is frozen first, so what is returned is what was checked.
        """
        if isinstance(subject, Envelope):
            self.admit(subject.metadata)
            return subject
        metadata = current_metadata() if subject is None else Metadata.of(subject)
        if self._admitted.get(id(metadata)) is not metadata:
            if problems := dict(self._problems(metadata)):
                for field in problems:
                    report("gateway", "refused", gateway=self._name, field=field)
                raise MetadataError(problems)
            self._admitted[id(metadata)] = metadata
            report("gateway", "admitted", gateway=self._name)
        return metadata

    def _problems(self, metadata: Metadata) -> Iterator[tuple[str, str]]:
        for field in dict.fromkeys([*self._required, *self._rules]):
            value = _look_up(metadata, field)
            blank = value is None or (isinstance(value, str) and not value.strip())
            if blank and field in self._required:
                yield field, "is missing" if value is None else "is blank"
            elif value is not None and field in self._rules:
                problem = self._rules[field](value)
                if not isinstance(problem, str | None):
                    raise TypeError(f"the rule for {field} must return None or a message")
                if problem is not None:
                    yield field, problem


def _as_function(rule: Rule) -> Callable[[Any], str | None]:
    if callable(rule):
        return rule
    allowed = [rule] if isinstance(rule, str) else list(rule)
    return lambda value: None if value in allowed else f"is {value!r}, not one of {allowed}"


def _look_up(fields: Any, path: str) -> Any:
    if not isinstance(fields, Mapping):
        return None
    if path in fields or "." not in path:
        return fields.get(path)
    first, rest = path.split(".", 1)
    return _look_up(fields.get(first), rest)
