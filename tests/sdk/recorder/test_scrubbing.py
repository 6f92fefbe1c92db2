"""Credentials and files stay out of a recording. Legal prose and the JSON around them stay."""

import base64
import json
import random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from lextrace.recorder._privacy import Privacy
from lextrace.recorder._scrubbing import Scrubber
from lextrace.recorder._settings import Settings
from tests.support.recording import record, write_app

SECRET = "Zq7xW2pLm9Rt"
LEAKS = [
    json.dumps({"password": "correct horse battery"}),
    json.dumps({"password": 'a"b\\correct horse\\'}),
    json.dumps({"user": "kim", "accessToken": SECRET}),
    json.dumps({"result": {"access_token": SECRET}}, indent=2),
    json.dumps({"X-Api-Key": SECRET, "token": SECRET}),
    json.dumps({"비밀번호": SECRET}, ensure_ascii=False),
    json.dumps({"headers": {"Authorization": f"Bearer {SECRET}"}}),
    json.dumps({"key": SECRET}),
    json.dumps({"OC": SECRET}),
    '{"password": "correct horse',
    repr({"client_secret": SECRET}),
    f"login(user='kim', password='{SECRET}')",
    f"Client error '401' for url 'http://127.0.0.1/api?serviceKey={SECRET}%3D%3D&page=1'",
    f"http://127.0.0.1/DRF/lawSearch.do?OC={SECRET}&target=law",
    f"http://127.0.0.1/v1/models?key={SECRET}",
    f"http://127.0.0.1/a.pdf?X-Amz-Signature={SECRET}",
    f"could not connect to postgresql://app:p@{SECRET}@db:5432/cases",
    f"redis://:{SECRET}@cache",
    f"host=db user=app password={SECRET} dbname=cases",
    f"Server=db;Uid=app;Pwd={SECRET};",
    f"first line\nPGPASSWORD={SECRET} psql",
    f"mysql --password {SECRET}",
    f"<password>{SECRET}</password>",
    f"Authorization: Basic {SECRET}==",
    f"Cookie: theme=dark; session={SECRET}",
    f"전자소송 비밀번호는 {SECRET}입니다.",
    *(json.dumps({name: SECRET}) for name in ("passWord", "userpw", "password2", "jwt", "otp")),
    *(json.dumps({name: SECRET}) for name in ("password_confirm", "SecretString", "JSESSIONID")),
    *(json.dumps({name: SECRET}) for name in ("인증서_비밀번호", "패스워드", "암호")),
    json.dumps({"memo": f"비밀번호는 {SECRET}입니다"}),
    json.dumps({"name": "password", "value": SECRET}),
    repr([(b"x-api-key", SECRET.encode()), ("authorization", f"Basic {SECRET}")]),
    f'<input name="password" value="{SECRET}">',
    f"비밀번호 {SECRET} 입니다",
    f"비밀번호가 {SECRET}인데",
    "계좌 비밀번호는 4839입니다",
    f"password: `{SECRET}`",
    json.dumps({"api_keys": [SECRET]}),
    json.dumps({"credentials": {"id": "kim", "value": SECRET}}),
    repr({"auth": ("kim", SECRET)}),
    f"API 키: {SECRET}",
    f"**Password**: `{SECRET}`",
    f"| password | {SECRET} |",
    f"/login?next=%2Fa%3Faccess_token%3D{SECRET}",
    f"postgresql://app:a/{SECRET}@db/cases",
    f"jdbc:oracle:thin:app/{SECRET}@db:1521",
    f"curl -s -u admin:{SECRET} http://127.0.0.1",
    f"hf_{SECRET * 3}",
    *(json.dumps({name: "483920"}) for name in ("pin", "cardPin", "pin_code")),
    "My PIN is 483920.",
    "unlock(pin=483920)",
    f"https://{SECRET}@127.0.0.1/cases.git",
    f"Password:\n{SECRET}",
    f"비밀번호:\r\n  {SECRET}",
    f"password=ab&{SECRET} user=kim",
    f"password=ab({SECRET})1",
    f"my password ({SECRET})",
    f"비밀번호({SECRET})를 입력",
    f"비밀번호는 {SECRET}에요",
    repr({"password": f'ab"{SECRET}'}),
    json.dumps({"비밀번호": f"제 것은 {SECRET} 입니다"}),
    f"My password is {SECRET}.",
    f"Use sk-proj-{SECRET}{SECRET} for this",
    f"eyJhbGciOiJIUzI1NiJ9.eyJzdWIiOiIxIn0.{SECRET}",
    f"-----BEGIN RSA PRIVATE KEY-----\nMIIE\n{SECRET}\n-----END RSA PRIVATE KEY-----",
]
PROSE = [
    "피고는 원고의 비밀번호를 알아내어 2020. 3. 1. 접속하였다. 비밀번호는 2020년에 바뀌었다.",
    "Password: the client does not recall it. The password is disputed.",
    "A trade secret: the formula. Bearer instruments pass by delivery. Key: Article 750.",
    "The risk-assessment-of-the-2019-Contract-Act and task-force-on-2020-Amendments apply.",
    json.dumps({"key": "민법 제750조", "secret": "영업비밀", "credentials": "attorney at law"}),
    json.dumps({"key": "750", "max_tokens": 100, "authorization": "power of attorney"}),
    json.dumps({"next_page_token": "CiAKGjBpNDd2Nmp2", "doc": "2019da12345", "password": None}),
    json.dumps({"properties": {"password": {"type": "string"}}, "required": ["password"]}),
    json.dumps([{"key": "k8s.deployment.name"}, {"key": "civil-act-750-2020"}]),
    json.dumps(["Enter your password:", "next"]),
    "http://127.0.0.1:8080/law?target=law&query=민법&mail=kim@example.com",
    "The password is case-sensitive. 비밀번호는 e-mail로 전달되었고, 비밀번호 4자리를 눌렀다.",
    json.dumps(
        {"case_key": "2019DA123456", "key": "CIVIL-750-2024", "trade_secret": "Formula-X12"}
    ),
    json.dumps({"oc": "Orange County", "cookie": "consent is required"}),
    json.dumps({"required": ["password", "address_line2"], "session_id": "a81f3c0e77d24b19"}),
    "http://127.0.0.1:8080/users/kim@example.com?key=2019da123456",
    json.dumps({"password": {"title": "Password2", "type": "string"}, "tokens": ["2019Da12345"]}),
    "Secret: Defendant-2019",
    "비밀번호는 iPhone13에 저장되어 있었다. 비밀번호(4자리)를 눌렀다.",
    json.dumps({"비밀번호": "피고가 알아내어 접속하였다", "pw": "The witness saw him leave."}),
    json.dumps({"pin": "at 495", "pin_cite": "1234", "shipping": 25000, "opinion": "2019"}),
    "Password:\nThe client does not recall it. The password (case-sensitive) was changed.",
    "ssh://deploy-account@127.0.0.1/cases",
    "-" * 400 + "x" * 400,
]


def nested(text, depth):
    for _ in range(depth):
        text = json.dumps({"content": text, "role": "tool"}, ensure_ascii=False)
    return text


def unnested(text, depth):
    for _ in range(depth):
        message = json.loads(text)
        assert message["role"] == "tool"
        text = message["content"]
    return text


@pytest.mark.parametrize("text", LEAKS, ids=range(len(LEAKS)))
def test_a_credential_goes_at_any_depth_of_json_and_is_named_alike(text):
    scrubbed = {unnested(Scrubber().scrub(nested(text, depth)), depth) for depth in range(4)}
    [only] = scrubbed
    assert "[credential" in only
    assert SECRET not in only and "horse" not in only
    assert Scrubber().scrub(only) == only


@pytest.mark.parametrize("text", PROSE, ids=range(len(PROSE)))
def test_prose_and_schemas_stay_as_they_are(text):
    for depth in range(3):
        assert Scrubber().scrub(nested(text, depth)) == nested(text, depth)


PIECES = st.sampled_from(
    [*"\"'\\:=, \n{}?&@", "password", "token", "cookie", "a=b", "://u:", "1234", SECRET, "Bearer "]
)
TEXTS = st.lists(PIECES, max_size=8).map("".join)


@given(st.lists(st.dictionaries(TEXTS, TEXTS | st.integers(0), max_size=3), max_size=20))
def test_json_stays_json(value):
    for depth in range(3):
        scrubbed = Scrubber().scrub(nested(json.dumps(value), depth))
        assert len(json.loads(unnested(scrubbed, depth))) == len(value)


def test_a_password_in_a_query_ends_at_the_next_parameter():
    assert (
        Scrubber().scrub("/a?password=abc&page=1&amp;b") == "/a?password=[credential]&page=1&amp;b"
    )


def test_a_number_becomes_text_and_a_changed_credential_still_differs():
    scrub = Scrubber().scrub
    assert json.loads(scrub('{"password": 1234, "n": 1}')) == {"password": "[credential]", "n": 1}
    assert scrub(f"password={SECRET}") != scrub(f"password={SECRET}2")


@pytest.mark.parametrize("encode", [base64.b64encode, base64.urlsafe_b64encode, base64.encodebytes])
def test_a_file_is_named_by_its_size_and_digest(encode):
    one, other = (encode(random.Random(seed).randbytes(3001)).decode().strip() for seed in (1, 2))
    named = [
        unnested(Scrubber().scrub(nested(f"계약서\n{data}", depth)), depth)
        for data, depth in ((one, 0), (one, 2), (other, 0))
    ]
    assert named[0] == named[1] != named[2]
    assert named[0].startswith("계약서\n[file: 3001 bytes, ") and len(named[0]) < 50


def test_with_digests_only_a_path_keeps_no_key_that_could_be_client_text():
    privacy = Privacy(Settings(digests_only=True, digest_key=b"k"))
    for path in ("content[0].text", "as_of", "law,as_of", "ids[3]"):
        assert privacy.path(path) == path
    for path in (
        "홍길동 900101-1234567",
        "args.smith",
        "Smith",
        "smith.j@x.kr",
        "a[9001011234567]",
    ):
        assert not {"smith", "900101", "홍길동"} & {
            word for word in ("smith", "900101", "홍길동") if word in privacy.path(path).lower()
        }


AGENT = """
from langchain.agents import create_agent
from langchain_openai import ChatOpenAI
from lextrace.tools import guarded
from opentelemetry import trace
from opentelemetry.sdk.trace import TracerProvider
from tests.support.llm import Call, Reply, ScriptedModel

def sign_in(user: str, password: str) -> dict:
    "Sign in."
    return {"access_token": "SECRET-token-1", "note": f"{password} expires soon"}

def shares(parties: dict[str, int]) -> str:
    "Divide."
    return "ok"

def look_up(law: str) -> str:
    "Fail."
    raise OSError("postgresql://app:SECRET-db-2@db/cases and http://db/?serviceKey=SECRET3")

calls = [
    Call("sign_in", {"user": "kim", "password": "SECRET-pass-4"}),
    Call("shares", {"parties": {"홍길동 900101-1234567": "half"}, "김철수": 1}),
]
guarded(shares)(parties={"홍길동 900101-1234567": "half"})
trace.set_tracer_provider(TracerProvider())
with ScriptedModel(Reply(calls=calls), Reply(calls=[Call("look_up", {"law": "민법"})])) as llm:
    model = ChatOpenAI(model="gpt", streaming=True, **llm.openai)
    own = {"url.full": "http://db/?apiKey=SECRET5", "db.password": "SECRET6"}
    try:
        with trace.get_tracer("app").start_as_current_span("request", attributes=own):
            create_agent(model, [sign_in, shares, look_up]).invoke({"messages": [("user", "질문")]})
    except OSError:
        pass
"""


def test_an_agents_recording_holds_no_credential_and_its_faults_are_still_found(tmp_path):
    recording = record(write_app(tmp_path, AGENT), tmp_path)
    assert "SECRET" not in recording.text
    [call, _] = recording.steps("llm")
    streamed = "".join(d.arguments for chunk in call.chunks for d in chunk.deltas if d.slot == 0)
    assert json.loads(streamed) == json.loads(call.recorded.calls[0].arguments)
    assert [(f.rule, f.tool) for f in recording.alarms] == [("tool_call_invalid", "shares")]


def test_digests_only_withholds_the_keys_of_a_dict(tmp_path):
    recording = record(write_app(tmp_path, AGENT), tmp_path, "--digests-only")
    assert recording.text.isascii() and "900101" not in recording.text
    [alarm] = recording.alarms
    assert any(p["field"].startswith("parties.") for p in alarm.evidence["problems"])


def test_a_changed_tool_result_is_found_and_its_image_is_only_named(data, tmp_path):
    app = data / "reports" / "file-kept-in-evidence" / "app.py"
    recording = record(app, tmp_path)
    [alarm] = recording.alarms
    assert "[file: 30000 bytes, " in alarm.evidence["after"]
    assert len(recording.text) < 30_000
