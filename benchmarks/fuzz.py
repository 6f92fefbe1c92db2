"""Feeds damaged input to the parsers, and lists each distinct way in which they fail.

    python benchmarks/fuzz.py [TARGET...] [--seconds N] [--seed N] [--traces FOLDER]

A failure is an undocumented exception, a hang or a broken property. The shortest input for each is
saved, and `--replay FILE` runs it again with its traceback. The exit status is 1 if there was any.
"""

import argparse
import gzip
import hashlib
import io
import json
import logging
import os
import random
import re
import signal
import sys
import tempfile
import time
import traceback
import zipfile
from contextlib import closing, suppress
from datetime import date
from functools import cache
from itertools import pairwise
from pathlib import Path

import httpx
import zstandard

from lextrace.legal import SourceError, StatuteCitation, StatuteFolder, Verdict, supplies, verify
from lextrace.legal.lawgokr import LawGoKr
from lextrace.recorder import protocols
from lextrace.recorder.bare_calls import begin_exchange
from lextrace.recorder.hooks.http import Tap
from lextrace.recorder.pipeline import Pipeline
from lextrace.recorder.settings import Settings
from lextrace.streams import assemble
from lextrace_collectors import bundles, otlp, prices, signing
from lextrace_collectors.checks import check
from lextrace_collectors.checks.context import Context
from lextrace_collectors.dialects import read_trace
from lextrace_collectors.errors import UserError
from lextrace_collectors.otlp.from_json import from_json
from lextrace_collectors.otlp.protocol import Rejections
from lextrace_collectors.settings.privacy import SigningSettings
from lextrace_collectors.store.derived import result_of

SAMPLES = Path(__file__).parents[1] / "sample_traces"
DAY = date(2026, 1, 1)
HANG_SECONDS = 5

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


class Broken(Exception):
    """A property does not hold."""


class Hang(BaseException):
    """No `except Exception` may swallow it."""


def require(holds, claim):
    if not holds:
        raise Broken(claim)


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


@cache
def sample_statutes():
    return StatuteFolder(SAMPLES / "statutes")


class Traces:
    """A file is read or refused with a cause, and whatever was read can be analysed."""

    def __init__(self, options, scratch):
        files = [gzip.decompress(path.read_bytes()) for path in sorted(SAMPLES.glob("*.gz"))]
        self.seeds = [list(map(json.loads, content.splitlines())) for content in files]
        if options.traces:
            paths = sorted(options.traces.rglob("*.otlp.json"))
            self.seeds += [[json.loads(path.read_bytes())] for path in paths]

    def make(self, rng):
        seed = rng.choice(self.seeds)
        form = rng.choice(("lines", "lines", "lines", "document", "protobuf", "framed", "jaeger"))
        if form in ("protobuf", "framed"):
            bodies = [from_json(each, "traces", Rejections()).SerializeToString() for each in seed]
            framed = (len(body).to_bytes(4) + body for body in bodies)
            data = damaged(rng, b"".join(framed if form == "framed" else bodies))
        else:
            documents = [self.jaeger(seed)] if form == "jaeger" else seed
            documents = reshaped(rng, documents, rng.choice((1, 5, 25)))
            as_lines = form == "lines" and isinstance(documents, list)
            data = encoded("\n".join(map(dumps, documents if as_lines else [documents])))
            data = damaged(rng, data) if rng.random() < 0.1 else data
        if rng.random() < 0.15:
            zstd = zstandard.ZstdCompressor(write_checksum=True).compress
            data = zstd(data) if rng.random() < 0.5 else gzip.compress(data, 1, mtime=0)
            data = damaged(rng, data) if rng.random() < 0.7 else data
        return data

    @staticmethod
    def jaeger(seed):
        spans = [
            {
                "traceID": span["traceId"],
                "spanID": span["spanId"],
                "operationName": span["name"],
                "references": [{"traceID": span["traceId"], "spanID": parent}] if parent else [],
                "startTime": int(span["startTimeUnixNano"]) // 1000,
                "duration": 5,
                "processID": "p1",
                "tags": [
                    {"key": pair["key"], "type": "string", "value": pair["value"]["stringValue"]}
                    for pair in span.get("attributes", ())
                    if "stringValue" in pair["value"]
                ],
                "logs": [{"timestamp": 6, "fields": [{"key": "event", "value": "exception"}]}],
            }
            for holder, key in places(seed)
            if key == "spans"
            for span in holder[key]
            for parent in [span.get("parentSpanId")]
        ]
        return {"data": [{"spans": spans, "processes": {"p1": {"serviceName": "agent"}}}]}

    def run(self, data):
        segments = {}
        problems = []
        for request in otlp.read_file(io.BytesIO(data), problems.append):
            for segment in otlp.split(request).segments:
                segments.setdefault(segment.trace_id, []).append(segment)
        if data.startswith((b"\x1f\x8b", zstandard.FRAME_HEADER)) and not problems:
            list(otlp.read_file(io.BytesIO(data[:-1]), problems.append))
            require(problems or data.endswith(bytes(9)), "a packed file cut short is reported")
        earlier = []
        for trace_id, its_segments in segments.items():
            if (evidence := otlp.read_evidence(trace_id, its_segments)).spans:
                trace, folder = read_trace(evidence), sample_statutes()
                verdicts = verify(trace.answer or "", folder, on=DAY)
                found = check(trace, Context(earlier.copy, verdicts, folder.names))
                costs = {step.id: prices.cost(step) for step in trace.steps if step.kind == "llm"}
                result_of(trace, found, costs)
                for finding in found:
                    finding.as_json("ko")
                earlier.insert(0, trace)


def chat_events():
    def event(finish=None, **delta):
        return {"id": "c", "choices": [{"index": 0, "delta": delta, "finish_reason": finish}]}

    def call(text, id=None, name=None):
        function = {"name": name, "arguments": text}
        return event(tool_calls=[{"index": 0, "id": id, "function": function}])

    return [
        *(event(content=text) for text in ("민법 ", "제750조", " 😀")),
        *(call("", "a", "get_article"), call('{"article":75'), call("0}"), event("tool_calls")),
        {"choices": [], "usage": {"prompt_tokens": 5, "completion_tokens": 7}},
    ]


def responses_events():
    item = {"type": "function_call", "id": "i", "call_id": "a", "name": "get_article"}
    done = {**item, "arguments": '{"article":750}', "status": "completed"}
    response = {"id": "r", "status": "completed", "output": [done], "usage": {"input_tokens": 5}}
    events = {
        "output_text.delta": {"delta": "민법"},
        "output_item.added": {"output_index": 0, "item": item},
        "function_call_arguments.delta": {"item_id": "i", "delta": done["arguments"]},
        "output_item.done": {"output_index": 0, "item": done},
        "completed": {"response": response},
    }
    return [{"type": f"response.{kind}", **event} for kind, event in events.items()]


def anthropic_events():
    block = {"type": "tool_use", "id": "a", "name": "get_article", "input": {}}
    part = {"type": "input_json_delta", "partial_json": '{"article":750}'}
    return [
        {"type": "message_start", "message": {"id": "m", "usage": {"input_tokens": 5}}},
        {"type": "content_block_delta", "index": 0, "delta": {"type": "text_delta", "text": "법"}},
        {"type": "content_block_start", "index": 1, "content_block": block},
        {"type": "content_block_delta", "index": 1, "delta": part},
        {"type": "content_block_stop", "index": 1},
        {"type": "message_delta", "delta": {"stop_reason": "tool_use"}},
    ]


def gemini_events():
    def event(part, **more):
        return {"candidates": [{"content": {"parts": [part]}, **more}], "responseId": "r"}

    partial = {"jsonPath": "$.article", "numberValue": 750}
    return [
        event({"text": "민법"}) | {"usageMetadata": {"promptTokenCount": 5}},
        event({"functionCall": {"name": "get_article", "args": {"a": 1}, "willContinue": True}}),
        event({"functionCall": {"partialArgs": [partial]}}, finishReason="STOP"),
    ]


class Streams:
    """The recorder reads an event stream as its specification does, wherever the bytes are cut."""

    SEEDS = (
        (protocols.CHAT, chat_events()),
        (protocols.RESPONSES, responses_events()),
        (protocols.ANTHROPIC, anthropic_events()),
        (protocols.GEMINI, gemini_events()),
    )

    def __init__(self, options, scratch):
        self.pipeline = Pipeline(Settings(out=Path(os.devnull)))
        self.spans = []
        self.pipeline.diversion = self.spans.append

    def make(self, rng):
        number = rng.randrange(len(self.SEEDS))
        events = self.SEEDS[number][1]
        if rng.random() < 0.3:
            events = rng.choices(events, k=len(events))
        events = [reshaped(rng, event, rng.random() < 0.15) for event in events]
        opening = rng.choice(("data: ", "data:", "event: e\ndata: ", ": ping\n\ndata: "))
        text = "".join(f"{opening}{dumps(event)}\n\n" for event in events)
        text = rng.choice(("", "", "", "\ufeff")) + text + rng.choice(("", "data: [DONE]\n\n"))
        data = encoded(text.replace("\n", rng.choice(("\n", "\n", "\r\n", "\r"))))
        return b"%d" % number + (damaged(rng, data) if rng.random() < 0.3 else data)

    def run(self, data):
        protocol, body, rng = self.SEEDS[int(data[:1])][0], data[1:], random.Random(data)
        whole, assembly = self.record(protocol, [body])
        for count in (3, min(len(body), 400)):
            cuts = [0, *sorted(rng.choices(range(len(body) + 1), k=count)), len(body)]
            cut, _ = self.record(protocol, [body[a:b] for a, b in pairwise(cuts)])
            require(cut == whole, "other cuts give the same span")
        if assembly:
            expected = assemble(self.events(body), protocol.name, metadata={})
            require(assembly.text == expected.text, "the text is that of the events")
            require(assembly.verdict == expected.verdict, "the verdict is that of the events")

    def record(self, protocol, pieces):
        tools = [{"name": "get_article", "parameters": {"required": ["article"]}}]
        request = {"model": "m", "stream": True, "tools": tools}
        tap = Tap(*begin_exchange(self.pipeline, protocol, request, None))
        tap.exchange.answered(200, {"content-type": "text/event-stream"})
        try:
            for piece in pieces:
                tap.receive(piece)
        finally:
            tap.finish(None)
        attributes, reply = dict(self.spans.pop().attributes), tap.exchange.reply
        chunks = re.sub(r'"times":\[.*?\]', "", attributes.pop("lextrace.chunks", ""))
        return repr((attributes, chunks)), reply.whole and reply.assembler.result()

    @staticmethod
    def events(body):
        data = []
        text = body.decode("utf-8-sig", "replace")
        for line in [*re.split(r"\r\n|\r|\n", text), ""]:
            if line.startswith("data:"):
                data.append(line[5:].removeprefix(" "))
            elif not line:
                with suppress(ValueError, RecursionError):
                    if isinstance(event := json.loads("\n".join(data), strict=False), dict):
                        yield event
                data = []


class Assembler(Streams):
    """A chunk is read, or refused with an error that the assembler itself words."""

    def run(self, data):
        try:
            assemble(self.events(data[1:]), tools={"get_article": {"required": ["article"]}})
        except (TypeError, ValueError) as error:
            if not traceback.extract_tb(error.__traceback__)[-1].filename.endswith("assembler.py"):
                raise


class Citations:
    """Each citation lies in the text, a verdict survives storage, and time grows with length."""

    SEEDS = (
        '민법 제750조(불법행위의 내용)는 "고의 또는 과실로 인한 위법행위"라고 정한다.',
        "「근로기준법」 제23조 제1항, 제26조 제1호 및 같은 법 시행령 제3조의2 ②",
        "구 형법(2020. 1. 1. 법률 제1호로 개정되기 전의 것) 제347조부터 제349조까지는 삭제되었다.",
        "주택임대차보호법(이하 '법'이라 한다) 부칙 제2조, 법 §3, **동법** 제3조~제4조 단서",
        "대법원 2019. 5. 1. 선고 2018다12345, 12346 판결, 헌재 2004헌마554·566(병합)",
        "### 민법\n\n- 제390조:\n> 채무자가 이행을 하지 아니한 때\n| 형법 | 250조 1항 |",
        '{"law": "민법", "article": 750, "text": "제750조 고의"} Article 750 of the Civil Act',
    )
    PIECES = (*re.findall(r"\d+|[가-힣]+|.", "".join(SEEDS), re.S), *"제조항호의법", *ODD_TEXT)

    def __init__(self, options, scratch):
        sample_statutes()

    def make(self, rng):
        """What stands before and after a stretch that is repeated, if it is not empty."""
        text = spliced(rng, " ".join(rng.choices(self.SEEDS, k=2)), self.PIECES)
        start = rng.randint(0, len(text))
        unit = rng.choice((text[start : start + rng.randint(1, 30)], rng.choice(self.PIECES)[:30]))
        return encoded(json.dumps([text[:start], unit * (rng.random() < 0.05), text[start:]]))

    def run(self, data):
        before, unit, after = json.loads(data)
        for verdict in verify(text := before + unit + after, sample_statutes(), on=DAY):
            citation = verdict.citation
            require(0 <= citation.start < citation.end <= len(text), "a span lies in the text")
            stored = json.loads(json.dumps(verdict.to_json()))
            require(Verdict.from_json(stored) == verdict, "a verdict survives storage")
            supplies(citation, text)
        if unit:
            short, long = (before + unit * (size // len(unit)) + after for size in (2000, 16000))
            slow = self.seconds(long)
            if slow > 0.1 and min(slow, self.seconds(long)) > 30 * self.seconds(short):
                raise Broken("8 times the text takes under 30 times as long")

    @staticmethod
    def seconds(text):
        start = time.process_time()
        verify(text, sample_statutes(), on=DAY)
        supplies(StatuteCitation("민법", "750"), text)
        return time.process_time() - start


class Statutes:
    """A damaged law or list gives verdicts, or a `SourceError` when the folder is opened."""

    LAW = "kr/근로기준법/법률.md"
    CITED = (
        '근기법 제23조 제1항, 제26조(해고의 예고) 제2호, 제28조는 "구제를 신청할 수 있다"고 한다.'
    )

    def __init__(self, options, scratch):
        self.folder = scratch
        (scratch / self.LAW).parent.mkdir(parents=True)
        self.seeds = {
            self.LAW: (SAMPLES / "statutes" / self.LAW).read_bytes(),
            "law_names.tsv": "name\tkind\n근로기준법\t법률\n민법\t법률\n".encode(),
            "abbreviations.tsv": "abbreviation,name\n근기법,근로기준법\n".encode(),
        }

    def make(self, rng):
        name = rng.choice((self.LAW, self.LAW, *self.seeds))
        text = self.seeds[name].decode()
        pieces = [*ODD_TEXT, *re.findall(r"\S+\s*", text[:200]), "&a ", "*a ", "? ", "!!int "]
        split = rng.choice((60, len(text)))  # The front matter gets its share.
        data = encoded(spliced(rng, text[:split], pieces) + text[split:])
        return name.encode() + b"\n" + (damaged(rng, data) if rng.random() < 0.1 else data)

    def run(self, data):
        name, _, content = data.partition(b"\n")
        for path, written in (self.seeds | {name.decode(): content}).items():
            (self.folder / path).write_bytes(written)
        try:
            folder = StatuteFolder(self.folder)
        except SourceError:
            return
        verify(self.CITED, folder, on=DAY)


class Replies:
    """Whatever law.go.kr answers, each citation gets a verdict."""

    def __init__(self, options, scratch):
        row = {"법령명한글": "민법", "법령일련번호": "1", "시행일자": "20200101", "법령ID": "7"}
        item = {"호번호": "1.", "호내용": "1. 고서", "목": [{"목내용": "가. 사전"}]}
        paragraph = {"항번호": "①", "항내용": "① 내용", "호": [item]}
        unit = {"조문번호": "1", "조문제목": "목적", "조문내용": "제1조(목적)", "항": [paragraph]}
        case = {"사건번호": "2018다12345", "선고일자": "2019.05.01", "사건명": "손해배상"}
        self.seeds = [
            {"LawSearch": {"totalCnt": "1", "law": [row | {"현행연혁코드": "현행"}]}},
            {"법령": {"기본정보": {"법령명_한글": "민법"}, "조문": {"조문단위": [unit]}}},
            {"PrecSearch": {"totalCnt": "1", "prec": case}},
        ]
        self.replies = []
        self.transport = httpx.MockTransport(self.answer)
        self.source = LawGoKr("key", "http://127.0.0.1", interval=0)
        self.source.close()

    def make(self, rng):
        replies = []
        for seed in self.seeds:
            reply = reshaped(rng, seed, rng.choice((0, 0, 1, 3)))
            text = rng.choice((dumps(reply), f'<?xml version="1.0" encoding="UTF-8"?>{xml(reply)}'))
            replies.append(damaged(rng, encoded(text)) if rng.random() < 0.1 else encoded(text))
        return b"\f\f".join(replies)

    def answer(self, request):
        query = request.url.params
        number = 1 if "MST" in query else 2 if "nb" in query else 0
        return httpx.Response(200, content=self.replies[number])

    def run(self, data):
        self.replies = data.split(b"\f\f")
        self.source._cache.clear()
        self.source._client._resting_until = 0
        with closing(httpx.Client(transport=self.transport)) as self.source._client._http:
            text = "민법 제1조 제1항 제1호, 도서대여법 제2조, 대법원 2018다12345 판결"
            require(len(verify(text, self.source, on=DAY)) == 3, "each citation gets a verdict")


def xml(value, tag=None):
    if isinstance(value, list):
        return "".join(xml(item, tag) for item in value)
    inner = "".join(xml(v, k) for k, v in value.items()) if isinstance(value, dict) else value
    return f"<{tag}>{inner}</{tag}>" if tag else str(inner)


class Bundles:
    """A bundle is refused with a cause, or holds just the files that were signed."""

    FILES = (("report.html", "민법 제750조".encode() * 9), ("findings.json", b"[]\n"))

    def __init__(self, options, scratch):
        digests = {name: hashlib.sha256(content).hexdigest() for name, content in self.FILES}
        key = SigningSettings(signing_key=scratch / "key.pem")
        self.manifest = signing.sign(key, "bundle", {"trace_id": "1", "files": digests})

    def make(self, rng):
        files = dict(self.FILES) | {bundles.MANIFEST: self.manifest}
        if (chance := rng.random()) < 0.2:
            files[bundles.MANIFEST] = encoded(dumps(reshaped(rng, json.loads(self.manifest))))
        elif chance < 0.4:
            name = rng.choice((*files, "extra"))
            files[name] = damaged(rng, files.get(name, b""))
        packed, folder = io.BytesIO(), rng.choice(("", "", "answer/"))
        method = rng.choice((zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED, zipfile.ZIP_LZMA))
        with zipfile.ZipFile(packed, "w", method) as archive:
            for name, content in files.items():
                archive.writestr(folder + name, content)
        return packed.getvalue() if chance < 0.4 else damaged(rng, packed.getvalue())

    def run(self, data):
        try:
            bundles.check_bundle(io.BytesIO(data))
        except (signing.Unsound, UserError):
            return
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            held = [(Path(name).name, archive.read(name)) for name in archive.namelist()]
        others = [file for file in held if file[0] != bundles.MANIFEST]
        require(sorted(others) == sorted(self.FILES), "a bundle that verifies holds the same files")


KINDS = (Traces, Streams, Assembler, Citations, Statutes, Replies, Bundles)
TARGETS = {kind.__name__.lower(): kind for kind in KINDS}


def hang(*_):
    raise Hang


def failure_of(target, data):
    """What went wrong and the last place in lextrace that it passed, or None."""
    signal.setitimer(signal.ITIMER_VIRTUAL, HANG_SECONDS)
    try:
        target.run(data)
    except Broken as error:
        return f"untrue: {error}"
    except (Exception, Hang) as error:  # noqa: BLE001
        frames = traceback.extract_tb(error.__traceback__)
        own = [frame for frame in frames if "/lextrace" in frame.filename] or frames
        place = Path(*Path(own[-1].filename).parts[-2:])
        return f"{type(error).__name__} at {place}:{own[-1].lineno}"
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
    return None


def fuzz(name, target, options):
    rng, failures, tried = random.Random(options.seed), {}, 0
    deadline = time.process_time() + options.seconds
    while time.process_time() < deadline:
        data = target.make(rng)
        tried += 1
        if failure := failure_of(target, data):
            failures[failure] = min(failures.get(failure, data), data, key=len)
    print(f"{name}: {tried:,} inputs in {options.seconds:g} s, {len(failures)} distinct failures")
    folder = Path(tempfile.mkdtemp(prefix="lextrace-fuzz-")) if failures else None
    for number, (failure, data) in enumerate(sorted(failures.items()), 1):
        (path := folder / f"{name}.{number}").write_bytes(data)
        print(f"  {failure}  {path}")
    return len(failures)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("targets", nargs="*", help=f"of {', '.join(TARGETS)}; by default all")
    parser.add_argument("--seconds", type=float, default=10, help="of CPU time for each target")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--traces", type=Path, help="a folder of more *.otlp.json to start from")
    parser.add_argument("--replay", type=Path, help="a saved input")
    options = parser.parse_args()
    names = [options.replay.stem] if options.replay else options.targets or list(TARGETS)
    if unknown := set(names) - set(TARGETS):
        parser.error(f"there is no target {min(unknown)}")
    os.environ["LEXTRACE_STRICT"] = "1"  # The recorder would only log its errors.
    logging.disable()
    signal.signal(signal.SIGVTALRM, hang)
    failures = 0
    for name in names:
        with tempfile.TemporaryDirectory() as scratch:
            target = TARGETS[name](options, Path(scratch))
            if options.replay:
                target.run(options.replay.read_bytes())
            else:
                failures += fuzz(name, target, options)
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
