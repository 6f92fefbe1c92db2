"""Accuracy and cost of citation checking.

    python benchmarks/citations.py DATA [--errors]

DATA holds citations.jsonl, answers.jsonl and statutes/. Names must match exactly, spacing apart.
"""

import argparse
import json
import time
from pathlib import Path

from lextrace.legal import StatuteFolder, extract, verify
from lextrace.legal._names import name_key


def read(path):
    return [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines()]


def identity(citation):
    if "number" in citation:
        return (citation["number"],)
    return name_key(citation["law"]), citation["article"], citation["paragraph"], citation["item"]


def score(passages, names, show_errors):
    right = extracted = labelled = 0
    for passage in passages:
        found = {identity(citation.to_json()) for citation in extract(passage["text"], names)}
        expected = set(map(identity, passage["citations"]))
        right += len(found & expected)
        extracted += len(found)
        labelled += len(expected)
        if show_errors and found != expected:
            print(f"  {passage['text']}\n    extra {found - expected}, missed {expected - found}")
    return f"precision {right / extracted:.3f}, recall {right / labelled:.3f} ({labelled} labels)"


def statuses(answers, folder, show_errors):
    right = total = 0
    for answer in answers:
        found = {identity(v.to_json()): v.status for v in verify(answer["answer"], folder)}
        for expected in answer["expect"]:
            status = found.get(identity(expected))
            right += status == expected["status"]
            total += 1
            if show_errors and status != expected["status"]:
                print(f"  {expected} came out {status}")
    return f"{right} of {total} right"


def cpu_seconds(texts, repeat):
    started = time.process_time()
    for text in texts * repeat:
        extract(text)
    return (time.process_time() - started) / (len(texts) * repeat)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--errors", action="store_true", help="list each disagreement")
    options = parser.parse_args()
    folder = StatuteFolder(options.data / "statutes")
    passages, answers = read(options.data / "citations.jsonl"), read(options.data / "answers.jsonl")

    for half, rows in (("odd lines", passages[::2]), ("even lines", passages[1::2])):
        for label, names in (("with the folder", folder.names), ("with no folder", None)):
            print(f"{half}, {label}: {score(rows, names, options.errors)}")
    print(f"statuses: {statuses(answers, folder, options.errors)}")

    texts = [answer["answer"] for answer in answers]
    print(f"CPU for one answer: {cpu_seconds(texts, 50) * 1000:.3f} ms")
    long = "\n".join(passage["text"] for passage in passages)
    growth = cpu_seconds([long * 100], 1) / cpu_seconds([long * 10], 10)
    print(f"CPU for ten times the text: {growth:.1f} times")


if __name__ == "__main__":
    main()
