"""Ways to damage bytes, text and JSON."""

import json
from contextlib import suppress

# Stand-ins for what `json.dumps` cannot write.
RAW = {"<long>": "9" * 5000, "<deep>": "[" * 600 + "]" * 600, "<deeper>": "[" * 3000 + "]" * 3000}
ODD_VALUES = [
    *(None, True, False, 0, -1, 1.5, 2**31, 2**63, 10**30, 1e308, float("inf"), float("nan")),
    *("", " ", "x", "0", "-1", "²", "\0", "\ud83d", "{", "null", "9" * 5000, *RAW),
    *([], {}, [None], [[]], [{}], ["x"], [1], {"x": None}, {"type": []}, {"content": {}}),
]
ODD_TEXT = [
    *'\n\r\t \0"\\{}[]()<>:,.-#*&!|0²①㉑\ufeff\u2028\u0301',
    *("\r\n", "\n\n", "---", "\\ud83d", "9" * 30, "9" * 5000, "[" * 3000),
]


def dumps(value):
    text = json.dumps(value, ensure_ascii=False)
    for name, raw in RAW.items():
        text = text.replace(f'"{name}"', raw)
    return text


def encoded(text):
    return text.encode(errors="backslashreplace")


def spliced(rng, data, pieces):
    """Text or bytes with a few stretches dropped, repeated or replaced."""
    for _ in range(rng.randint(1, 4)):
        start = rng.randint(0, len(data))
        end = start + rng.choice((0, 0, 1, 1, 4, 40, len(data)))
        middle = rng.choice((data[:0], data[start:end] * 2, *rng.choices(pieces, k=3)))
        data = data[:start] + middle + data[end:]
    return data


def damaged(rng, data):
    return spliced(rng, data, [*map(encoded, ODD_TEXT), *(rng.randbytes(1) for _ in range(30))])


def places(value):
    if isinstance(value, dict | list):
        for key in value if isinstance(value, dict) else range(len(value)):
            yield value, key
            yield from places(value[key])


def reshaped(rng, value, changes=1):
    """A copy with values dropped, swapped or of another type, also in JSON held as text."""
    root = [json.loads(json.dumps(value))]
    spots = list(places(root))
    holding_json = [(h, k) for h, k in spots if isinstance(h[k], str) and h[k][:1] in ("{", "[")]
    for _ in range(changes):
        with suppress(LookupError, ValueError, TypeError, RecursionError):  # Changed already.
            if holding_json and rng.random() < 0.6:
                holder, key = rng.choice(holding_json)
                holder[key] = dumps(reshaped(rng, json.loads(holder[key])))
                continue
            (holder, key), (other, other_key) = rng.choices(spots, k=2)
            if holder is not root and rng.random() < 0.2:
                del holder[key]
            elif isinstance(holder[key], str) and rng.random() < 0.2:
                holder[key] = spliced(rng, holder[key], ODD_TEXT)
            elif key == "value" and rng.random() < 0.8:
                holder[key] = attribute_value(rng.choice(ODD_VALUES))
            else:
                new = rng.choice((other[other_key], [holder[key]], *rng.choices(ODD_VALUES, k=4)))
                holder[key] = json.loads(json.dumps(new))
    return root[0]


def attribute_value(value):
    if isinstance(value, list):
        return {"arrayValue": {"values": list(map(attribute_value, value))}}
    if isinstance(value, dict):
        pairs = [{"key": key, "value": attribute_value(item)} for key, item in value.items()]
        return {"kvlistValue": {"values": pairs}}
    kinds = {bool: "boolValue", int: "intValue", float: "doubleValue"}
    return {kinds.get(type(value), "stringValue"): value}
