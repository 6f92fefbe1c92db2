"""An answer's Markdown is applied, loses no word, fetches nothing, and keeps its marks in place."""

import json
import re
from html import unescape

import pytest
from hypothesis import given
from hypothesis import strategies as st
from markupsafe import Markup

from lextrace.legal import verify
from lextrace_collectors.audit.markdown import to_html
from lextrace_collectors.audit.model import gather

TAGS = "p br h4 strong em s code pre hr blockquote ul ol li table thead tbody tr th td mark"


def mark(words, cited, is_last):
    return Markup("<mark {}>{}</mark>").format(f"{cited.number}{'.' * is_last}", words)


def html(text):
    return str(to_html(text, gather(verify(text, None)), mark))


def letters(text):
    return re.sub(r"[\W_]", "", text)


def assert_is_whole(text):
    page, cited = html(text), gather(verify(text, None))
    assert set(re.findall(r"</?(\w+)", page)) <= set(TAGS.split())
    shown = re.sub(r"<[^>]*>", "", re.sub(r'<li value="(\d+)">', r"\1", page))
    assert letters(unescape(shown)) == letters(text)
    for each in cited:
        words = "".join(re.findall(rf"<mark {each.number}\.?>(.*?)</mark>", page, re.DOTALL))
        assert letters(unescape(words)) == letters("".join(text[a:b] for a, b in each.places))
        assert page.count(f"<mark {each.number}.>") == len(each.places)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("## 결론\n**가능**합니다.\n끝", "<h4>결론</h4><p><strong>가능</strong>합니다.<br>끝</p>"),
        ("이는 **해지(통고)**입니다", "<p>이는 <strong>해지(통고)</strong>입니다</p>"),
        ("**민법 제750조**는", "<p><strong><mark 1.>민법 제750조</mark></strong>는</p>"),
        ("1. 가\n3. 나", '<ol><li value="1">가</li><li value="3">나</li></ol>'),
        ("2019. 3. 14. 계약", "<p>2019. 3. 14. 계약</p>"),
        ("    들여 쓴 3~5년", "<p>들여 쓴 3~5년</p>"),
        ("![a](/x.png) [b](/y) <b>c</b>", "<p>![a](/x.png) [b](/y) &lt;b&gt;c&lt;/b&gt;</p>"),
        ("[주]: /숨김", "<p>[주]: /숨김</p>"),
        ("|가|\n|-|\n|나|다|", "<p>|가|<br>|-|<br>|나|다|</p>"),
        ("\ufdd0 민법 제750조", "<p>\ufffd <mark 1.>민법 제750조</mark></p>"),
    ],
)
def test_markdown_as_models_write_it(text, expected):
    assert html(text) == expected


def test_an_entity_cannot_start_a_mark():
    assert html("&#xFDD0;가 민법 제750조").count("<mark") == 1


PIECES = [
    "**",
    "*",
    "_",
    "`",
    "\n```",
    "\n",
    "\n\n",
    "\n- ",
    "\n2. ",
    "\n> ",
    "\n# ",
    "|",
    "\n|-|\n",
]
PIECES += [
    " ",
    "\\",
    "~~",
    "<i>",
    "[가](/b)",
    "민법",
    " 제750조",
    " 제2항",
    "(목적)",
    "2019다12345",
]


@given(st.lists(st.sampled_from(PIECES), max_size=25).map("".join))
def test_every_word_is_shown_and_every_mark_is_on_its_own_words(text):
    assert_is_whole(text)


def test_the_same_holds_for_real_models_answers(outside):
    lines = (outside / "legal" / "real" / "llm_answers.jsonl").read_text("utf-8").splitlines()
    assert lines
    for line in lines[:200]:
        assert_is_whole(json.loads(line)["text"])
