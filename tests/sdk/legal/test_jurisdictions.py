"""Another country's law is one module: this one adds a little of the United States Code."""

import re
from datetime import UTC, date

import pytest

from lextrace import legal
from lextrace.legal import Aspect, Located, Status, StatuteCitation, Verdict
from lextrace.legal._jurisdictions import JURISDICTIONS

CITATION = re.compile(r"(\d+ U\.S\.C\.) § (\d+)(?:\((\d)\))?")
TITLE_42 = {"1983": legal.Article("Civil action", "(1) Every person is liable.\n(2) Not judges.")}


def extract(text, names):
    for m in CITATION.finditer(text):
        yield StatuteCitation(m[1], m[2], m[3] and int(m[3]), None, *m.span(), jurisdiction="us")


def label(citation):
    paragraph = f"({citation.paragraph})" if citation.paragraph else ""
    return f"{citation.law} § {citation.article}{paragraph}".lstrip()


def locate(citation, article):
    mark = f"({citation.paragraph})" if citation.paragraph else ""
    lines = [line for line in article.body.splitlines() if line.startswith(mark)]
    status = Status.VERIFIED if lines else Status.NO_SUCH_PARAGRAPH
    return Located(status, "\n".join(lines) or article.body)


def check_subject(verdict, provision, inquiry):
    doubt = Status.SUBJECT_DOUBT if "patent" in inquiry.text else None
    return verdict.after(Aspect.SUBJECT, doubt)


class Code:
    names = legal.LawNames()

    def law(self, name, on, correlation_id=None):
        held = name == "42 U.S.C."
        return legal.Law(name, "toy", date(1996, 10, 19), TITLE_42) if held else None


@pytest.fixture(autouse=True)
def united_states():
    legal.register(
        legal.Jurisdiction(
            code="us",
            zone=UTC,
            extract=extract,
            label=label,
            find_law=lambda name, citation, inquiry: inquiry.source.law(name, inquiry.on),
            locate=locate,
            check_case=lambda citation, inquiry: Verdict(citation, Status.UNCHECKED, inquiry.on),
            checks=[check_subject],
        )
    )
    yield
    del JURISDICTIONS["us"]


def test_each_jurisdiction_labels_its_own_citations():
    found = legal.extract("42 U.S.C. § 1983(2), 국가배상법 2조 1항")
    assert [each.label for each in found] == ["42 U.S.C. § 1983(2)", "국가배상법 제2조 제1항"]
    assert [each.article_key for each in found] == ["42U.S.C.§1983", "국가배상법제2조"]


def test_its_citations_are_checked_by_its_own_marks():
    text = "42 U.S.C. § 1983(2), 42 U.S.C. § 1983(3), 42 U.S.C. § 9, 99 U.S.C. § 1"
    verdicts = legal.verify(text, Code())
    assert [(v.status, v.severity) for v in verdicts] == [
        ("verified", None),
        ("no_such_paragraph", "error"),
        ("no_such_article", "error"),
        ("unknown_law", "warning"),
    ]
    assert verdicts[0].text == "(2) Not judges."
    assert [Verdict.from_json(v.to_json()) for v in verdicts] == verdicts


def test_a_verdict_says_what_was_compared_and_what_was_not():
    [doubted, missing] = legal.verify("A patent: 42 U.S.C. § 1983, 42 U.S.C. § 9", Code())
    assert (doubted.status, doubted.severity) == ("subject_doubt", "info")
    assert (doubted.compared, doubted.not_compared) == (("existence", "subject"), ())
    assert (missing.compared, missing.not_compared) == (("existence",), ("subject",))
