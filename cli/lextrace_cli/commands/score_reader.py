"""`lextrace score-reader`: how well a second reader does on answers with labelled citations."""

from collections import Counter
from pathlib import Path

import msgspec

from lextrace.legal import verify
from lextrace_cli.moments import day
from lextrace_cli.options import DEFAULT_READER, JsonFlag, ReaderFlags
from lextrace_cli.output import print_json
from lextrace_cli.texts import read_input, rows
from lextrace_collectors.audit.second_reader import opinions
from lextrace_collectors.errors import UserError
from lextrace_collectors.settings.legal import open_folder

MEASURES = {
    "total": "citations",
    "asked": "put to the reader",
    "dropped": "replies dropped",
    "doubted": "doubted by the reader",
    "marked_by_checks": "marked by the checks",
    "marked_by_either": "marked by either",
}


class Label(msgspec.Struct):
    start: int
    end: int
    label: str


def score_reader(
    file: Path,
    /,
    *,
    statutes: Path | None = None,
    precedents: Path | None = None,
    as_of: str | None = None,
    json: JsonFlag = False,
    reader: ReaderFlags = DEFAULT_READER,
) -> None:
    """Score a second reader on labelled answers. They are sent to its endpoint.

    Parameters
    ----------
    file
        One {"text": ..., "citations": [{"start", "end", "label"}]} a line. A citation is right if
        its label is "right", and wrong under any other.
    statutes
        A folder of statutes in the legalize-kr layout. By default, the synced library.
    precedents
        A folder of decisions in the precedent-kr layout. By default, the synced library.
    as_of
        The date to check for, such as 2024-03-01. By default, today.
    """
    library = open_folder(statutes, precedents)
    if library is None:
        raise UserError("there are no texts to show it: run `lextrace statutes sync --all`")
    answers = [(row, _labels(row.number, row.fields)) for row in rows(read_input(file).text)]
    counts = {"wrong": Counter[str](), "right": Counter[str]()}
    for row, labels in answers:
        verdicts = verify(row.text, library, on=row.as_of or day("--as-of", as_of))
        for label in labels:
            own = [v for v in verdicts if label.start < v.citation.end <= label.end]
            given = list(opinions(row.text, own, reader))
            doubted, marked = any(o.doubts for o in given), any(v.severity for v in own)
            counts["right" if label.label == "right" else "wrong"].update(
                total=1,
                asked=bool(given),
                dropped=any(opinion.reply is None for opinion in given),
                doubted=doubted,
                marked_by_checks=marked,
                marked_by_either=doubted or marked,
            )
    if json:
        scores = {truth: {m: int(own[m]) for m in MEASURES} for truth, own in counts.items()}
        print_json({"model": reader.reader_model, **scores})
        return
    print(f"{'':<24}{'wrong':>8}{'right':>8}")
    for measure, words in MEASURES.items():
        print(f"{words:<24}{counts['wrong'][measure]:>8}{counts['right'][measure]:>8}")


def _labels(number: int, fields: dict[str, object]) -> list[Label]:
    try:
        return msgspec.convert(fields.get("citations"), list[Label])
    except msgspec.ValidationError as error:
        raise UserError(f'line {number} has no list of labelled "citations": {error}') from error
