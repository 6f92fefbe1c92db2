"""Targets: citations, statute files and law.go.kr's replies."""

import json
import re
import time
from contextlib import closing

import httpx
from basis import DAY, SAMPLES, Broken, require, sample_statutes
from damage import ODD_TEXT, damaged, dumps, encoded, reshaped, spliced

from lextrace.legal import SourceError, StatuteCitation, StatuteFolder, Verdict, supplies, verify
from lextrace.legal.lawgokr import LawGoKr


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
