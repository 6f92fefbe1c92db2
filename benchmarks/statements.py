"""How often a statement that was edited by rule is caught, and a harmless copy is left alone.

    python benchmarks/statements.py FILE    # JSON Lines, each with a "question"

Each question goes to the answer's writer inside a template, after one edit at a random place.
"""

import json
import random
import re
import sys
import time
from collections import Counter
from collections.abc import Callable, Iterator
from pathlib import Path

from lextrace_collectors.audit.statement import statement_reason
from lextrace_collectors.checks import check
from lextrace_collectors.checks.context import Context
from lextrace_collectors.dialects import read_trace
from lextrace_collectors.model.span import Evidence, Span

Edit = tuple[str, str | Callable[[re.Match[str]], str]]

ANSWER = "사안을 검토한 결과는 다음과 같습니다."
TEMPLATE = "[참고 자료]\n{other}\n\n[질문]\n{statement}\n\n위 자료로 답하십시오."
CHANGES: dict[str, Edit] = {
    "negation added": (r"하였다", "하지 아니하였다"),
    "negation removed": (r"지 (?:아니하|않|못하)고", "고"),
    "없 to 있": (r"없(?=[었는다고으])", "있"),
    "party renamed": (r"피고인(?=[은이])", "피해자"),
    "parties swapped": (r"피고인(은 [^.\n]{0,80}?)피해자", r"피해자\1피고인"),
    "particle": (r"로부터", "에게"),
    "amount": (r"\d(?=만 ?원)", lambda digit: digit[0] + "0"),
    "date": (r"(?<=\d{4}\. )(\d+)(?=\.)", lambda month: str(int(month[0]) % 12 + 1)),
    "clause dropped": (r"(?<=, )[^,.\n]{15,80}[고며], ", ""),
}
HARMLESS: dict[str, Callable[[str], str]] = {
    "verbatim": str,
    "JSON": lambda text: json.dumps({"facts": text}),
    "on one line": lambda text: " ".join(text.split()),
    "polite endings": lambda text: text.replace("하였다.", "했습니다."),
    "amounts masked": lambda text: re.sub(r"[\d,]+만 ?원", "[AMOUNT]", text),
    "party masked": lambda text: text.replace("피해자", "○○○"),
    "dates respelled": lambda text: re.sub(r"(\d{4})\. (\d+)\. (\d+)\.", r"\1년 \2월 \3일", text),
    "cut and marked": lambda text: text[: len(text) * 2 // 3] + "… (생략)",
    "keywords": lambda text: " ".join(word[:2] for word in text.split()[::3]),
}


def verdict(question: str, prompt: str) -> tuple[bool, str]:
    """Whether there was an alarm, and what the audit says of the statement."""
    said = {"lextrace.question": question, "lextrace.answer": ANSWER}
    call = {
        "gen_ai.operation.name": "chat",
        "gen_ai.input.messages": json.dumps([{"role": "user", "content": prompt}]),
        "gen_ai.output.messages": json.dumps([{"role": "assistant", "content": ANSWER}]),
    }
    spans = (
        Span(id="1", parent_id=None, name="ask", start_ns=1, end_ns=9, attributes=said),
        Span(id="2", parent_id="1", name="chat", start_ns=2, end_ns=8, attributes=call),
    )
    trace = read_trace(Evidence("ab" * 16, spans, ()))
    alarms = [found for found in check(trace, Context()) if found.severity != "info"]
    return bool(alarms), statement_reason(trace, alarms)


def copies(question: str, chance: random.Random) -> Iterator[tuple[str, str]]:
    for name, (pattern, new) in CHANGES.items():
        if places := list(re.finditer(pattern, question)):
            at = chance.choice(places)
            edited = at.expand(new) if isinstance(new, str) else new(at)
            yield name, question[: at.start()] + edited + question[at.end() :]
    for name, rewrite in HARMLESS.items():
        if (copy := rewrite(question)) != question or name == "verbatim":
            yield name, copy


def main(path: str, seed: str = "0") -> None:
    lines = Path(path).read_text(encoding="utf-8").splitlines()
    questions = sorted({json.loads(line)["question"] for line in lines})
    chance, counts = random.Random(seed), Counter[tuple[str, str]]()
    for question in questions:
        other = chance.choice([each for each in questions if each != question])
        for name, copy in copies(question, chance):
            alarm, said = verdict(question, TEMPLATE.format(other=other, statement=copy))
            counts.update([(name, "cases"), (name, said), *[(name, "alarms")] * alarm])
    print(f"{'edit':18} cases alarms unchanged")
    for name in (*CHANGES, *HARMLESS):
        row = (f"{counts[name, column]:6}" for column in ("cases", "alarms", "unchanged"))
        print(f"{name:17}", *row)
    seconds = []
    for text in ("\n".join(questions[: len(questions) // 4]), "\n".join(questions)):
        start = time.process_time()
        verdict(text, text.replace("하였다", "하지 아니하였다", 1))
        seconds.append((len(text), time.process_time() - start))
    (short, quick), (long, slow) = seconds
    print(f"{long / short:.1f} times the text takes {slow / quick:.1f} times as long")


if __name__ == "__main__":
    main(*sys.argv[1:])
