"""Guard a plain function that a model calls."""

import functools
import inspect
import threading
from collections.abc import Callable, Collection, Mapping
from typing import Any, TypeVar, overload

from lextrace._json import same
from lextrace._signature import read_signature
from lextrace.envelope import current_metadata
from lextrace.tools._gate import MAX_RETRIES, CountingGate
from lextrace.tools._reading import read_arguments
from lextrace.tools._validator import Corrections, Rules, ToolInputValidator

Tool = TypeVar("Tool", bound=Callable[..., Any])


@overload
def guarded(function: Tool, /, **options: Any) -> Tool: ...
@overload
def guarded(
    *,
    validator: ToolInputValidator | None = ...,
    rules: Rules | None = ...,
    corrections: Corrections | None = ...,
    skip: Collection[str] = ...,
    max_retries: int = ...,
) -> Callable[[Tool], Tool]: ...
def guarded(function: Any = None, /, **options: Any) -> Any:
    """Return the refusal in place of running the function on invalid arguments.

    The function keeps its name, signature and docstring, from which SDKs declare the tool.

    >>> @guarded
    ... def get_article(article: int) -> str: ...
    >>> get_article(article="750").splitlines()[0]
    'Invalid call to get_article. It was not run.'
    """
    return _guard(function, **options) if function else functools.partial(_guard, **options)


def _guard(
    function: Callable[..., Any],
    *,
    validator: ToolInputValidator | None = None,
    rules: Rules | None = None,
    corrections: Corrections | None = None,
    skip: Collection[str] = (),
    max_retries: int = MAX_RETRIES,
) -> Callable[..., Any]:
    if validator and (rules or corrections):
        raise ValueError("give rules and corrections to the validator, not beside it")
    signature = read_signature(function)
    unchecked = {*skip, *({"self", "cls"} & set(list(signature.parameters)[:1]))}
    checker = validator or ToolInputValidator.from_function(
        function, skip=unchecked, rules=rules, corrections=corrections
    )
    gate = CountingGate(max_retries)
    # Some frameworks fill in the defaults, and `law: str = None` does not meet its own hint.
    optional = {name for name, each in signature.parameters.items() if each.default is None}
    optional -= set(checker.schema.get("required", ()))
    positional = [
        name
        for name, each in signature.parameters.items()
        if each.kind in (each.POSITIONAL_ONLY, each.POSITIONAL_OR_KEYWORD)
    ]

    def prepare(args: tuple[Any, ...], kwargs: dict[str, Any]) -> str | Callable[[], Any]:
        given = dict(**dict(zip(positional, args, strict=False)), **kwargs)
        kept = {n: v for n, v in given.items() if n in unchecked or (v is None and n in optional)}
        sent = {name: value for name, value in given.items() if name not in kept}
        caller = current_metadata().correlation_id or threading.get_ident()
        corrected, refusal = gate.admit(caller, function.__name__, checker, sent)
        if refusal:
            return refusal
        final = kept | _merged(sent, corrected)
        leading = [final.pop(name) for name in positional[: len(args)]]
        return functools.partial(function, *leading, *args[len(positional) :], **final)

    @functools.wraps(function)
    def call(*args: Any, **kwargs: Any) -> Any:
        prepared = prepare(args, kwargs)
        return prepared if isinstance(prepared, str) else prepared()

    @functools.wraps(function)
    async def acall(*args: Any, **kwargs: Any) -> Any:
        prepared = prepare(args, kwargs)
        return prepared if isinstance(prepared, str) else await prepared()

    return acall if inspect.iscoroutinefunction(function) else call


def _merged(sent: Mapping[str, Any], corrected: Mapping[str, Any]) -> dict[str, Any]:
    """The corrected arguments, in the caller's own objects wherever nothing changed."""
    read = read_arguments(sent)
    return {
        name: _restored(sent[name], read[name], value)
        if isinstance(read, dict) and name in read
        else value
        for name, value in corrected.items()
    }


def _restored(original: Any, read: Any, corrected: Any) -> Any:
    if same(read, corrected):
        return original
    if hasattr(original, "model_validate"):
        return original.model_validate(corrected)
    if isinstance(original, list) and isinstance(corrected, list) and len(read) == len(corrected):
        return list(map(_restored, original, read, corrected))
    return corrected
