"""What a model call costs: at the user's own prices, else at the list prices of genai-prices."""

import re
from collections.abc import Mapping
from datetime import UTC, datetime
from functools import lru_cache
from typing import TYPE_CHECKING, Any

from lextrace_collectors.model.trace import Step, Trace
from lextrace_collectors.model.usage import Usage
from lextrace_collectors.settings.prices import OwnPrices

if TYPE_CHECKING:
    from genai_prices.types import ModelInfo

# Prices change by date and, with some providers, by the half hour of the day.
_PERIOD_SECONDS = 1800
_LONGEST_NAME = 200
# A model that the user runs has no list price, though a host may sell one of the same name.
_OWN_SERVER = re.compile(r"ollama|vllm|lm[-_ ]?studio|llama[-_.]?(cpp|file)", re.I)
_OLLAMA_TAG = re.compile(r":(latest$|[\d.x]+[bm]\b)", re.I)

# The price of one unit, with the input size above which it holds; the largest size first.
_Tiers = tuple[tuple[int, float], ...]
_Rates = Mapping[str, _Tiers]

# Each part's unit in the price table, and the whole at whose rate it is billed if it has none.
_PARTS = (
    ("cache_write_1h", "cache_write_1h", "cache_write"),
    ("cache_write", "cache_write", "input"),
    ("cache_read", "cache_read", "input"),
    ("input_audio", "input_audio", "input"),
    ("output_audio", "output_audio", "output"),
    ("output_image", "output_image", "output"),
    ("reasoning", "output_reasoning", "output"),
)


def costs(trace: Trace, own: OwnPrices | None = None) -> dict[str, float | None]:
    """The cost of each model call, and of each agent whose usage stands for its calls."""
    return {step.id: cost(step, own) for step in trace.steps if step.is_metered}


def cost(step: Step, own: OwnPrices | None = None) -> float | None:
    """US dollars, or None where the model or its usage is unknown. Nothing is fetched."""
    sent, received = step.input_tokens, step.output_tokens
    if sent is None or received is None or (rates := _rates_for(step, own)) is None:
        return None

    def rate(unit: str) -> float:
        return next((price for above, price in rates.get(unit, ()) if sent > above), 0.0)

    usage = step.usage or Usage()
    total = sent * rate("input") + received * rate("output") + rate("requests")
    for part, unit, whole in _PARTS:
        if unit in rates and (tokens := getattr(usage, part)):
            total += tokens * (rate(unit) - rate(whole if whole in rates else "input"))
    return max(total + usage.web_searches * rate("web_searches"), 0.0)


def _rates_for(step: Step, own: OwnPrices | None) -> _Rates | None:
    model, provider = (step.model or "")[:_LONGEST_NAME], (step.provider or "")[:_LONGEST_NAME]
    if own:
        for name in (model, step.undated_model or "", model.rpartition("/")[2]):
            if prices := own.get(name.lower()):
                return {unit: _tiers(price, per=10**6) for unit, price in prices.items()}
    if not model or _OWN_SERVER.search(f"{provider} {model}") or _OLLAMA_TAG.search(model):
        return None
    period = step.start_ns // 10**9 // _PERIOD_SECONDS
    return _list_rates(model, provider, step.service_tier, step.speed, period)


@lru_cache(maxsize=4096)
def _list_rates(
    model: str, provider: str, tier: str | None, speed: str | None, period: int
) -> _Rates | None:
    """The library's own sum takes a tenth of a trace's CPU budget for each call, so use floats."""
    found = _model(model, provider)
    if found is None:
        return None
    terms = {"service_tier": tier, "processing": tier, "speed": speed}
    when = datetime.fromtimestamp(period * _PERIOD_SECONDS, UTC)
    prices = vars(found.get_prices(when, {key: value for key, value in terms.items() if value}))
    rates = {
        key.removesuffix(suffix): _tiers(price, per)
        for suffix, per in (("_mtok", 10**6), ("_kcount", 1000))
        for key, price in prices.items()
        if key.endswith(suffix) and price is not None
    }
    # A model priced by the second or the image is not free.
    by_token = rates.keys() & {"input", "output", "requests"}
    return rates if by_token or not any(prices.values()) else None


@lru_cache(maxsize=1024)
def _model(model: str, provider: str) -> "ModelInfo | None":
    from genai_prices.data_snapshot import get_snapshot

    # A gateway speaks one provider's protocol for the models of all, and may prefix their names.
    vendor, _, bare = model.rpartition("/")
    sellers = [(model, provider), (bare, provider), (bare, vendor), (bare, "")]
    if "anthropic." in bare:  # Bedrock's name for a model, whichever SDK called it.
        sellers.insert(0, (bare, "aws"))
    for name, seller in sellers:
        try:
            return get_snapshot().find_provider_model(name, None, seller or None, None)[1]
        except LookupError:
            continue
    return None


def _tiers(price: Any, per: int) -> _Tiers:
    higher = [(tier.start, float(tier.price) / per) for tier in getattr(price, "tiers", ())]
    return (*reversed(higher), (-1, float(getattr(price, "base", price)) / per))
