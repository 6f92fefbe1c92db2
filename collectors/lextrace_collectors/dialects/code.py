"""Where in the app a step happened, by OpenTelemetry's present and earlier `code.*` names."""

from msgspec.structs import replace

from lextrace_collectors.dialects.values import count, first, label
from lextrace_collectors.model.code import Code
from lextrace_collectors.model.trace import Step


def read(step: Step) -> Step:
    attributes = step.span.attributes
    if not (file := label(first(attributes, "code.file.path", "code.filepath"))):
        return step
    function = label(first(attributes, "code.function.name", "code.function"))
    line = count(first(attributes, "code.line.number", "code.lineno"))
    return replace(step, code=Code(file, function, line))
