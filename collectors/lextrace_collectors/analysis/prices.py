"""What a model call costs at list prices, from the table that genai-prices ships with."""

from datetime import UTC, datetime
from functools import lru_cache
from typing import TYPE_CHECKING, Any, NamedTuple

from lextrace_collectors.model.trace import Step

if TYPE_CHECKING:
    from genai_prices.types import ModelInfo

# Prices change by date and, with some providers, by the half hour of the day.
_PERIOD_SECONDS = 1800
_LONGEST_NAME = 200

# The price of one unit, with the input size above which it holds; the largest size first.
_Tiers = tuple[tuple[int, float], ...]


class _Rates(NamedTuple):
    input: _Tiers
    cached: _Tiers
    output: _Tiers
    request: _Tiers


def cost(step: Step) -> float | None:
    """US dollars, or None where the model or its usage is unknown. Nothing is fetched."""
    sent, received = step.input_tokens, step.output_tokens
    if not step.model or sent is None or received is None:
        return None
    period = step.start_ns // 10**9 // _PERIOD_SECONDS
    rates = _rates(step.model[:_LONGEST_NAME], (step.provider or "")[:_LONGEST_NAME], period)
    if rates is None:
        return None
    cached = min(step.cached_tokens or 0, sent)
    return sum(
        units * next((price for above, price in tiers if sent > above), 0.0)
        for units, tiers in zip((sent - cached, cached, received, 1), rates, strict=True)
    )


@lru_cache(maxsize=4096)
def _rates(model: str, provider: str, period: int) -> _Rates | None:
    """The library's own sum takes a tenth of a trace's CPU budget for each call, so use floats."""
    found = _model(model, provider)
    if found is None:
        return None
    prices = vars(found.get_prices(datetime.fromtimestamp(period * _PERIOD_SECONDS, UTC)))
    sent = _tiers(prices.get("input_mtok"), per=10**6)
    rates = _Rates(
        input=sent,
        cached=_tiers(prices.get("cache_read_mtok"), per=10**6) or sent,
        output=_tiers(prices.get("output_mtok"), per=10**6),
        request=_tiers(prices.get("requests_kcount"), per=1000),
    )
    # A model priced by the second or the image is not free.
    return rates if any(rates) or not any(prices.values()) else None


@lru_cache(maxsize=1024)
def _model(model: str, provider: str) -> "ModelInfo | None":
    from genai_prices.data_snapshot import get_snapshot

    # A gateway speaks one provider's protocol for the models of all, and may prefix their names.
    vendor, _, bare = model.rpartition("/")
    for name, seller in ((model, provider), (bare, provider), (bare, vendor), (bare, "")):
        try:
            return get_snapshot().find_provider_model(name, None, seller or None, None)[1]
        except LookupError:
            continue
    return None


def _tiers(price: Any, per: int) -> _Tiers:
    if price is None:
        return ()
    higher = [(tier.start, float(tier.price) / per) for tier in getattr(price, "tiers", ())]
    return (*reversed(higher), (-1, float(getattr(price, "base", price)) / per))
