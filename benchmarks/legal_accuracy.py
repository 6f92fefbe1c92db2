"""How many real errors the citation checks mark, and how often they alarm on sound text.

    python benchmarks/legal_accuracy.py STATUTES PRECEDENTS --answers llm_answers.jsonl
    python benchmarks/legal_accuracy.py STATUTES PRECEDENTS --decisions 500

Each set is cut in two. Work on the rules with `--half tuning --show`, and report `--half held-out`.
An answer's half is the parity of its line; a decision's is that of a checksum of its file's name.
"""

import argparse
import json
import random
import re
import time
import zlib
from collections import Counter
from datetime import date
from pathlib import Path

from lextrace.legal import verify
from lextrace_collectors.settings.legal import open_folder

HALVES = ("tuning", "held-out")
DECIDED = re.compile(r"^선고일자: '?(\d{4}-\d\d-\d\d)", re.MULTILINE)


def describe(verdict, text):
    start, end = verdict.citation.start, verdict.citation.end
    around = f"{text[max(0, start - 70) : start]}⟦{text[start:end]}⟧{text[end : end + 70]}"
    detail = verdict.figures or verdict.owner or [r for r in verdict.diff if r[0] != "same"][:6]
    return f"{verdict.severity} {verdict.status} {verdict.citation.label} {detail or ''} {around!r}"


def score_answers(path, library, options):
    """Marked means a hint, a warning or an error; alarmed, one of the last two."""
    rows = path.read_text(encoding="utf-8").splitlines()[HALVES.index(options.half) :: 2]
    counts = Counter()
    for row in map(json.loads, rows):
        verdicts = verify(row["text"], library, on=options.on)
        models = "weak" if "3.5" in row["model"] and "gpt" in row["model"].lower() else "strong"
        for labelled in row["citations"]:
            at = [v for v in verdicts if labelled["start"] < v.citation.end <= labelled["end"]]
            marks = [v for v in at if v.severity]
            truth = "right" if labelled["label"] == "right" else "wrong"
            for group in (models, "all"):
                counts[group, truth, "total"] += 1
                counts[group, truth, "marked"] += bool(marks)
                counts[group, truth, "alarmed"] += any(v.alarming for v in marks)
            if options.show and bool(marks) == (truth == "right"):
                print(labelled["label"], *(describe(v, row["text"]) for v in at))
    for group in ("strong", "weak", "all"):
        for truth in ("wrong", "right"):
            total, marked, alarmed = (
                counts[group, truth, n] for n in ("total", "marked", "alarmed")
            )
            print(f"{group} models, {total} {truth} citations: {marked} marked, {alarmed} alarmed")


def recent_decisions(folder, options):
    """Numbers begin with the year of filing, which spares opening most of the files."""
    years = tuple(str(year) for year in range(options.since.year - 5, 2100))
    paths = sorted(
        path
        for path in folder.rglob("*.md")
        if path.name.startswith(years)
        and HALVES[zlib.crc32(path.name.encode()) % 2] == options.half
    )
    random.Random(options.seed).shuffle(paths)
    for path in paths:
        text = path.read_text(encoding="utf-8")
        if (decided := DECIDED.search(text)) and decided[1] >= options.since.isoformat():
            body = text.partition("## 판례내용")[2]
            if body.strip():
                yield date.fromisoformat(decided[1]), body


def score_decisions(folder, library, options):
    decisions, statuses, cited, started = Counter(), Counter(), 0, time.process_time()
    for _, (decided, text) in zip(
        range(options.decisions), recent_decisions(folder, options), strict=False
    ):
        verdicts = verify(text, library, on=decided)
        cited += len(verdicts)
        decisions.update({"all", *(verdict.severity for verdict in verdicts)})
        decisions["alarm"] += any(verdict.alarming for verdict in verdicts)
        statuses.update(f"{v.status} ({v.severity})" for v in verdicts if v.severity)
        shown = {v.citation.key: v for v in verdicts if v.severity and options.show}
        for verdict in shown.values():
            print(describe(verdict, text))
    print(f"{decisions['all']} decisions with {cited} citations, each checked for its own day")
    for kind in ("error", "alarm", "info"):
        print(f"  with any {kind}: {decisions[kind]} ({decisions[kind] / decisions['all']:.1%})")
    print(f"  citations marked: {dict(statuses.most_common())}")
    print(f"  CPU: {time.process_time() - started:.0f} s")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("statutes", type=Path)
    parser.add_argument("precedents", type=Path)
    parser.add_argument("--answers", type=Path, help="answers with labelled citations")
    parser.add_argument("--on", type=date.fromisoformat, help="the day to check the answers for")
    parser.add_argument("--decisions", type=int, default=0, help="how many to draw")
    parser.add_argument("--since", type=date.fromisoformat, default=date(2023, 1, 1))
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--half", choices=HALVES, default="tuning")
    parser.add_argument("--show", action="store_true", help="list each disagreement")
    options = parser.parse_args()
    library = open_folder(options.statutes, options.precedents)
    if options.answers:
        score_answers(options.answers, library, options)
    if options.decisions:
        score_decisions(options.precedents, library, options)


if __name__ == "__main__":
    main()
