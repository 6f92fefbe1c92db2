import subprocess
import sys
from datetime import UTC, datetime

import pytest
from genai_prices import Usage, calc_price
from genai_prices.data_snapshot import get_snapshot
from msgspec.structs import replace

from lextrace_collectors.analysis.prices import cost
from lextrace_collectors.errors import UserError
from lextrace_collectors.model.usage import Usage as Parts
from lextrace_collectors.settings.prices import read_prices
from tests.support.evidence import START_NS, llm, trace_of

[CALL] = trace_of(llm("call")).steps


@pytest.mark.parametrize("provider", ["openai", "anthropic", "google", "deepseek"])
@pytest.mark.parametrize("sent", [1000, 300_000])
def test_a_cost_is_the_librarys_own_with_caching_and_tiers(provider, sent):
    usage = Usage(input_tokens=sent, cache_read_tokens=400, output_tokens=200)
    when = datetime.fromtimestamp(START_NS / 1e9, UTC)
    models = get_snapshot().find_provider(None, provider, None).models
    call = replace(
        CALL, provider=provider, input_tokens=sent, usage=Parts(cache_read=400), output_tokens=200
    )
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
    code = (
        "import sys, lextrace_collectors.analysis.prices; sys.exit('genai_prices' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0


@pytest.mark.parametrize(
    ("model", "parts", "theirs", "terms"),
    [
        (
            "claude-sonnet-4-5",
            Parts(cache_read=300, cache_write=500, cache_write_1h=200, web_searches=2),
            {"cache_read_tokens": 300, "cache_write_tokens": 500, "web_searches": 2}
            | {"cache_write_1h_tokens": 200},
            {},
        ),
        (
            "gpt-audio",
            Parts(input_audio=600, output_audio=150),
            {"input_audio_tokens": 600, "output_audio_tokens": 150},
            {},
        ),
        ("gpt-5.4", Parts(reasoning=150), {}, {"service_tier": "flex"}),
        ("gpt-5.4", Parts(cache_read=9), {"cache_read_tokens": 9}, {"service_tier": "priority"}),
    ],
)
def test_each_part_and_tier_has_its_own_rate(model, parts, theirs, terms):
    call = replace(CALL, model=model, provider=None, input_tokens=1000, output_tokens=200)
    call = replace(call, start_ns=1_798_000_000 * 10**9)
    expected = calc_price(
        Usage(input_tokens=1000, output_tokens=200, **theirs),
        model,
        genai_request_timestamp=datetime.fromtimestamp(1_798_000_000, UTC),
        price_context=terms,
    )
    priced = cost(replace(call, usage=parts, **terms))
    assert priced == pytest.approx(float(expected.total_price))
    assert priced != pytest.approx(cost(call))


@pytest.mark.parametrize(
    ("model", "attributes"),
    [
        ("deepseek-r1", {"gen_ai.provider.name": "ollama"}),
        ("ollama_chat/mistral-small", {}),
        ("deepseek-r1", {"server.port": 11434}),
        ("deepseek-r1", {"gen_ai.openai.api_base": "http://localhost:11434/v1/"}),
        (
            "deepseek-r1",
            {"gen_ai.provider.name": None, "input.value": "Q"}
            | {"metadata": '{"ls_provider": "ollama"}'},
        ),
        ("gpt-oss:20b", {}),
        ("mistral-small:latest", {}),
    ],
)
def test_a_local_model_has_no_list_price(model, attributes):
    [call] = trace_of(llm("call", attributes={"gen_ai.request.model": model, **attributes})).steps
    assert cost(call) is None


def test_own_prices_come_first_and_cover_dated_names(tmp_path):
    path = tmp_path / "prices.toml"
    path.write_text(
        '\ufeff["Exaone3.5:32b"]\ninput = 1\noutput = 2\n'
        '["gpt-4o"]\ninput = 10\noutput = 0\ncache_read = 0\n',
        encoding="utf-8",
    )
    own = read_prices(path)
    assert cost(replace(CALL, model="exaone3.5:32b"), own) == pytest.approx(160e-6)
    dated = replace(CALL, model="gpt-4o-2024-08-06", usage=Parts(cache_read=40))
    assert cost(dated, own) == pytest.approx(600e-6)
    assert cost(CALL, own) == cost(CALL)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("[gpt-4.1]\ninput = 1\noutput = 2", "in quotes"),
        ('["a"]\ninput = 1', "`output`"),
        ('["a"]\ninput = -1\noutput = 1', ">= 0"),
        ("model,input,output", "line 1"),
    ],
)
def test_a_wrong_price_file_is_refused_by_its_cause(tmp_path, text, cause):
    (path := tmp_path / "prices.toml").write_text(text)
    with pytest.raises(UserError, match=cause):
        read_prices(path)
