from datetime import date

from lextrace.legal import StatuteFolder
from lextrace_collectors.analysis.comparisons import Comparisons
from tests.support.evidence import agent, trace_of
from tests.support.statutes import ARTICLES, statute, write_statute


def test_a_later_text_in_the_folder_does_not_replace_the_recorded_text_of_the_day(tmp_path):
    answer = '도서대여법 제2조의2는 "연체료는 하루에 100원으로 한다"고 정한다.'
    compared = Comparisons(trace_of(agent("root", question="Q", answer=answer)), [], {})
    write_statute(tmp_path)
    compared.verdicts(StatuteFolder(tmp_path))
    write_statute(
        tmp_path, statute(articles=ARTICLES.replace("100원", "200원"), effective="2030-01-01")
    )
    [verdict] = compared.verdicts(StatuteFolder(tmp_path))
    assert (verdict.status, verdict.effective) == ("verified", date(2022, 1, 1))
    assert verdict.amendment.effective == date(2030, 1, 1)
    assert {("old", "100원으로"), ("new", "200원으로")} < set(verdict.amendment.changes)
