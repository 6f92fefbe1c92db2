import subprocess
import sys
from datetime import UTC, datetime

import pytest
from genai_prices import Usage, calc_price
from genai_prices.data_snapshot import get_snapshot
from msgspec.structs import replace

from lextrace_collectors.analysis.prices import cost
from tests.support.evidence import START_NS, llm, trace_of

[CALL] = trace_of(llm("call")).steps


@pytest.mark.parametrize("provider", ["openai", "anthropic", "google", "deepseek"])
@pytest.mark.parametrize("sent", [1000, 300_000])
def test_a_cost_is_the_librarys_own_with_caching_and_tiers(provider, sent):
    usage = Usage(input_tokens=sent, cache_read_tokens=400, output_tokens=200)
    when = datetime.fromtimestamp(START_NS / 1e9, UTC)
    models = get_snapshot().find_provider(None, provider, None).models
    call = replace(CALL, provider=provider, input_tokens=sent, cached_tokens=400, output_tokens=200)
    priced = {m.id: price for m in models if (price := cost(replace(call, model=m.id)))}
    assert len(priced) > len(models) / 2
    for model, price in priced.items():
        theirs = calc_price(usage, model, provider_id=provider, genai_request_timestamp=when)
        assert price == pytest.approx(float(theirs.total_price)), model


@pytest.mark.parametrize(
    ("model", "provider"),
    [("openai/gpt-4o-mini", None), ("gpt-4o-mini-2024-07-18", "strands-agents")],
)
def test_a_model_is_found_behind_a_framework_or_gateway(model, provider):
    assert cost(replace(CALL, model=model, provider=provider)) == cost(CALL) > 0


@pytest.mark.parametrize(
    "lack", [{"model": "our-own-13b"}, {"model": None}, {"input_tokens": None}]
)
def test_an_unknown_model_or_usage_has_no_price(lack):
    assert cost(replace(CALL, **lack)) is None


def test_the_table_is_not_loaded_until_a_price_is_needed():
    code = "import sys, lextrace_collectors.prices; sys.exit('genai_prices' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
