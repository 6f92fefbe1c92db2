"""JSON and XML as plain dictionaries and lists, in the shape that law.go.kr's JSON has."""

import json
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from xml.etree.ElementTree import Element


def parsed(value: object) -> object:
    """The data that a string of JSON or XML holds. Anything else is returned as it is."""
    if not isinstance(value, str):
        return value
    text = value.lstrip("\ufeff \t\r\n")
    try:
        if text.startswith(("{", "[", '"')):
            return json.loads(text)
        if text.startswith(("<?xml", "<법령", "<Law", "<Prec", "<Detc")):
            from defusedxml.ElementTree import fromstring

            root = fromstring(text)
            return {root.tag: _data(root)}
    except (ValueError, SyntaxError, RecursionError):
        return value
    return value


def _data(element: "Element") -> object:
    if len(element) == 0:
        return (element.text or "").strip()
    children: dict[str, list[object]] = {}
    for child in element:
        children.setdefault(child.tag, []).append(_data(child))
    return {tag: values[0] if len(values) == 1 else values for tag, values in children.items()}
