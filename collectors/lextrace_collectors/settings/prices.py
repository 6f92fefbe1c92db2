"""The user's own prices: a TOML table for each model, in US dollars for a million tokens."""

import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated

import msgspec

from lextrace_collectors.errors import UserError

OwnPrices = Mapping[str, Mapping[str, float]]  # By the model's name in lower case, then by unit.

_Price = Annotated[float, msgspec.Meta(ge=0, le=1e9)]


class _ModelPrices(msgspec.Struct, forbid_unknown_fields=True, omit_defaults=True):
    input: _Price
    output: _Price
    cache_read: _Price | None = None
    cache_write: _Price | None = None
    input_audio: _Price | None = None
    output_audio: _Price | None = None


def read_prices(path: Path | None) -> OwnPrices:
    if path is None:
        return {}
    try:
        tables = tomllib.loads(path.read_text("utf-8-sig"))
    except (OSError, ValueError) as error:
        raise UserError(f"cannot read the prices in {path}: {error}") from None
    prices = {}
    for model, table in tables.items():
        try:
            prices[model.lower()] = msgspec.to_builtins(msgspec.convert(table, _ModelPrices))
        except msgspec.ValidationError as error:
            raise UserError(
                f"cannot read the prices of {model!r} in {path}: {error}. Write each model as "
                '["its-name"], in quotes, with the numbers input and output beneath'
            ) from None
    return prices
