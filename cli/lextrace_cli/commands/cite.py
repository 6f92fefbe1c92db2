"""`lextrace cite`: the citations of a text, each with its status."""

import json
import sys
import unicodedata
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from lextrace.legal import Status, Verdict, verify
from lextrace_cli.moments import day
from lextrace_cli.options import DEFAULT_API, ApiFlags, JsonFlag, Switch
from lextrace_cli.output import print_json
from lextrace_collectors.audit import library_phrases
from lextrace_collectors.errors import UserError
from lextrace_collectors.settings.legal import open_source

LARGEST_INPUT = 64 * 2**20
DIFF_MARKS = {"same": "{}", "quoted": "[-{}-]", "statute": "{{+{}+}}"}


def cite(
    file: Annotated[Path | None, Parameter(allow_leading_hyphen=True)] = None,
    /,
    *,
    statutes: Path | None = None,
    precedents: Path | None = None,
    as_of: str | None = None,
    jsonl: Switch = False,
    json: JsonFlag = False,
    api: ApiFlags = DEFAULT_API,
) -> None:
    """Extract and check the citations of a text.

    Parameters
    ----------
    file
        UTF-8 text. By default, standard input.
    statutes
        A folder of statutes in the legalize-kr layout. By default, the synced library.
    precedents
        A folder of decisions in the precedent-kr layout. By default, the synced library.
    as_of
        The date to check for, such as 2024-03-01. By default, today.
    jsonl
        The input has one {"text": ...} a line.
    """
    on = day("--as-of", as_of)
    source = open_source(statutes, precedents, api)
    content = read_input(file)
    results = [verify(text, source, on=on) for text in (texts(content) if jsonl else [content])]
    if json:
        documents = [[verdict.to_json() for verdict in verdicts] for verdicts in results]
        print_json(documents if jsonl else documents[0])
        return
    for number, verdicts in enumerate(results, 1):
        if jsonl:
            print(f"Text {number}")
        for verdict in verdicts:
            print("\n    ".join(describe(verdict)))
        print(summary(verdicts))
    if source is None and any(results):
        print(
            "To check them, run `lextrace statutes sync --all`, or name a folder with --statutes."
        )


def read_input(file: Path | None) -> str:
    piped = file is None or str(file) == "-"
    name = "standard input" if piped else str(file)
    try:
        with file.open("rb") if file and not piped else sys.stdin.buffer as stream:
            data = stream.read(LARGEST_INPUT + 1)
        if len(data) > LARGEST_INPUT:
            raise UserError(f"{name} is over 64 MB: split it")
        return unicodedata.normalize("NFC", data.decode("utf-8-sig"))
    except OSError as error:
        raise UserError(f"cannot read {name}: {error.strerror}") from error
    except UnicodeDecodeError as error:
        raise UserError(f"{name} is not UTF-8 text: save it in that encoding") from error


def texts(content: str) -> Iterator[str]:
    for number, line in enumerate(content.replace("\r\n", "\n").replace("\r", "\n").split("\n"), 1):
        if not line.strip():
            continue
        try:
            row = json.loads(line.removeprefix("\ufeff"))  # Files joined by `cat` keep theirs.
        except json.JSONDecodeError as error:
            raise UserError(
                f"line {number} is not JSON: {error.msg} (column {error.colno}); "
                '--jsonl takes one {"text": ...} a line'
            ) from error
        except (ValueError, RecursionError) as error:
            raise UserError(f"line {number} is not JSON: {error}") from error
        if not isinstance(row, dict) or not isinstance(row.get("text"), str):
            raise UserError(f'line {number} has no "text" string')
        yield row["text"].encode(errors="replace").decode()  # JSON can hold half a character.


def describe(verdict: Verdict) -> Iterator[str]:
    label = "".join(filter(str.isprintable, verdict.citation.label))
    reason = f" ({verdict.reason.replace('_', ' ')})" if verdict.reason else ""
    yield f"{verdict.status.replace('_', ' '):<18} {label}{reason}"
    if verdict.belongs_to:
        yield f"Its title is {verdict.title}; the cited title is that of {verdict.owner}."
    if verdict.diff:
        runs = " ".join(DIFF_MARKS[side].format(words) for side, words in verdict.diff)
        yield "".join(filter(str.isprintable, runs))
    if verdict.in_force is False:
        yield f"The version compared takes effect on {verdict.effective}, after {verdict.on}."
    for line in filter(
        None, [*library_phrases.remarks(verdict, "en"), library_phrases.change(verdict.amendment)]
    ):
        yield "".join(filter(str.isprintable, line))


def summary(verdicts: list[Verdict]) -> str:
    if not verdicts:
        return "No citation found."
    wrong = sum(verdict.wrong for verdict in verdicts)
    doubtful = sum(verdict.severity in ("warning", "info") for verdict in verdicts)
    unchecked = sum(verdict.status is Status.UNCHECKED for verdict in verdicts)
    return f"{len(verdicts)} cited: {wrong} wrong, {doubtful} doubtful, {unchecked} unchecked."
